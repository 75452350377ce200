"""Reviewing suspects with real clicks and keys in both browsers, and what `repair` then does."""

import json
import re

import numpy as np
import pytest

import pathgen
from pathgen.checking.decisions import fingerprint
from tests.reference import corridor, dataset, episode
from tests.viz.browsers import wait_for

# The route goes 3 m north, 5 m east and 4 m south.
TRUE = "Walk 3 meters, turn right and walk 5 meters. Turn right and walk 4 meters."
ONE_WRONG = TRUE.replace("right", "left", 1)
TWO_WRONG = "Walk 🚪 3 meters,  turn left and walk 5 meters.\nTurn left and walk 4 meters."
NO_REMEDY = "Walk down the hall. Go up the stairs. Climb the stairs to the top and stop."
HOUSE = (0, 0), (0, 3), (5, 3), (5, -1)


def saying(*texts):
    house = corridor(*HOUSE)
    each = (episode(house, instructions=[text], path_id=at) for at, text in enumerate(texts))
    return dataset(house, *each)


@pytest.fixture
def opened(browser, tmp_path):
    def open_page(source, link="", width=1000, stored=(), **options):
        pathgen.view(source, file := tmp_path / "page.html", **options)
        browser.resize(width, 700)
        browser.open(file.as_uri())
        # As the page has always kept decisions: by instr_id, characters and new words.
        pairs = [[json.dumps(key, separators=(",", ":")), yes] for key, yes in stored]
        name, value = f"pathgen-decisions-{fingerprint(source)}", json.dumps(pairs)
        browser.value(f"localStorage.setItem({name!r}, {json.dumps(value)})")
        browser.open(f"{file.as_uri()}?anew{link}")
        return browser

    return open_page


def repaired(page, source, tmp_path):
    """The texts that `repair` writes with the decisions that the page saves."""
    pathgen.repair(source, out := tmp_path / "out.json", decisions=page.download("#save"))
    return [text for one in pathgen.read(out, source.data) for text in one.instructions]


def lit(page):
    return page.all(".suspect", "classList.contains('active')")


def test_each_edit_lights_its_word_and_the_step_of_its_evidence(opened, tmp_path):
    page = opened(source := saying(TWO_WRONG))
    assert page.all(".suspect") == ["left", "left"]
    assert page.all(".edit p:first-child") == [
        "Change the 1st “left” to “right”?",
        "Change the 2nd “left” to “right”?",
    ]
    assert lit(page) == [True, False]
    page.shows("#step", "Step 1 of 3")
    page.click(".edit + .edit .evidence")
    assert lit(page) == [False, True]
    assert "step 2 turns 90° right" in page.of(".edit.active", "textContent")
    page.shows("#step", "Step 2 of 3")
    assert page.all(".sentence.lit") == ["Turn left and walk 4 meters."]
    assert page.all(".glow.edge", "dataset.step") == ["2"]
    page.press("a")
    assert lit(page) == [True, False]
    page.shows("#rows .status", "partly decided")
    assert repaired(page, source, tmp_path) == [TWO_WRONG.replace("Turn left", "Turn right")]


def test_a_trajectorys_stepper_counts_poses_as_the_audit_does(opened):
    corners = np.array([(0, 0, 0), (0, 3, 0), (5, 3, 0), (5, -1, 0)], float)
    legs = [np.linspace(corners[at], corners[at + 1], 20, endpoint=False) for at in range(3)]
    positions = np.vstack([*legs, corners[-1]]).tolist()
    record = pathgen.Episode(
        path_id=1, scan="depot", heading=0.0, positions=positions, instructions=[ONE_WRONG]
    )
    page = opened(pathgen.read([record]))
    assert re.search(r"step (\d+)", page.of(".evidence", "textContent"))[1] == "20"
    page.shows("#step", "Step 20 of 60")
    assert page.in_view("#no-map")
    assert "--scans" in page.of("#no-map", "textContent")


def test_deciding_by_the_keys_after_a_menu_and_taking_it_back(opened, tmp_path):
    page = opened(source := saying(TRUE, ONE_WRONG, ONE_WRONG, ONE_WRONG, ONE_WRONG))
    page.choose("#audit", "Suspects, worst first")
    page.shows("#title", "1_0")
    page.press("a", "ArrowDown", "r")
    # Choosing what is chosen changes nothing, and leaves the focus on the menu.
    page.choose("#audit", "Suspects, worst first")
    page.press("ArrowDown", "a", "u", "ArrowDown", "d")
    page.shows("#title", "4_0")
    assert page.all("#rows .status") == ["accepted", "rejected", "dropped"]
    page.shows("#decided", "3 of 4 texts")
    assert repaired(page, source, tmp_path) == [TRUE, TRUE, ONE_WRONG, ONE_WRONG]

    page.choose("#audit", "Decided")
    page.shows("#count", "3 of 5")
    page.click(".edit button:nth-of-type(3)")
    page.choose("#audit", "Undecided")
    assert page.all("#rows a", "hash.slice(1, 4)") == ["1_0", "3_0"]
    page.press("k")
    page.click("#next")
    page.shows("#title", "3_0")
    page.press("ArrowUp", "n")
    page.shows("#title", "3_0")
    page.open(page.value("location.href").replace("anew", "again"))
    page.shows("#decided", "3 of 4 texts")


def test_a_suspect_with_no_proposal_can_be_kept_or_dropped(opened, tmp_path):
    page = opened(source := saying(NO_REMEDY, TRUE))
    page.shows(".verdict", "No correction is proposed")
    assert not page.all(".edit")
    page.click(".verdict button")
    page.shows("#rows .status", "kept")
    assert json.loads(page.download("#save").read_text())["kept"] == ["0_0"]
    page.click(".verdict button + button")
    assert repaired(page, source, tmp_path) == [TRUE]


def test_saving_has_what_another_tab_decided_and_took_back(opened, tmp_path):
    page = opened(source := saying(ONE_WRONG, ONE_WRONG, ONE_WRONG))
    page.press("a", "ArrowDown", "a")
    address = page.value("location.href")
    with page.another_tab():
        page.open(address)
        page.shows(".edit .note", "Accepted.")
        page.press("u", "ArrowUp", "r", "ArrowDown", "ArrowDown", "a")
        page.shows("#decided", "2 of 3")
    wait_for(lambda: page.all("#rows .status") == ["rejected", "accepted"])
    assert repaired(page, source, tmp_path) == [ONE_WRONG, ONE_WRONG, TRUE]


def test_stored_decisions_show_even_if_their_edits_are_not_proposed(opened, tmp_path):
    at = ONE_WRONG.index("left")
    stored = [(["0_0", at, at + 4, "right"], False), (["1_0", 5, 6, "4"], True)]
    page = opened(source := saying(ONE_WRONG, TRUE), stored=stored)
    page.shows(".edit .note", "Rejected.")
    page.shows("#cautions", "Saving includes 1 decision on edits that are not proposed")
    page.choose("#audit", "No longer proposed")
    page.shows(".edit", "Change “3” to “4”?")
    assert repaired(page, source, tmp_path) == [ONE_WRONG, TRUE.replace("3", "4")]

    page = opened(source, stored=stored, suspects=True)
    page.shows("#cautions", "Saving includes 1 decision on texts that this page lacks")
    assert repaired(page, source, tmp_path) == [ONE_WRONG, TRUE.replace("3", "4")]


def test_every_suspect_of_a_large_file_can_be_reached(opened):
    source = saying(*[TRUE] * 20, ONE_WRONG, *[TRUE] * 20, TWO_WRONG, ONE_WRONG)
    with pytest.warns(UserWarning, match="To review every suspect"):
        opened(source, limit=3).shows("#cautions", "Only the sample was audited")
    assert opened(source, limit=3, suspects=True).all("#rows a", "hash") == [
        "#20_0",
        "#41_0",
        "#42_0",
    ]
    with pytest.warns(UserWarning, match="lacks 1 more episode"):
        opened(source, limit=2, suspects=True).shows("#cautions", "This page lacks 1 more")
    opened(saying(TRUE), suspects=True).shows("#notice", "The audit found nothing to review")


def test_on_a_narrow_screen_the_map_is_large_and_the_lit_words_show(opened):
    filler = "Mind the old carpet, which is worn and has a pattern of blue flowers. " * 12
    page = opened(saying(filler + ONE_WRONG), width=500)

    def shows_in(pane, selector):
        outer, inner = page.box(pane), page.box(selector)
        return outer["top"] - 1 <= inner["top"] and inner["bottom"] <= outer["bottom"] + 1

    assert page.of("#chosen", "scrollHeight") > page.of("#chosen", "clientHeight")
    assert page.box("#map")["height"] >= 0.44 * page.value("innerHeight")
    assert all(map(page.in_view, ["#map", "#step", ".suspect.active", ".edit button"]))
    assert shows_in("#chosen", ".suspect.active")
    assert shows_in("#remarks", ".edit button")
    page.tap("#ahead")
    page.shows(".sentence.lit", "Turn right")
    assert shows_in("#chosen", ".sentence.lit")


def test_proved_edits_can_be_accepted_at_once_but_for_the_rejected(opened, tmp_path):
    page = opened(source := saying(ONE_WRONG, ONE_WRONG, TWO_WRONG))
    page.shows(".evidence", "Proved: ")
    page.press("r")
    page.shows("#proved", "Accept 1 proved edit")
    page.click("#proved")
    assert repaired(page, source, tmp_path) == [ONE_WRONG, TRUE, TWO_WRONG]


def test_additions_are_reviewed_as_corrections_are(opened, tmp_path):
    source = pathgen.sample("demo", 30, style="natural", instructions=1)
    sparse = [re.sub(r"(?<=\. )Turn (left|right)\. ", "", one.instructions[0]) for one in source]
    source = pathgen.read([one.edited([text]) for one, text in zip(source, sparse, strict=True)])
    page = opened(source, "#?audit=undecided", densify=True)
    page.shows(".edit", "Add “")
    new, evidence = page.of(".addition.active", "dataset.new"), page.of(".evidence", "textContent")
    page.shows("#step", f"Step {re.search(r'step ([0-9]+)', evidence)[1]} of")
    page.click(".edit button")
    pairs = zip(sparse, repaired(page, source, tmp_path), strict=True)
    ((before, after),) = (pair for pair in pairs if pair[0] != pair[1])
    assert new in after
    assert len(after) == len(before) + len(new)


def test_a_misread_log_is_shown_with_a_warning(tmp_path):
    mirrored = [[-x, y, 0] for x, y in HOUSE]
    route = {"scan": "", "heading": 0.0, "positions": mirrored, "instructions": [TRUE]}
    episodes = [pathgen.Episode(path_id=at, **route) for at in range(4)]
    with pytest.warns(UserWarning, match="seems to be misread"):
        assert pathgen.view(episodes, tmp_path / "page.html") == 4


def test_a_browser_that_stores_nothing_says_so_and_still_saves(opened, tmp_path):
    page = opened(source := saying(ONE_WRONG, ONE_WRONG))
    page.value("(Object.getPrototypeOf(window.localStorage).setItem = null)")
    page.press("a", "ArrowDown", "a", "u")
    page.shows("#cautions", "This browser does not store")
    assert repaired(page, source, tmp_path) == [TRUE, ONE_WRONG]


def test_a_menu_that_was_reached_by_tab_keeps_only_its_arrows(opened):
    page = opened(saying(TRUE, ONE_WRONG, ONE_WRONG))
    page.press("/", *["Tab"] * 4, "ArrowDown")
    page.shows("#title", "1_0")
    page.press("a", "ArrowDown")
    page.shows("#title", "2_0")
    assert page.of("#audit", "value") == "suspects"
    assert page.all("#rows .status") == ["accepted"]
