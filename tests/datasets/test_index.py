"""A Dataset as a sequence."""

import json
import pickle
from itertools import groupby
from pathlib import Path

import pytest

import pathgen


def from_file(folder):
    pathgen.write(pathgen.sample("demo", 40, style="natural"), folder / "a.jsonl")
    return pathgen.read(folder / "a.jsonl")


KINDS = {
    "sample": lambda _: pathgen.sample("demo", 40, style="natural"),
    "shuffled": lambda _: pathgen.sample("demo", 40, shuffle=True),
    "pairs": lambda _: pathgen.pairs("demo", 5, max_edges=5),
    "described": lambda _: pathgen.describe(pathgen.sample("demo", 9), style="precise"),
    "list": lambda _: pathgen.read(list(pathgen.sample("demo", 7, style="natural"))),
    "file": from_file,
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@each_kind
def test_length_index_and_pickle_agree_with_a_pass(kind, tmp_path):
    dataset = KINDS[kind](tmp_path)
    episodes = [*iter(dataset)]
    for copy in dataset, pickle.loads(pickle.dumps(dataset)):
        assert [copy[at] for at in range(len(copy))] == episodes == list(copy)
        assert (copy[-1], copy[1:4]) == (episodes[-1], episodes[1:4])
        assert pathgen.verify(copy).true == pathgen.verify(copy[:3]).true == 1  # The style is kept.
        with pytest.raises(IndexError):
            copy[len(episodes)]


def test_a_pickle_keeps_the_user_s_houses():
    hall = pathgen.Scan("hall", ["a", "b"], [(0, 0, 0), (0, 2, 0)], [(0, 1)])
    dataset = pathgen.sample(n="all", data=pathgen.Data(scans=[hall]), min_edges=1)
    assert pathgen.verify(pickle.loads(pickle.dumps(dataset))).true == 1


def test_only_a_length_or_an_index_makes_a_copy_and_passes_are_still_new():
    episodes, passes = list(pathgen.read("demo"))[:3], []
    dataset = pathgen.read("demo").derived(lambda: iter(passes.append(1) or episodes), "few", {})
    assert dataset and not passes
    assert [dataset[0], dataset[2], len(dataset)] == [episodes[0], episodes[2], 3]
    assert len(passes) == 1
    episodes.pop()
    assert list(dataset) == episodes


def test_an_empty_file_has_no_length(tmp_path):
    (tmp_path / "a.json").write_text("[]")
    assert len(pathgen.read(tmp_path / "a.json")) == 0


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_plain_data_loader(start):
    loaders = pytest.importorskip("torch.utils.data", reason="needs the extra `agents`")
    dataset = pathgen.ablate(pathgen.sample("demo", 160), "swap")
    workers = 2 if start == "fork" else 1  # Each spawned one imports PyTorch anew.
    loader = loaders.DataLoader(
        dataset, 16, shuffle=True, num_workers=workers, multiprocessing_context=start
    )
    batches = list(loader)
    found = sorted(
        (episode for batch in batches for episode in batch), key=lambda episode: episode.path_id
    )
    assert found == list(dataset)
    assert sum(len({episode.scan for episode in batch}) for batch in batches) > 4 * len(batches)


def test_shuffle_mixes_the_scans_of_the_same_records(run):
    flags = "sample", "--env", "demo", "--n", 200
    for name, more in ("a", []), ("b", ["--shuffle"]), ("c", ["--shuffle", "--jobs", 2]):
        assert "200" in run(*flags, *more, "--out", f"{name}.json").stdout
    plain, mixed, again = (json.loads(Path(f"{name}.json").read_text()) for name in "abc")
    assert sorted(mixed, key=lambda record: record["path_id"]) == plain and mixed == again
    assert len(list(groupby(record["scan"] for record in mixed))) > 100
