"""What figures and the page are both drawn from."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from matplotlib.path import Path

import pathgen
from pathgen.datasets.alignment import Alignment
from pathgen.text.words import Span
from pathgen.viz.canvas import INK, LEGS
from pathgen.viz.house import FloorPlan, outlines
from pathgen.viz.scene import scenes_of
from tests.reference import corridor
from tests.viz.houses import flat


def scene_of(source):
    return scenes_of(source, list(source), None)[0]


def misplaced(house):
    """The viewpoints that lie outside their room's area, or inside another's."""
    wrong = np.zeros(len(house.layout), bool)
    for area in house.areas:
        rings = [Path(ring).contains_points(house.layout.positions[:, :2]) for ring in area.rings]
        inside = (np.sum(rings, axis=0) % 2 == 1) & (house.floors == area.floor)
        wrong |= inside != np.isin(np.arange(len(wrong)), area.nodes)
    return wrong.sum()


def test_each_viewpoint_is_in_its_room_alone():
    for number in range(4):
        house = FloorPlan(pathgen.Data().scan(f"demo-{number}"))
        assert not misplaced(house)
        assert sum(len(area.nodes) for area in house.areas) == len(house.layout)


def test_real_viewpoints_are_in_their_rooms(real):
    houses = [FloorPlan(real.scan(name)) for name in ("2azQ1b91cZZ", "EU6Fwq7SyZv", "zsNo4HB9uLZ")]
    assert sum(map(misplaced, houses)) < 0.02 * sum(len(house.layout) for house in houses)


@given(arrays(bool, (6, 6)))
def test_outlines_enclose_the_cells(cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pathgen.viz.house.TOLERANCE_CELLS", 1e-9)
        rings = [ring.T for ring in outlines(np.pad(cells, 1))]
    assert sum(x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in rings) / 2 == cells.sum()


@pytest.mark.parametrize("far", [0, 3, 1e6])
def test_a_house_of_any_size_with_no_labels(far):
    scan = corridor((0, 0), (0, 2), (far, 2 + far)) if far else corridor((0, 0))
    assert {area.kind for area in FloorPlan(scan).areas} == {""}
    assert not FloorPlan(scan).things


@pytest.mark.parametrize(
    ("text", "things", "rooms"),
    [
        ("Stop by the Sofa.", [("couch", 0, 1, 6, True)], []),
        ("Go down the hall to the potted plants.", [("plant", 0, -1, 6, False)], ["hallway"]),
        ("Pass the kitchen island.", [("island", 0, 4, 2, True)], []),
        ("Pass the bedroom, and wait in the room with the piano.", [], ["bedroom"]),
    ],
)
def test_what_a_text_names(text, things, rooms):
    scene = scene_of(flat(text))
    (reading,) = scene.readings
    named = [scene.house.things[at] for said in reading.sentences for at in said.things]
    assert (named, reading.rooms) == (things, rooms)


def test_two_sentences_of_one_turn_share_its_colour(monkeypatch):
    spans = [Span("a", 0, 1), Span("b", 1, 1, (1,)), Span("c", 1, 3, (1,)), Span("d", 3, 3)]
    monkeypatch.setattr("pathgen.viz.scene.alignments", lambda *_: [[Alignment(spans)]])
    looks = [(said.number, said.colour) for said in scene_of(flat()).readings[0].sentences]
    assert looks == [(1, LEGS[0]), (2, LEGS[1]), (2, LEGS[1]), (0, INK)]
