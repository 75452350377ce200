import random
from pathlib import Path

import pytest

import pathgen
from examples.drives import Drive
from tests.datasets.test_shapes import load, save

pytestmark = pytest.mark.usefixtures("run")


def walks(count, seed=0):
    """Each is three lengths, and the two turns between them."""
    draw = random.Random(seed)
    for _ in range(count):
        yield [draw.randint(3, 7) for _ in range(3)], draw.choices([-90, 90, -60, 60], k=2)


def worded(metres, turns, numbers=True):
    said = [f"Walk {metres[0]} meters" if numbers else "Walk down the hall"]
    for degrees, length in zip(turns, metres[1:], strict=True):
        said.append(f"turn {'left' if degrees < 0 else 'right'}")
        said[-1] += f" {abs(degrees)} degrees, walk {length} meters" if numbers else " and go on"
    return ", ".join(said) + " and stop."


def annotations(count, turn=15, stride=0.25, left=2):
    records = []
    for at, (metres, turns) in enumerate(walks(count)):
        actions = [-1] + [1] * round(metres[0] / stride)
        for degrees, length in zip(turns, metres[1:], strict=True):
            actions += [left if degrees < 0 else 5 - left] * (abs(degrees) // turn)
            actions += [1] * round(length / stride)
        records.append({"id": at, "instructions": [worded(metres, turns)], "actions": actions})
    return save("in.json", records)


def mirrored(count, numbers=True, of=None):
    """Positions with x and y exchanged, as Unreal logs them. Only the first `of` are, if given."""
    records = []
    for at, (metres, turns) in enumerate(walks(count)):
        track = Drive(metres, turns).positions(0.5)
        track = track[:, ::-1] if of is None or at < of else track
        texts = [worded(metres, turns, numbers)]
        records.append({"path_id": at, "positions": track.tolist(), "instructions": texts})
    return save("in.json", records)


@pytest.mark.parametrize("command", ["audit", "repair"])
@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize(("flag", "size"), [("turn", 30), ("turn", 10), ("stride", 0.5)])
def test_another_size_of_action_is_named(run, command, count, flag, size):
    annotations(count, **{flag: size})
    refused = run(command, "in.json", "--out", "out.json")
    assert refused.exit_code == 2 and f"--{flag} {size}" in refused.output
    assert not list(Path().glob("out.json*"))
    report = pathgen.repair(pathgen.read("in.json", **{flag: size}), "out.json")
    assert load("out.json") == load("in.json") and getattr(report.actions, flag) == size
    assert report.left_flagged == 0


@pytest.mark.parametrize("numbers", [True, False])
def test_a_mirrored_file_is_refused_and_a_given_frame_is_believed(run, numbers):
    refused = run("repair", mirrored(10, numbers), "--out", "out.json")
    assert refused.exit_code == 2 and "--frame" in refused.output
    assert pathgen.audit(pathgen.read("in.json", frame="unreal")).flagged == 0
    with pytest.warns(UserWarning, match="left and right exchanged"):
        assert pathgen.audit(pathgen.read("in.json", frame="ros")).flagged > 0.5


def test_exchanged_actions_are_refused():
    with pytest.raises(pathgen.PathgenError, match="Action 2 must turn left"):
        pathgen.audit(annotations(5, left=3))


def test_a_few_mirrored_texts_are_only_wrong():
    assert pathgen.audit(mirrored(10, of=3)).counts["flagged"] == 3


def test_text_that_is_swapped_on_purpose_is_judged():
    assert pathgen.audit(pathgen.ablate(mirrored(10, of=0), "swap")).flagged == 1


def test_a_wrong_side_in_every_text_is_no_mirror():
    records = load(mirrored(8, of=0)) + load(mirrored(8))
    for record in records[:8]:
        (text,) = record["instructions"]
        side, other = ("left", "right") if "left" in text else ("right", "left")
        record["instructions"] = [text.replace(side, other, 1)]
    records = [record | {"path_id": at} for at, record in enumerate(records)]
    assert pathgen.audit(save("in.json", records)).flagged == 1


@pytest.mark.parametrize("turn", ["turn right", "turn 90\N{NO-BREAK SPACE}degrees right"])
def test_one_wrong_side_is_no_other_size_of_turn(turn):
    text = f"Walk 3\N{NO-BREAK SPACE}meters, {turn} and walk 2 meters."
    actions = [-1] + [1] * 12 + [2] * 6 + [1] * 8
    pathgen.repair(save("in.json", [{"id": 1, "instructions": text, "actions": actions}]), "o.json")
    assert load("o.json")[0]["instructions"] == text.replace("right", "left")
