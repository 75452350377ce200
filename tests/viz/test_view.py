"""The page, in a real browser."""

import math
import re
from collections import Counter
from importlib.resources import files
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

import pathgen
from pathgen.viz.viewer import MODULES
from tests.reference import corridor, dataset, episode
from tests.viz.browsers import chromium
from tests.viz.houses import driven, flat, hairpin, nearest, two_floors, walked


@pytest.fixture(scope="module")
def watched():
    """One page for all the tests, and its faults: console errors, and requests for other files."""
    with chromium() as browser:
        page, faults = browser.page, []
        page.on("console", lambda it: it.type in ("error", "warning") and faults.append(it.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda it: it.url.endswith("/page.html") or faults.append(it.url))
        yield page, faults


@pytest.fixture
def opened(watched, tmp_path):
    """Write and open a page. A fault fails the test."""
    (page, faults), file = watched, tmp_path / "page.html"
    faults.clear()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.mouse.move(0, 0)

    def open_page(source, link="", **options):
        pathgen.view(source, file, **options)
        page.goto(file.as_uri() + link)
        return page

    yield open_page
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def shows(page, instr_id):
    expect(page.locator("#title")).to_contain_text(f"{instr_id} in ")


def boxes(page, selector):
    script = "all => all.map(it => it.getBoundingClientRect().toJSON())"
    return page.eval_on_selector_all(selector, script)


def within(inner, outer):
    low, high = ("left", "top"), ("right", "bottom")
    return all(outer[a] <= inner[a] <= inner[b] <= outer[b] for a, b in zip(low, high, strict=True))


def test_modules_import_what_they_use_from_earlier_ones():
    """Joined, they share their names, so a browser would not notice."""
    owners = {}
    for module in MODULES:
        script = (files("pathgen.viz") / "page" / f"{module}.js").read_text("utf-8")
        imports = re.findall(r'import { (.*) } from "./(.*).js"', script)
        imported = {name: source for names, source in imports for name in names.split(", ")}
        assert imported.items() <= owners.items()
        assert set(re.findall(r"(?<![.\w])(\w+)\(", script)) & owners.keys() <= imported.keys()
        owners |= dict.fromkeys(re.findall(r"^export \w+ (\w+)", script, re.MULTILINE), module)


def test_search_and_filters(opened):
    demo = pathgen.sample("demo", 60)
    results = {name: pathgen.baseline(name, demo) for name in ("random", "rules")}
    page = opened(demo, results=results)
    texts = [text for episode in demo for text in episode.instructions]

    def lists(count, **filters):
        for name, value in filters.items():
            (page.fill if name == "search" else page.select_option)(f"#{name}", value)
        expect(page.locator("#count")).to_have_text(f"{count} of 180 instructions")

    both = [text for text in texts if "up the stairs" in text and "left" in text]
    lists(len(both), search='left "UP THE STAIRS"')
    assert {"left", "up the stairs"} == set(page.locator("#chosen mark").all_text_contents())
    assert page.locator("#rows a:first-child mark").count() >= 2
    lists(0, search="(")
    lists(sum("stairs" in text for text in texts), search="", stairs="yes")
    turns = Counter(len(re.findall("left|right|around", text)) for text in texts)
    lists(turns[min(turns)], stairs="", turns=str(min(turns)))
    lists(3 * sum(episode.scan == "demo-1" for episode in demo), turns="", scan="demo-1")

    paths = {name: episode for episode in demo for name in episode.instr_ids()}

    def succeeds(result):
        episode = paths[result["instr_id"]]
        scan = demo.data.scan(episode.scan)
        away = scan.distances_from(scan.node_of[episode.path[-1]])
        return away[scan.node_of[result["trajectory"][-1][0]]] < 3

    a, b = (
        {result["instr_id"] for result in runs if succeeds(result)} for runs in results.values()
    )
    lists(len(a), scan="", outcome="A-succeeds")
    lists(len(b - a), outcome="B-beats-A")
    astray = {
        result["instr_id"]
        for result in results["random"]
        if result["trajectory"][1][0] != paths[result["instr_id"]].path[1]
    }
    lists(len(astray - a), outcome="A-first_move")


# Each sentence's words and colour, what pointing at it lights, and the route's edges in pixels.
POINTED = """id => new Promise(done => {
  addEventListener("hashchange", () => {
    const all = selector => [...document.querySelectorAll(selector)];
    const sentences = all(".sentence").map(words => {
      words.dispatchEvent(new Event("mouseenter"));
      const steps = all(".glow.edge").map(edge => Number(edge.dataset.step));
      const colour = getComputedStyle(words).borderBottomColor;
      return [words.textContent, colour, steps, all(".glow.viewpoint").length];
    });
    const legs = all("#map .leg").map(it => [getComputedStyle(it).stroke, it.getAttribute("d")]);
    done([sentences, legs]);
  }, { once: true });
  location.hash = id;
})"""


def test_natural_words_have_their_legs_colours_and_a_left_lights_a_left(opened):
    source, checked = pathgen.sample("demo", 40, style="natural"), Counter()
    page = opened(source)
    for shown in source:
        sentences, legs = page.evaluate(POINTED, shown.instr_ids()[1])
        ends = np.array([re.split("[ML,]", line)[1:] for _, line in legs], float)
        moves = (ends[:, 2:] - ends[:, :2]) @ [1j, -1]  # So that phases are bearings.
        turns = np.angle(moves / np.append(np.exp(1j * shown.heading), moves[:-1]), deg=True)
        assert {step for _, _, steps, _ in sentences for step in steps} == set(range(len(legs)))
        for words, colour, steps, viewpoints in sentences:
            assert legs[steps[0]][0] == colour if steps else viewpoints == 1
            for side in re.findall("turn (left|right)", words.lower()):
                assert (turns[steps] * (-1 if side == "left" else 1) > 29).any(), words
                checked[side] += 1
    assert min(checked["left"], checked["right"]) > 10


def test_the_kitchen_is_on_the_right(opened):
    page = opened(flat())
    (kitchen,), (route,) = boxes(page, "[data-kind=kitchen]"), boxes(page, "#map .start")
    assert kitchen["left"] > route["right"]
    assert within(*boxes(page, ".room-name.named"), kitchen)
    expect(page.locator(".thing-name")).to_have_text("couch")


def test_a_walk_through_two_floors(opened):
    house = corridor((0, 0), (0, 2), (0, 4), (-3, 4, 3), (-5, 4, 3), (-7, 4, 3))
    page = opened(pathgen.describe(dataset(house, episode(house))), "#1_1")
    faded = page.locator("#map .leg.elsewhere")
    expect(faded.first).to_have_attribute("data-step", "3")
    expect(page.locator("#map .treads")).to_have_count(1)
    page.locator(".sentence").nth(1).hover()
    expect(page.locator(".glow").first).to_have_attribute("data-step", "2")
    page.mouse.move(0, 0)
    press(page, *["ArrowRight"] * 4)
    expect(page.locator("#step")).to_have_text("Step 4 of 5 · v4")
    expect(page.locator("#floors [aria-pressed=true]")).to_have_text("2")
    expect(faded.first).to_have_attribute("data-step", "0")
    page.click("#floors >> text=1")
    expect(faded.first).to_have_attribute("data-step", "3")


def test_a_robot_s_twin_has_a_ring_of_one_metre(opened):
    expect(opened(pathgen.pairs("demo", 1, style="motion")).locator("#key")).to_contain_text(
        "goal, 1 m"
    )


def test_it_opens_where_the_route_starts_and_says_what_is_on_other_floors(opened):
    house = two_floors()
    down = episode(house, ["v4", "v3", "v2", "v1"], instructions=["Go down. Pass the kitchen."])
    page = opened(dataset(house, down), results={"mine": walked("1_0", "v4", "v3", "v2")})
    expect(page.locator("#floors [aria-pressed=true]")).to_have_text("2")
    expect(page.locator(".tag")).to_have_text(
        ["goal, 1 floor below", "A stops, 2.0 m, 1 floor below"]
    )
    expect(page.locator("#map .goal.elsewhere, #map .ring.elsewhere")).to_have_count(2)
    expect(page.locator(".room-name.named")).to_have_text("kitchen below")
    press(page, "ArrowRight")
    expect(page.locator(".tag")).to_have_text(["start, 1 floor above", "A stops, 2.0 m"])


def test_a_number_is_nearest_its_leg_and_a_low_step_has_treads(opened):
    page = opened(hairpin())
    legs = [re.split("[ML,]", leg.get_attribute("d"))[1:] for leg in page.locator(".leg").all()[:3]]
    discs = [
        re.split("[(,)]", disc.get_attribute("transform")) for disc in page.locator(".number").all()
    ]
    lines = np.array(legs, float).reshape(-1, 2, 2)
    assert [nearest(np.array(disc[1:3], float), lines) for disc in discs] == [0, 1, 2]
    expect(page.locator("#map .treads")).to_have_count(1)


def test_the_mouse_and_the_keys_pan_and_zoom(opened):
    page = opened(flat())
    (before,) = boxes(page, ".ring")
    page.mouse.move(800, 200)
    page.mouse.down()
    page.mouse.move(850, 200)
    page.mouse.up()
    press(page, "Shift+ArrowLeft")
    assert boxes(page, ".ring")[0]["x"] == pytest.approx(before["x"] + 50 + 60, abs=1)
    press(page, "+")
    page.mouse.wheel(0, -500)
    page.wait_for_function(
        f"() => document.querySelector('.ring').getBBox().width > {3 * before['width']}"
    )
    width = boxes(page, ".ring")[0]["width"]
    assert width == pytest.approx(before["width"] * 1.4 * math.e, rel=0.05)
    press(page, "0")
    assert boxes(page, ".ring") == [before]


def test_the_words_the_controls_and_the_walks_are_in_view(opened):
    long = (
        "Walk down the hallway, past the kitchen on your right and the bedroom on your left. " * 6
    )
    results = {"one": walked("1_2", "v0", "v1", "v4"), "two": walked("1_2", "v0", "v1", "v5")}
    page = opened(flat(long, long, long), "#1_2", results=results)
    for width, height in (680, 600), (700, 600), (800, 600), (1280, 720), (390, 800):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        window = {"left": 0, "top": 0, "right": width, "bottom": height}
        assert all(within(box, window) for box in boxes(page, "#words, #controls > *, #map"))
        assert within(*boxes(page, "#chosen"), *boxes(page, "#words"))
        assert page.eval_on_selector("#chosen", "it => it.scrollHeight <= it.clientHeight")
        assert all(within(box, *boxes(page, "#map")) for box in boxes(page, "#map .walk, .tag"))


def test_agents_leave_and_stop_and_one_with_no_run_stays_put(opened):
    same = walked("1_0", "v0", "v1", "v4")
    results = {"one": same, "two": same, "absent": walked("1_1", "v0", "v1", "v2")}
    page = opened(flat("Go.", "Go on."), results=results)
    expect(page.locator(".tag")).to_have_text(
        ["A stops, 7.0 m", "A leaves", "B stops, 7.0 m", "B leaves"]
    )
    for a, b in combinations(boxes(page, ".tag text, #map .goal, #map .start"), 2):
        assert any(p["right"] <= q["left"] or p["bottom"] <= q["top"] for p, q in ((a, b), (b, a)))
    expect(page.locator("#key")).to_contain_text("B: two")
    expect(page.locator(".attempt").first).to_contain_text(
        "fails, 7.0 m from the goal. First departure: wrong way"
    )
    page.select_option("#walker", "2")
    press(page, "ArrowRight")
    expect(page.locator("#step")).to_have_text("C has no run")
    expect(page.locator(".walker")).to_have_count(0)
    page.click("#siblings >> text=1")
    expect(page.locator(".tag")).to_have_text(["C stops, 2.0 m"])


def test_a_distance_from_positions_is_marked_as_an_estimate(opened):
    results = [{"instr_id": "1_0", "trajectory": [[0, 0, -step / 2] for step in range(6)]}]
    expect(opened(flat(), results={"mine": results}).locator(".tag")).to_have_text(
        "A stops, ~3.5 m"
    )


def test_the_address_holds_the_instruction_and_the_filters(opened):
    page = opened(pathgen.sample("demo", 20), id="1000003_2")
    shows(page, "1000003_2")
    press(page, "ArrowDown")
    shows(page, "1000004_0")
    page.go_back()
    shows(page, "1000003_2")

    page.select_option("#stairs", "no")
    page.locator("#search").press_sequentially("turn left")
    assert page.url.endswith("?search=turn+left&stairs=no")
    before = page.locator("#title, #count").all_text_contents()
    page.reload()
    expect(page.locator("#title, #count")).to_have_text(before)
    page.go_back()
    expect(page.locator("#search")).to_have_value("")

    page.evaluate("location.hash = '100%'")
    expect(page.locator("#notice")).to_contain_text("no path_id or instr_id 100%")
    expect(page.locator("main")).to_be_hidden()
    page.evaluate("location.hash = '1000019?scan=gone'")
    shows(page, "1000019_0")
    expect(page.locator("#count")).to_have_text("60 of 60 instructions")
    expect(page.locator("#rows [aria-current]")).to_be_in_viewport()


def test_the_focus(opened):
    page = opened(pathgen.sample("demo", 40))
    press(page, "/", "Enter", "ArrowDown", "End", "ArrowUp")
    shows(page, "1000039_1")
    expect(page.locator("#rows [aria-current]")).to_be_focused()
    press(page, "Tab")
    expect(page.locator("#siblings a").first).to_be_focused()
    page.focus("#stairs")
    press(page, "ArrowDown", "ArrowDown")
    expect(page.locator("#stairs")).to_have_value("no")
    expect(page.locator("#stairs")).to_be_focused()


def test_markup_stays_text_and_a_repeated_id_can_be_reached(opened):
    odd = "</script><!--<img src=x onerror=alert(1)> $data & \"100%'?a=b"
    house = corridor((0, 0), (0, 2), name=odd)
    house.rooms = [odd, odd]
    each = [episode(house), episode(house), episode(house, instructions=[odd], path_id=odd)]
    source = dataset(house, *each)
    page = opened(source, results={odd: walked(f"{odd}_0", "v0")})
    press(page, "ArrowDown", "ArrowDown")
    page.fill("#search", "<img")
    expect(page.locator(".sentence")).to_have_text(odd)
    expect(page.locator("#title")).to_have_text(f"{odd}_0 in {odd}")
    assert page.locator("img").count() == 0


def test_a_sample_keeps_the_id_and_its_twin_and_both_show(opened, twins):
    last = list(twins)[-1]
    with pytest.warns(UserWarning, match="a sample of 6 of 10"):
        page = opened(twins, id=last.path_id, limit=6)
    expect(page.locator("#count")).to_contain_text("18 instructions, from a sample of 10 episodes")
    expect(page.locator(".differs")).to_have_text(["right", "left"])
    expect(page.locator("#map .goal, #map .twin-goal")).to_have_count(2)
    page.click("#twin a")
    shows(page, f"{last.extra['twin_id']}_0")


def test_suspects_are_marked_and_listed_worst_first(opened):
    house = corridor((0, 0), (0, 2), (0, 4), (0, 6), (0, 8), (3, 8))
    text = "Walk straight down the hall 🚪 to its end. Turn left and stop <b>there</b>."
    texts = [text, "Walk on. Turn right.", "Go ahead and turn left.", "Turn right.", "Turn left."]
    page = opened(dataset(house, episode(house, instructions=texts)))
    expect(page.locator(".suspect")).to_have_text("left")
    expect(page.locator(".evidence")).to_contain_text("step 4 turns 90° right")
    assert " ".join(page.locator(".sentence").all_text_contents()) == text
    page.select_option("#audit", "suspects")
    odds = re.findall(r"suspect (\S+)", page.locator("#rows").text_content())
    assert 2 <= len(odds) == page.locator("#rows a").count() < len(texts)
    assert odds == sorted(odds, reverse=True)
    expect(page.locator("#rows a").first).to_have_attribute("aria-current", "true")


def test_a_trajectory_shows_its_curve_its_rise_its_backing_and_its_last_heading(opened):
    page = opened(driven()[0])
    lengths = page.eval_on_selector_all("#over .leg", "all => all.map(it => it.getTotalLength())")
    start, goal = (boxes(page, f"#over .{mark}")[0] for mark in ("start", "goal"))
    a_metre = (goal["x"] + goal["width"] / 2 - start["x"] - start["width"] / 2) / 5
    assert sum(lengths) / a_metre == pytest.approx(4 + 1.5 * math.pi + 4 + 2, abs=0.06)
    expect(page.locator("#over .rise")).to_have_count(1)
    expect(page.locator("#over .heading")).to_have_count(2)
    expect(page.locator("#over .flight")).to_have_text(["up 3.0 m", "back 2.0 m"])
    expect(page.locator("#key")).to_contain_text("backing up")
    page.locator(".sentence", has_text=re.compile("back up", re.I)).click()
    # It backed up westwards, so it still faces east.
    expect(page.locator("#over .walker")).to_have_attribute(
        "transform", re.compile(r"rotate\(90\)")
    )
