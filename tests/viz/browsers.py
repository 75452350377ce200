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
KEYS = {"Enter": "\ue007", "Backspace": "\ue003", "Tab": "\ue004"}
KEYS |= {"ArrowRight": "\ue014", "ArrowDown": "\ue015", "ArrowUp": "\ue013"}
PREFERENCES = {
    "marionette.port": 0,  # Any that is free.
    "services.settings.server": "data:,#remote-settings-dummy/v1",  # It fetches nothing.
    "browser.download.folderList": 2,  # That of browser.download.dir.
    "browser.download.alwaysOpenPanel": False,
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

    def all(self, selector, expression="textContent"):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map(it => it.{expression})")

    def choose(self, menu, label):
        """Open a menu with a click, and choose from what opens."""
        self.click(menu)
        wait_for(lambda: self.of(menu, "matches(':open')"))
        self.pick(menu, label)
        wait_for(lambda: not self.of(menu, "matches(':open')"))
        wait_for(lambda: self.of(menu, "selectedOptions[0].label") == label)


class Chromium(Browser):
    def __init__(self, page):
        self.use(page)

    def use(self, page):
        self.page, self.value, self.open, self.back = page, page.evaluate, page.goto, page.go_back
        self.session = page.context.new_cdp_session(page)

    @contextmanager
    def another_tab(self):
        first = self.page
        with first.context.new_page() as second:
            self.use(second)
            yield
        self.use(first)

    def pick(self, menu, label):
        """An open menu is a window that the protocol's mouse cannot reach, though its keys can."""
        labels = self.all(f"{menu} option:not([hidden])")
        self.press("Home", *["ArrowDown"] * labels.index(label), "Enter")

    def download(self, button):
        with self.page.expect_download() as started:
            self.click(button)
        return started.value.path()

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

    def __init__(self, stream, downloads):
        self.stream, self.downloads = stream, downloads
        self.receive()
        self.send("NewSession")

    def receive(self):
        """A message is its length, a colon and its JSON."""
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps(
            [0, 1, command if ":" in command else f"WebDriver:{command}", arguments]
        )
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error
        return result.get("value", result) if isinstance(result, dict) else result

    @contextmanager
    def another_tab(self):
        first = self.send("GetWindowHandle")
        self.send("SwitchToWindow", handle=self.send("NewWindow", type="tab")["handle"])
        yield
        self.send("CloseWindow")
        self.send("SwitchToWindow", handle=first)

    def pick(self, menu, label):
        """An open menu belongs to the browser's window, and not to the page."""
        self.send("Marionette:SetContext", value="chrome")
        try:
            wait_for(
                lambda: (
                    self.value("document.querySelector('#ContentSelectDropdownPopup')?.state")
                    == "open"
                )
            )
            self.click(f"#ContentSelectDropdown menuitem[label={json.dumps(label)}]")
        finally:
            self.send("Marionette:SetContext", value="content")

    def download(self, button):
        before = set(self.downloads.glob("*.json"))
        self.click(button)
        (file,) = wait_for(lambda: set(self.downloads.glob("*.json")) - before)
        wait_for(lambda: file.stat().st_size)
        return file

    def value(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def open(self, url):
        """Marionette can take the old page's late `hashchange` for the new page's arrival."""
        self.send("Navigate", url=url)
        arrived = f"location.href.split('#')[0] == new URL({json.dumps(url)}).href.split('#')[0]"
        wait_for(lambda: self.value(f"{arrived} && document.readyState == 'complete'"))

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
        yield Chromium(browser.new_context(has_touch=True).new_page())


@contextmanager
def firefox(profile):
    path, file = program("firefox-esr", "firefox"), profile / "MarionetteActivePort"
    (downloads := profile / "downloads").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    flags = ["--headless", "--marionette", "--no-remote", "--profile", profile]
    flags.append("--remote-allow-system-access")  # For clicks in its open menus.
    process = subprocess.Popen(
        [path, *flags], env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    )
    try:
        port = int(wait_for(lambda: file.exists() and file.read_text(), 60))
        with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile("rwb") as io:
            yield Firefox(io, downloads)
    finally:
        process.terminate()
        process.wait()
