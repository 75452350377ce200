"""The two promises: released programs keep working, and stored files keep opening."""

import json
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TEMPLATES
from pathgen.styles.loader import tomllib
from tests.released import surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "released.json").read_text())
# Each release wrote the files in the folder of its name, in the demo houses.
DATASETS = sorted(Path(str(meta).removesuffix(".meta.json")) for meta in HERE.glob("*/*.meta.json"))
TEMPLATES_STORED = sorted(HERE.glob("*/*.toml"))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", RELEASED["calls"])
def test_a_call_keeps_its_parameters(name):
    if name.startswith("agents.") and not find_spec("torch"):
        pytest.skip("needs the extra `agents`")
    before, now = RELEASED["calls"][name], surface.parameters(surface.calls()[name])
    # A parameter that was required may have gained a default.
    now = [bare if (bare := whole.partition(" = ")[0]) in before else whole for whole in now]
    by_place = [parameter for parameter in before if "positional" in parameter]
    assert now[: len(by_place)] == by_place
    assert set(before) <= set(now)
    assert all("=" in added for added in set(now) - set(before))


def test_the_error_is_a_value_error():
    assert issubclass(pathgen.PathgenError, ValueError)


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_flags(name):
    before, now = set(RELEASED["commands"][name]), surface.flags(dict(surface.commands())[name])
    # A flag may have become repeatable.
    assert before <= {*now, *(flag.replace(" multiple", "") for flag in now)}
    added = [flag for flag in set(now) - before if "required" in flag or "argument" in flag]
    assert not added


@pytest.mark.parametrize("style", RELEASED["styles"])
def test_seeded_records_stay_the_same(style):
    assert surface.style_checksums(style) == RELEASED["styles"][style]


@pytest.mark.parametrize("target", RELEASED["targets"])
def test_exports_stay_the_same(target, tmp_path):
    assert surface.target_checksum(target, tmp_path) == RELEASED["targets"][target]


def each(files):
    return pytest.mark.parametrize("file", files, ids=lambda file: str(file.relative_to(HERE)))


def test_every_release_has_stored_files():
    released = re.findall(r"^## ([\d.]+)", (HERE.parents[1] / "CHANGELOG.md").read_text(), re.M)
    assert set(released[1:]) <= {file.parent.name for file in DATASETS}


@each(DATASETS)
def test_a_stored_dataset_opens_whole(file):
    dataset = pathgen.read(file)
    assert [episode.to_record() for episode in dataset] == json.loads(file.read_text())
    assert dataset.meta == json.loads(Path(f"{file}.meta.json").read_text())


@each([file for file in DATASETS if file.stem != "swapped"])
def test_a_stored_dataset_verifies(file, tmp_path):
    pathgen.verify(file, truth_only=True, out=tmp_path / "verdicts.json")
    verdicts = json.loads((tmp_path / "verdicts.json").read_text())
    problems = [verdict["problem"] for verdict in verdicts if not verdict["true"]]
    if file.parent.name == "0.1.0":  # It miscounted doors, as the changelog says.
        problems = [problem for problem in problems if "takes door number" not in problem]
    assert verdicts and not problems


@each([file for file in DATASETS if file.stem == "swapped"])
def test_stored_false_text_is_kept_from_training_data(file, tmp_path):
    with pytest.raises(pathgen.PathgenError, match="on purpose"):
        pathgen.export(["demo", file], "r2r", tmp_path / "mixed.json", renumber=True)


@each(TEMPLATES_STORED)
def test_a_stored_template_opens_and_words_truly(file):
    assert pathgen.verify(pathgen.sample("demo", 20, style=file)).true == 1


@each([file for file in TEMPLATES_STORED if file.stem == "natural"])
def test_every_phrase_of_a_stored_natural_template_is_still_read(file):
    old = pathgen.sample("demo", 1000, style=file, min_edges=2)
    assert pathgen.verify(old, style="natural", truth_only=True).true == 1


def test_the_first_natural_template_has_lost_no_phrase():
    before, now = (
        tomllib.loads((folder / "natural.toml").read_text())
        for folder in (HERE / "0.1.0", TEMPLATES)
    )
    for table in "say", "stop", "words", "rooms":
        assert all(now[table][key].keys() >= said.keys() for key, said in before[table].items())


def test_stored_decisions_are_followed(tmp_path):
    folder, out = HERE / "0.3.0", tmp_path / "repaired.json"
    pathgen.repair(folder / "reviewed.json", out, decisions=folder / "decisions.json")
    sides = [re.findall("left|right", episode.instructions[0]) for episode in pathgen.read(out)]
    assert sides == [["right", "left"], ["left", "left"]]
