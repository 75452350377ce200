"""The page under real clicks, taps and keys, in both browsers."""

import pytest

import pathgen
from tests.reference import corridor, dataset, episode
from tests.viz.browsers import wait_for
from tests.viz.houses import walked


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    house = corridor((0, 0), (0, 2), (0, 4), (-3, 4, 3), (-5, 4, 3), (-7, 4, 3))
    house.rooms = ["dining room"] * 6
    texts = ["Walk past the piano. Go up the stairs and stop.", "Go upstairs.", "Climb."]
    each = (episode(house, instructions=texts, path_id=number) for number in range(40))
    file = tmp_path_factory.mktemp("page") / "page.html"
    pathgen.view(dataset(house, *each), file, results={"mine": walked("0_0", "v0", "v1")})
    return file.as_uri()


@pytest.fixture
def opened(browser, address, request):
    def open_page(link="", width=900):
        browser.resize(width, 700)
        browser.open(f"{address}?{request.node.name}{link}")  # The query makes it load anew.
        return browser

    return open_page


def test_the_mouse(opened):
    page = opened("#2_1")
    for selector in "#chosen", "#ahead", ".start", ".goal", ".room-name", ".tag":
        assert page.in_view(selector)
    page.press("ArrowDown", "ArrowRight")
    page.shows("#step", "Step 1 of")
    page.shows("#title", "2_2")
    assert page.value("document.activeElement.hash") == "#2_2"
    page.back()
    page.shows("#title", "2_1")

    page.click("#ahead")
    page.press(" ")
    page.shows("#step", "Step 2 of")
    (x, y), left = page.middle("#title"), round(page.box("#title")["left"])
    page.drag([(left + 1, y), (x - 5, y), (x, y)])
    assert page.value("String(getSelection())").startswith("2_1")
    page.click("#search")
    page.press(*"37_")
    page.shows("#count", "3 of 120")
    page.shows("#rows mark", "37_")
    page.click("#rows a:last-child")
    page.shows("#title", "37_2")


def test_a_finger(opened):
    page = opened()
    page.tap("#ahead")
    page.shows("#step", "Step 1 of")
    page.tap("#rows a:nth-child(4)")
    page.shows("#title", "1_0")
    page.tap("#search")
    wait_for(lambda: page.value("document.activeElement.id") == "search")
    before, (x, y) = page.box(".ring"), page.middle("#map")
    page.touch([(x, y), (x + 40, y)])
    wait_for(lambda: page.box(".ring")["x"] == pytest.approx(before["x"] + 40, abs=1))
    page.touch([(x - 30, y), (x - 60, y)], [(x + 30, y), (x + 60, y)])
    wait_for(lambda: page.box(".ring")["width"] == pytest.approx(2 * before["width"], rel=0.02))


@pytest.mark.parametrize("hit", ["click", "tap"])
def test_a_menu_opens(opened, hit):
    page = opened()
    getattr(page, hit)("#stairs")
    wait_for(lambda: page.of("#stairs", "matches(':open')"))
    page.pick("#stairs", "With stairs")
    wait_for(lambda: page.value("location.hash") == "#0_0?stairs=yes")
    page.press("ArrowDown")
    wait_for(lambda: page.value("location.hash") == "#0_1?stairs=yes")


def test_a_sibling_keeps_the_place_and_an_empty_search_shows_nothing(opened):
    page = opened("#30_0?search=piano")
    place = page.of("#list", "scrollTop")
    page.click("#siblings a:last-child")
    page.shows("#title", "30_2")
    assert page.of("#list", "scrollTop") == place > 0
    page.press("ArrowDown")
    page.shows("#title", "31_0")

    page.click("#search")
    page.press("z")
    page.shows("#notice", "No instruction passes")
    assert page.in_view("#notice")
    assert page.of("main", "hidden")
    page.press("Backspace")
    wait_for(lambda: page.in_view(".start"))
    page.shows("#title", "31_0")


def test_a_narrow_screen_shows_the_step_that_a_key_takes(opened):
    page = opened(width=600)
    page.press("/", "Enter")
    page.value("scrollTo(0, 1000)")
    assert not page.in_view("#map")
    page.press("ArrowRight")
    page.shows("#step", "Step 1 of")
    assert page.in_view("#map")
    for width in 700, 680, 500:
        page.resize(width, 700)
        page.press("ArrowRight")
        assert page.in_view("#step")
        assert page.of("#step", "scrollWidth") <= page.of("#step", "clientWidth")
        assert page.box("#step")["width"] > 400
    page.value("scrollTo(0, 1000)")
    page.tap("#rows a:nth-child(2)")
    page.shows("#title", "0_1")
    assert page.in_view("#map")
