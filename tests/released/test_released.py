"""The two promises: released programs keep working, and stored files keep opening."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TEMPLATES
from pathgen.styles.loader import tomllib
from tests.released import surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "released.json").read_text())
STORED = HERE / "format-1"
# Each has its upgrade step in the changelog.
CHANGED = {
    "ablation_suite": {"to keyword_only = 'r2r'"},
    "score": {"strict keyword_only = False", "--strict is_flag", "argument 1, nargs 1"},
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", RELEASED["calls"])
def test_a_call_keeps_its_parameters(name):
    if name.startswith("agents.") and not find_spec("torch"):
        pytest.skip("needs the extra `agents`")
    before, now = RELEASED["calls"][name], surface.parameters(surface.calls()[name])
    # A parameter that was required may have gained a default.
    now = [bare if (bare := own.partition(" = ")[0]) in before else own for own in now]
    by_place = [parameter for parameter in before if "positional" in parameter]
    assert now[: len(by_place)] == by_place
    assert set(before) - CHANGED.get(name, set()) <= set(now)
    assert all("=" in added for added in set(now) - set(before))


def test_the_error_is_a_value_error():
    assert issubclass(pathgen.PathgenError, ValueError)


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_flags(name):
    before, now = set(RELEASED["commands"][name]), surface.flags(dict(surface.commands())[name])
    assert before - CHANGED.get(name, set()) <= set(now)
    added = [flag for flag in set(now) - before if "required" in flag or "argument" in flag]
    assert added == (["argument 1, nargs -1"] if name == "score" else [])


@pytest.mark.parametrize("style", RELEASED["styles"])
def test_seeded_records_stay_the_same(style):
    assert surface.style_checksums(style) == RELEASED["styles"][style]


@pytest.mark.parametrize("target", RELEASED["targets"])
def test_exports_stay_the_same(target, tmp_path):
    before = RELEASED["targets"][target]
    assert surface.target_checksum(target, tmp_path)[: len(before)] == before


@pytest.mark.parametrize("name", ["precise", "metric", "natural"])
def test_a_stored_dataset_opens_whole_and_verifies(name):
    file = STORED / f"{name}.json"
    dataset = pathgen.read(file)
    assert [episode.to_record() for episode in dataset] == json.loads(file.read_text())
    assert dataset.meta == json.loads(Path(f"{file}.meta.json").read_text())
    assert pathgen.verify(dataset).true == 1


@pytest.mark.parametrize("name", ["metric", "natural"])
def test_a_stored_template_opens_and_words_truly(name):
    template = STORED / f"{name}.toml"
    assert pathgen.verify(pathgen.sample("demo", 20, style=template)).true == 1
    assert pathgen.verify(pathgen.read(STORED / f"{name}.json"), style=template).true == 1


def test_every_phrase_of_the_stored_natural_template_is_still_read():
    old = pathgen.sample("demo", 2000, style=STORED / "natural.toml", min_edges=2)
    assert pathgen.verify(old, style="natural", truth_only=True).true == 1
    before, now = (
        tomllib.loads(file.read_text())
        for file in (STORED / "natural.toml", TEMPLATES / "natural.toml")
    )
    for table in "say", "stop", "words", "rooms":
        assert all(now[table][key].keys() >= own.keys() for key, own in before[table].items())
