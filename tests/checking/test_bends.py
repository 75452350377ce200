"""Three swerves of 25° are one turn of 75°, at the third, to every command."""

import json
import math
import re

import numpy as np
import pytest

import pathgen
from tests.reference import corridor, dataset, episode

BEARINGS = np.radians([0, 25, 50, 75])
POINTS = np.cumsum([(0, 0), *((4 * math.sin(at), 4 * math.cos(at)) for at in BEARINGS)], axis=0)
HOUSE = corridor(*map(tuple, POINTS))
ROUTES = {"graph": (HOUSE.viewpoints, HOUSE, 0.0), "trajectory": (pathgen.Trajectory(POINTS, 0.0),)}
SOURCES = {"graph": dataset(HOUSE, episode(HOUSE)), "trajectory": ROUTES["trajectory"][0]}
pytestmark = pytest.mark.parametrize("kind", ROUTES)


def test_facts_have_the_turn_and_the_audit_misses_it_in_a_text(kind, tmp_path):
    pathgen.export(pathgen.describe(SOURCES[kind]), "facts", tmp_path / "facts.json")
    (record,) = json.loads((tmp_path / "facts.json").read_text())
    turns = [event for event in record["events"] if event["kind"] == "turn"]
    assert [(turn["first"], turn["degrees"]) for turn in turns] == [(3, 75)]
    found = pathgen.audit_text("Walk to the lamp and stop.", *ROUTES[kind])
    assert [(turn.step, turn.degrees) for turn in found.unsaid] == [(3, 75)]
    assert pathgen.audit_text("Walk straight without turning.", *ROUTES[kind]).verdict == "flagged"


@pytest.mark.parametrize("style", ["paper", "natural"])
def test_describe_says_the_turn_and_the_audit_finds_it_there(kind, style):
    text = pathgen.describe_path(*ROUTES[kind], style=style)
    assert re.findall(r"\b(left|right)\b", text) == ["right"]
    found = pathgen.audit_text(text, *ROUTES[kind])
    sides = [(word.step, word.degrees) for word in found.words if word.kind == "side"]
    assert (found.verdict, sides, found.unsaid) == ("passed", [(3, 75)], [])


def test_a_text_that_tells_of_each_swerve_is_true_too(kind):
    text = "Walk 4 m, turn right 25 degrees, " * 3 + "and walk 4 m."
    found = pathgen.audit_text(text, *ROUTES[kind])
    assert (found.verdict, found.unsaid) == ("passed", [])
