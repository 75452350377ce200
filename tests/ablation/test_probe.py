"""`ablate --probe`: a seeded subset, and the interval that it promises."""

import json
from pathlib import Path

import pytest

import pathgen
from pathgen.ablation.probe import USUAL_CHANGE
from tests.trainers.files import load

MEASURED = Path(__file__).parents[2] / "benchmarks" / "results" / "probe.json"


@pytest.fixture(scope="module")
def source():
    return pathgen.sample("demo", 20)


def texts(dataset):
    return {
        instr_id: text
        for episode in dataset
        for instr_id, text in zip(episode.instr_ids(), episode.instructions, strict=True)
    }


@pytest.mark.parametrize("n", [1, 20, 27, 60])
@pytest.mark.parametrize("to", [None, "r2r", "navgpt"])
def test_it_takes_n_instructions_with_their_ids_from_as_many_paths_as_it_can(
    tmp_path, source, to, n
):
    file = tmp_path / "demo_instr.json"
    if to:
        pathgen.export(source, to, file)
    probe = pathgen.probe(file if to else source, n)
    assert len(texts(probe)) == n and texts(probe).items() <= texts(source).items()
    assert len({episode.path_id for episode in probe}) == min(n, 20)
    assert texts(probe) == texts(pathgen.probe(source, n))


def test_the_seed_decides_and_a_larger_probe_holds_a_smaller(source):
    def ids(n, seed):
        return set(texts(pathgen.probe(source, n, seed=seed)))

    assert ids(8, 0) != ids(8, 1)
    assert ids(8, 1) < ids(16, 1) < ids(32, 1)


@pytest.mark.parametrize(("n", "alone"), [(6, 0), (7, 1), (24, 0)])
def test_twins_stay_together_but_for_an_odd_one(n, alone):
    probe = pathgen.probe(pathgen.pairs("demo", 10, max_edges=5), n)
    counts = {episode.path_id: len(episode.instructions) for episode in probe}
    assert alone == sum(counts.get(one.extra["twin_id"]) != counts[one.path_id] for one in probe)


def test_every_mask_gets_the_same_instructions_in_one_run_or_two(run):
    flags = "ablate", "demo", "--probe", 10, "--seed", 3, "--to", "navgpt"
    report = json.loads(run(*flags, "--suite", "suite", "--only", "swap", "--json").stdout)
    printed = run(*flags, "--mask", "left-right", "--out", "one_instr.json").stdout
    files = [*report["files"].values(), "one_instr.json"]
    (ids,) = {tuple(record["instr_id"] for record in load(file)) for file in files}
    assert len(ids) == report["probe"]["instructions"] == 10
    assert f"±{report['probe']['usual_margin']:.1%}" in printed


@pytest.mark.parametrize("n", [-1, 0, 61])
def test_a_size_that_the_source_cannot_give_is_refused(source, n):
    with pytest.raises(pathgen.PathgenError, match="has 60 instructions"):
        pathgen.probe(source, n)


def test_more_wordings_of_the_same_paths_do_not_narrow_the_worst_margin(source):
    few, many = (pathgen.probe(source, n).meta["probe"] for n in (20, 60))
    assert many["usual_margin"] < few["usual_margin"]
    assert many["worst_margin"] == few["worst_margin"] == pytest.approx(1.96 / 20**0.5)


def test_the_usual_margin_is_a_little_wider_than_the_measured_one():
    for n, figures in json.loads(MEASURED.read_text())["cases"]["swap"]["probes"].items():
        assert 1 <= 1.96 * (USUAL_CHANGE / int(n)) ** 0.5 / figures["half_width"] < 1.25
