"""What only a logged route has: a scale that is not known, curves, and gaits."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import pathgen
from examples.drives import Drive, drive_of_kind
from pathgen import Trajectory

pytestmark = pytest.mark.usefixtures("run")


def driven(drive, last_turn=0.0, lift=0.0, lift_after=3.0):
    """The drive, with a lift so many metres along it, and a turn on the spot at its end."""
    track, headings = drive.poses(0.25)
    at = round(4 * lift_after)
    poses = [*range(at), *[at] * 10, *range(at, len(track)), len(track) - 1]
    heights = np.interp(range(len(poses)), [at, at + 10], [0, lift])
    headings = headings[poses]
    headings[-1] = (headings[-1] + math.radians(last_turn)) % math.tau
    return Trajectory(np.c_[track[poses], heights], headings=headings, frame="ros")


def repaired(text, route, **options):
    record = {"path_id": 1, "positions": route.positions.tolist(), "instructions": [text]}
    if route.headings is not None:
        record["headings"] = route.headings.tolist()
    Path("in.json").write_text(json.dumps([record]))
    pathgen.repair(pathgen.read("in.json", frame="ros"), "out.json", **options)
    return json.loads(Path("out.json").read_text())[0]["instructions"][0]


CORNER = Drive([8, 5], [90])
ROUTES = {
    "docking": driven(Drive([6, 4, -3], [-90, 90])),
    "backing out": driven(Drive([-2, 5, 4], [90, -90])),
    "up": driven(CORNER, lift=9),
    "down": driven(CORNER, lift=-9),
    "last turn": driven(CORNER, last_turn=-90),
    "wide U-turn": driven(Drive([8, 6], [-180], radius=1)),
    **{f"arcs {seed}": driven(drive_of_kind("arcs", seed)) for seed in range(3)},
}


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_a_style_s_text_passes_and_stays(route, style):
    text = pathgen.describe_path(route, style=style)
    assert pathgen.audit_text(text, route).verdict == "passed"
    assert repaired(text, route, densify=True) == text


def test_a_wrong_side_in_a_curve_is_corrected():
    text = "Go 8 m, turn 90 degrees left, go 2 m, turn 90 degrees {}, go 7 m and stop."
    assert repaired(text.format("right"), ROUTES["wide U-turn"], accept_above=0.5) == text.format(
        "left"
    )


@pytest.mark.parametrize(
    ("text", "way"),
    [
        ("Walk into the lift and go upstairs. Walk out, turn right and stop.", "up"),
        ("Walk into the lift and descend. Walk out, turn right and stop.", "down"),
        ("Walk 3 m, descend 9 m, walk 5 m, turn right and walk 5 m.", "down"),
    ],
)
def test_a_lift_goes_one_way(text, way):
    verdicts = {lift: pathgen.audit_text(text, ROUTES[lift]).verdict for lift in ("up", "down")}
    assert verdicts == {"up": "flagged", "down": "flagged"} | {way: "passed"}


def test_nobody_walks_the_height_of_a_lift():
    text = "Walk 3 m, take the lift, walk 5 m, turn right and walk 5 m."
    assert pathgen.audit_text(text, ROUTES["up"]).verdict == "passed"


@pytest.mark.parametrize(
    ("route", "text"),
    [
        ("backing out", "Back out of the dock. Go down the hall. Enter the kitchen. Stop there."),
        ("docking", "Go down the hall and turn left. Go past the desk. Back into the dock. Stop."),
        ("last turn", "Go down the hall and turn right. Walk to the lamp. Stop. Wait there."),
    ],
)
def test_no_turn_is_added_that_is_no_way_forward(route, text):
    assert pathgen.audit_text(text, ROUTES[route]).unsaid
    assert repaired(text, ROUTES[route], densify=True) == text


# Its crossing has a jog of 3 m to the left.
STREET = Drive([80, 80, 3, 80, 90], [90, -90, 90, -90]).positions(1)
BY_EYE = "Go to the light and turn {}. Pass the bank, then make a left and stop."


def test_a_street_s_jog_is_no_turn_unless_the_scale_is_given():
    found = pathgen.audit_text(BY_EYE.format("right"), STREET)
    assert (found.verdict, found.unsaid) == ("passed", [])
    assert [word.step for word in found.words] == pytest.approx([80, 243], abs=3)
    assert len(pathgen.audit_text(BY_EYE.format("right"), Trajectory(STREET, scale=1)).unsaid) == 2


def test_a_street_is_repaired_at_its_scale():
    assert repaired(BY_EYE.format("left"), Trajectory(STREET), accept_above=0.5) == BY_EYE.format(
        "right"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Go on and turn right. Take a left, then turn right again, and make the next left. Stop.",
        "Go 80 m, turn right, go 80 m, turn left, go 3 m, turn right, go 80 m, turn left, go 90 m.",
    ],
)
def test_a_text_that_tells_of_the_jog_is_true_too(text):
    # At a street's scale there is no jog, but a text whose numbers fit is true at any scale.
    on_street = pathgen.audit_text(text, Trajectory(STREET, scale=15))
    assert on_street.verdict == ("passed" if "80 m" in text else "flagged")
    found = pathgen.audit_text(text, STREET)
    assert (found.verdict, found.unsaid) == ("passed", [])
