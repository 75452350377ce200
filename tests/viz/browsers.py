"""A mouse, fingers and keys, alike in Chromium and Firefox. Nothing here sets a value by script."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

# WebDriver's codes.
KEYS = {"Enter": "\ue007", "Backspace": "\ue003"}
KEYS |= {"ArrowRight": "\ue014", "ArrowDown": "\ue015"}
PREFERENCES = {
    "marionette.port": 0,  # Any that is free.
    "services.settings.server": "data:,#remote-settings-dummy/v1",  # It fetches nothing.
    "dom.ipc.processPrelaunch.enabled": False,
}


def wait_for(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return found


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"needs {names[0]} on the PATH")


class Browser:
    def of(self, selector, expression):
        return self.value(f"document.querySelector({json.dumps(selector)}).{expression}")

    def box(self, selector):
        return self.of(selector, "getBoundingClientRect().toJSON()")

    def middle(self, selector):
        box = self.of(selector, "getClientRects()[0].toJSON()")
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def shows(self, selector, start):
        wait_for(lambda: self.of(selector, "textContent").startswith(start))

    def in_view(self, selector):
        box, (width, height) = self.box(selector), self.value("[innerWidth, innerHeight]")
        return -1 < box["top"] < box["bottom"] < height + 1 and (
            -1 < box["left"] < box["right"] < width + 1
        )

    def click(self, selector):
        self.drag([self.middle(selector)])

    def tap(self, selector):
        self.touch([self.middle(selector)])


class Chromium(Browser):
    def __init__(self, page):
        self.page, self.value, self.open, self.back = page, page.evaluate, page.goto, page.go_back
        self.session = page.context.new_cdp_session(page)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def touch(self, *fingers):
        """Each finger is the points that it goes through."""
        for at, points in enumerate([*zip(*fingers, strict=True), ()]):
            kind = "touchEnd" if not points else "touchMove" if at else "touchStart"
            touches = [{"x": x, "y": y} for x, y in points]
            self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})


class Firefox(Browser):
    """Playwright drives only its own build, so this speaks Marionette."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        """A message is its length, a colon and its JSON."""
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error
        return result and result.get("value")

    def value(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def open(self, url):
        self.send("Navigate", url=url)

    def back(self):
        self.send("Back")

    def resize(self, width, height):
        self.send("SetWindowRect", width=width, height=height)

    def press(self, *keys):
        codes = (KEYS.get(key, key) for key in keys)
        actions = [{"type": kind, "value": code} for code in codes for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def drag(self, points):
        self.point("mouse", [points])

    def touch(self, *fingers):
        self.point("touch", fingers)

    def point(self, kind, pointers):
        sources = []
        for at, points in enumerate(pointers):
            first, *rest = ({"type": "pointerMove", "x": x, "y": y} for x, y in points)
            down, up = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
            source = {"type": "pointer", "id": f"{kind}{at}", "parameters": {"pointerType": kind}}
            sources.append(source | {"actions": [first, down, *rest, up]})
        self.send("PerformActions", actions=sources)


@contextmanager
def chromium():
    path = program("chromium", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=path, args=quiet)
        yield Chromium(browser.new_page(has_touch=True))


@contextmanager
def firefox(profile):
    path, file = program("firefox-esr", "firefox"), profile / "MarionetteActivePort"
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    flags = ["--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(
        [path, *flags], env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    )
    try:
        port = int(wait_for(lambda: file.exists() and file.read_text(), 60))
        with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile("rwb") as io:
            yield Firefox(io)
    finally:
        process.terminate()
        process.wait()
