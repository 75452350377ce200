"""The frames beside the map. Each picture shows its own number."""

import base64
import json
import math
import re

import pytest

import pathgen
from pathgen.errors import PathgenWarning
from pathgen.viz import frames
from tests.bags import TOPIC, drive, encoded, number_of, picture, write_bag
from tests.viz.browsers import wait_for

ACTIONS = [-1, *[1] * 8, *[2] * 6, *[1] * 8]  # 2 m north, a left turn, and 2 m west.


def streamvln(folder, count=1, side="left"):
    """Frame k of episode n shows 100 n + k."""
    records = []
    for number in range(1, count + 1):
        (rgb := folder / f"images/{number}/rgb").mkdir(parents=True)
        for at in range(len(ACTIONS)):
            (rgb / f"{at + 1:03}.jpg").write_bytes(encoded(picture(100 * number + at, (640, 480))))
        words = [f"Walk down the hall. Turn {side} and stop at the door."]
        records.append(
            {"id": number, "video": f"images/{number}", "instructions": words, "actions": ACTIONS}
        )
    (folder / "annotations.json").write_text(json.dumps(records))
    return folder


def show(browser, source, file, size=(1280, 800), **options):
    pathgen.view(source, file, **options)
    browser.resize(*size)
    browser.open(file.as_uri())
    return browser


def seen(page):
    return number_of(base64.b64decode(page.of("#picture", "src").partition(",")[2]))


def walker(page):
    """Return its metres east and north of the start, by the scale bar, and its bearing."""
    (x, y, facing), (x0, y0, _) = (
        map(float, re.findall(r"-?[\d.]+", page.of(mark, "getAttribute('transform')")))
        for mark in ("#map .walker", "#map .start")
    )
    zoom = page.box("#scale")["width"] / float(page.of("#scale", "textContent").split()[0])
    return (x - x0) / zoom, (y0 - y) / zoom, facing % 360


def test_each_action_of_a_folder(browser, tmp_path):
    page = show(browser, streamvln(tmp_path / "office", 2), tmp_path / "page.html")
    for presses, step, move, pose, words in [
        (0, 0, "move forward 0.25 m", (0, 0, 0), "Walk"),
        (7, 7, "move forward 0.25 m", (0, 1.75, 0), "Walk"),
        (1, 8, "turn left 15°", (0, 2, 0), "Turn"),
        (2, 10, "turn left 15°", (0, 2, 330), "Turn"),
        (13, 22, "stop", (-2, 2, 270), "Turn"),
    ]:
        page.press(*["ArrowRight"] * presses)
        page.shows("#step", f"Step {step} of 22")
        assert (seen(page), page.of("#move", "textContent")) == (100 + step, f"Next: {move}")
        assert walker(page) == pytest.approx(pose, abs=0.05)
        assert [lit.split()[0] for lit in page.all(".lit")] == [words]
    assert page.of("#picture", "naturalWidth") == 384

    page.click(".sentence:last-of-type")
    page.shows("#step", "Step 8 of")
    page.click("#scrub")
    page.press("ArrowRight")
    page.shows("#step", "Step 12 of")
    page.press(*["ArrowRight"] * 8, "p")
    page.shows("#step", "Step 22 of")
    wait_for(lambda: page.of("#play", "ariaPressed") == "false")
    page.click("#play")
    page.shows("#step", "Step 1")
    page.press("ArrowDown")
    page.shows("#title", "2_0")
    assert (seen(page), page.of("#play", "ariaPressed")) == (200, "false")


def test_a_recording_on_a_phone(browser, tmp_path):
    poses = drive(("forward", 2), ("pause", 3), ("right", 90), ("forward", 2))
    log = pathgen.read(write_bag(tmp_path / "run.mcap", poses), camera=TOPIC)
    pathgen.write(pathgen.describe(log, style="precise"), tmp_path / "words.json")
    page = show(browser, tmp_path / "words.json", tmp_path / "page.html", (500, 800))
    assert all(map(page.in_view, ["#picture", "#move", "#map", "#play", "#step", ".lit"]))
    for taken in range(1, 16):
        page.tap("#ahead")
        page.shows("#step", f"Step {taken} of 22")
        _, x, y, yaw = poses[seen(page)]
        east, north, facing = walker(page)
        assert math.dist((east, north), (x, y)) < 0.1
        assert facing == pytest.approx(90 - math.degrees(yaw), abs=3)
        assert ("right" in page.of(".lit", "textContent")) == (taken >= 8)


def test_episodes_with_no_frames_say_why(browser, tmp_path, monkeypatch):
    folder = streamvln(tmp_path / "office", 4)
    (folder / "images/3/rgb/005.jpg").unlink()
    pathgen.view(streamvln(tmp_path / "one"), tmp_path / "one.html")
    size = sum(map(len, re.findall(r'/9j/[^"]+', (tmp_path / "one.html").read_text())))  # JPEGs.
    monkeypatch.setattr(frames, "MEGABYTES", 2.6 * size / 10**6)
    with pytest.warns(PathgenWarning) as warned:
        page = show(browser, folder, tmp_path / "page.html", id=2)
    said = " ".join(str(warning.message) for warning in warned)
    assert "22 frames for 23 actions" in said
    assert "for 1 episode. It has room for only" in said
    assert seen(page) == 200
    assert ["no frames" in row for row in page.all("#rows a")] == [True, False, True, False]
    assert "no frames for 2 episodes" in page.of("#cautions", "textContent")
    page.press("ArrowUp", "ArrowRight")
    page.shows("#step", "Step 8 of 22")
    assert page.of("#frame", "hidden")
    assert "--id 1." in page.of("#no-frames", "textContent")
    assert page.in_view("#no-frames")


def test_a_suspect_word_opens_at_the_frame_of_its_evidence(browser, tmp_path):
    page = show(browser, streamvln(tmp_path / "office", side="right"), tmp_path / "page.html")
    assert "step 8 turns 90° left" in page.of(".evidence", "textContent")
    page.shows("#step", "Step 8 of")
    assert (seen(page), page.of("#move", "textContent")) == (108, "Next: turn left 15°")
