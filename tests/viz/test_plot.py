import json
import re
from itertools import groupby, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

import pathgen
from pathgen.viz.scene import scenes_of
from pathgen.world.interior import floors_of
from tests.reference import corridor, dataset, episode
from tests.viz.houses import driven, flat, hairpin, nearest, two_floors, walked


def drawn(axes, gid):
    """The lines of one kind in pixels, which run right and up."""
    axes.apply_aspect()
    lines = (line for line in axes.lines if line.get_gid() == gid)
    return [(axes.transData.transform(line.get_xydata()), line.get_color()) for line in lines]


def test_a_left_in_the_words_is_a_left_in_the_picture():
    source, checked = pathgen.sample("demo", 20), 0
    for shown in source:
        figure = pathgen.plot(source, shown.path_id)
        axes = figure.axes[0]
        # A leg is in two parts where it fades onto another floor.
        parts = groupby(drawn(axes, "leg"), key=lambda line: line[1])
        legs = [(np.vstack([points for points, _ in lines]), colour) for colour, lines in parts]
        arrow = next(text for text in axes.texts if text.get_gid() == "heading")
        heading = axes.transData.transform([arrow.xyann, arrow.xy])
        sentences = [text for text in figure.texts if not text.get_text().isdigit()]
        moves = pairwise([heading, *(points for points, _ in legs)])
        for (before, after), (_, colour), sentence in zip(moves, legs, sentences[:-1], strict=True):
            assert sentence.get_color() == colour
            (ax, ay), (bx, by) = before[-1] - before[-2], after[1] - after[0]
            if side := re.search("left|right", sentence.get_text()):
                assert (ax * by - ay * bx > 0) == (side[0] == "left")
                checked += 1
    assert checked > 20


def test_the_scale_bar_is_true_in_both_directions():
    house = corridor((0, 0), (0, 4), (8, 4))
    axes = pathgen.plot(dataset(house, episode(house, instructions=["Go."]))).axes[0]
    ((bar, _),), ((route, _),) = drawn(axes, "scale"), drawn(axes, "leg")
    metres = next(
        int(text.get_text()[:-2]) for text in axes.texts if text.get_text().endswith(" m")
    )
    lengths = np.hypot(*np.diff(route, axis=0).T) / np.ptp(bar[:, 0]) * metres
    assert lengths == pytest.approx([4, 8])


def test_a_profile_only_for_climbs_and_a_panel_for_a_twin(twins):
    def panels(source):
        return [axes.get_label() for axes in pathgen.plot(source).axes]

    flat, steep = corridor((0, 0), (0, 2)), corridor((0, 0), (0, 2, 1))
    assert panels(dataset(flat, episode(flat))) == ["map"]
    assert panels(dataset(steep, episode(steep))) == ["map", "profile"]
    assert panels(twins).count("map") == 2


def test_floors_of_the_demo_houses():
    assert [floors_of(pathgen.Data().scan(f"demo-{k}")).max() + 1 for k in range(4)] == [2, 1, 3, 2]


def test_users_text_stays_text(tmp_path):
    house, text = corridor((0, 0), (0, 2)), "Pay $\\frac{1$ <b>\x00now"
    source = dataset(house, episode(house, instructions=[text], path_id="$x^$"))
    agents = {"_mine $": pathgen.baseline("shortest", source)}
    for name in "a.svg", "b.svg":
        figure = pathgen.plot(source, results=agents, out=tmp_path / name)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    ElementTree.parse(tmp_path / "a.svg")
    assert figure.texts[0].get_text() == "Pay $\\frac{1$ <b> now"
    assert [text.get_text() for text in figure.legends[1].get_texts()] == [
        "A: _mine $, succeeds at 0.0 m (kept to the route)"
    ]


def test_commands(run, tmp_path):
    for agent in "rules", "random":
        results = pathgen.baseline(agent, pathgen.read("demo"))
        (tmp_path / f"{agent}.json").write_text(json.dumps(results))
    run("plot", "demo", "--id", "7_2", "--results", "random.json", "--out", "a.pdf")
    run("diagnose", "rules.json", "swap=random.json", "--on", "demo", "--plot", "b.png")
    assert "R2R is not drawn" in run("counterfactuals", "demo", "--plot", "c.svg").stderr
    for name, start in ("a.pdf", b"%PDF"), ("b.png", b"\x89PNG"), ("c.svg", b"<?xml"):
        assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["plot", "demo", "--id", "0"], "no path_id or instr_id 0"),
        (["plot", "demo", "--out", "a.gif"], ".png, .svg or .pdf"),
        (["stats", "demo", "--plot", "a.txt"], ".png, .svg or .pdf"),
    ],
)
def test_refusals(run, tmp_path, words, message):
    result = run(*words)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setattr("pathgen.errors.find_spec", lambda _: None)
    assert "pip install '.[plot]'" in run("plot", "demo").stderr


def test_distributions_by_hand():
    house = corridor((0, 0), (0, 2), (-2, 2), (-4.5, 2))
    with pytest.warns(UserWarning, match="R2R is not drawn"):
        angles, lengths, *_ = pathgen.plot_distributions(dataset(house, episode(house))).axes
    for axes, expected in (angles, {-90: 50, 0: 50}), (lengths, {6: 100}):
        shares, edges, _ = axes.patches[0].get_data()
        assert {
            edge: share for share, edge in zip(shares, edges, strict=False) if share
        } == expected


def test_people_s_sentences_get_their_steps_and_a_suspect_word_its_mark():
    house = corridor((0, 0), (0, 2), (0, 4), (0, 6), (0, 8), (3, 8))
    text = "Walk straight down the hall to its end. Turn left and stop."
    figure = pathgen.plot(dataset(house, episode(house, instructions=[text])), 1)
    legs = drawn(figure.axes[0], "leg")
    colours = {shown.get_text(): shown.get_color() for shown in figure.texts}
    assert [len(points) for points, _ in legs] == [5, 2]
    assert colours["Turn [left] and stop."] == legs[1][1] != legs[0][1]
    assert "[left] is suspect: step 4 turns 90° right." in colours


def written(axes, gid):
    return {text.get_text(): text for text in axes.texts if text.get_gid() == gid}


def test_the_kitchen_is_on_the_right_and_only_named_objects_show():
    axes = pathgen.plot(flat()).axes[0]
    rooms = written(axes, "room")
    assert rooms["kitchen"].get_position()[0] > 1 > -1 > rooms["bedroom"].get_position()[0]
    assert (rooms["kitchen"].get_weight(), rooms["bedroom"].get_weight()) == ("bold", "normal")
    things = [line.get_xydata()[0].tolist() for line in axes.lines if line.get_gid() == "object"]
    assert things == [[1, 6]]


def test_stairs_show_and_the_route_fades_on_other_floors():
    upstairs = [(x, 6, 3) for x in (-3, -5, -7)]
    house = corridor((0, 0), (0, 2), (0, 4), (0, 6), *upstairs)
    axes = pathgen.plot(dataset(house, episode(house))).axes[0]
    assert [line.get_alpha() < 1 for line in axes.lines if line.get_gid() == "leg"] == [False, True]
    assert len(drawn(axes, "stairs")) == 1
    assert "up 3.0 m" in [text.get_text() for text in axes.texts]


def test_a_goal_a_stop_and_a_named_room_on_another_floor_say_so():
    house = two_floors()
    down = episode(house, ["v6", "v5", "v4", "v3"], instructions=["Stop near the kitchen."])
    results = {"mine": walked("1_0", "v6", "v5", "v4", "v3", "v2")}
    axes = pathgen.plot(dataset(house, down), results=results).axes[0]
    assert {"goal, 1 floor below", "A stops, 2.0 m, 1 floor below"} <= set(written(axes, "tag"))
    assert [line.get_alpha() < 1 for line in axes.lines if line.get_gid() == "goal"] == [True]
    assert "kitchen below" in written(axes, "room")


def test_a_number_is_nearest_its_leg_and_a_low_step_has_treads():
    axes = pathgen.plot(hairpin()).axes[0]
    lines = np.array([line.get_xydata() for line in axes.lines if line.get_gid() == "leg"])
    numbers = written(axes, "number")
    assert [nearest(numbers[digit].get_position(), lines) for digit in "123"] == [0, 1, 2]
    assert len(drawn(axes, "stairs")) == 1


def test_a_letter_that_the_font_lacks_is_refused(tmp_path):
    with pytest.raises(pathgen.PathgenError, match=r"set font\.family"):
        pathgen.plot(flat("向左转。"), out=tmp_path / "a.svg")
    assert not list(tmp_path.iterdir())


def test_agents_that_do_the_same_hide_nothing_of_each_other():
    results = {name: walked("1_0", "v0", "v1", "v4") for name in ("one", "two")}
    figure = pathgen.plot(flat(), results=results)
    figure.draw_without_rendering()
    tags = written(figure.axes[0], "tag")
    assert set(tags) == {"A leaves", "B leaves", "A stops, 7.0 m", "B stops, 7.0 m"}
    boxes = [tag.get_window_extent() for tag in tags.values()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 4


def test_the_word_in_which_twins_differ_is_marked(twins):
    texts = " ".join(text.get_text() for text in pathgen.plot(twins).texts)
    assert re.findall("«(.*?)»", texts) == ["left", "right"]


@pytest.mark.parametrize("style", ["precise", "paper", "natural"])
def test_a_trajectory_is_drawn_as_it_was_driven(style):
    source, positions = driven(style)
    axes, profile = pathgen.plot(source).axes
    legs = [line for line in axes.lines if line.get_gid() == "leg"]
    line = shapely.LineString(np.vstack([leg.get_xydata() for leg in legs]))
    assert shapely.hausdorff_distance(line, shapely.LineString(positions[:, :2])) < 0.04
    assert line.length == pytest.approx(4 + 1.5 * np.pi + 4 + 2, abs=0.05)
    backing = np.vstack([leg.get_xydata() for leg in legs if leg.is_dashed()])
    assert backing[[0, -1]] == pytest.approx(np.array([[7, 7], [5, 7]]), abs=0.11)
    (rise,) = (line for line in axes.lines if line.get_gid() == "rise")
    assert rise.get_xydata()[0] == pytest.approx([7, 7], abs=0.11) and rise.get_marker() == "^"
    assert {"up 3.0 m", "back 2.0 m"} <= {text.get_text() for text in axes.texts}
    assert max(line.get_ydata().max() for line in profile.lines) == pytest.approx(3)
    arrow = next(text for text in axes.texts if text.get_gid() == "last heading")
    assert arrow.xy[0] == pytest.approx(5) and arrow.xy[1] > 7


def test_each_sentence_has_its_stretch_of_the_line_in_its_colour():
    source, positions = driven()
    (route,), figure = source, pathgen.plot(source)
    legs = [line for line in figure.axes[0].lines if line.get_gid() == "leg"]
    stretches = [list(lines) for _, lines in groupby(legs, lambda line: line.get_color())]
    colours = [text.get_color() for text in figure.texts if not text.get_text().isdigit()]
    moves = route.extra["spans"][0][:-1]
    assert len(moves) > 5
    for lines, span, colour in zip(stretches, moves, colours[:-1], strict=True):
        ends = np.vstack([line.get_xydata() for line in lines])[[0, -1]]
        assert ends == pytest.approx(positions[[span["first"], span["last"]], :2])
        assert lines[0].get_color() == colour


def test_a_sentence_may_end_between_poses_that_are_far_apart():
    route = pathgen.Trajectory([(0, 0), (0, 12), (9, 12)])
    track = scenes_of(source := pathgen.describe(route), list(source), None)[0].house.track
    assert [way[-1, 1] for way in track.ways[:5]] == pytest.approx([2.4, 4.8, 7.2, 9.6, 12])


@pytest.mark.parametrize(("style", "metres"), [("paper", 3), ("motion", 1)])
def test_the_ring_is_where_a_twin_s_run_must_stop(style, metres):
    figure = pathgen.plot(pathgen.pairs("demo", 1, style=style))
    rings = [patch.radius for patch in figure.axes[0].patches if hasattr(patch, "radius")]
    assert rings == [metres]
    assert f"goal, {metres} m" in [text.get_text() for text in figure.legends[0].texts]
