"""Input past a stated limit is refused, however it is stored."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathgen
from pathgen import limits
from pathgen.datasets import records
from pathgen.datasets.records import read_records

NAMES = "array.json", "object.json", "lines.jsonl"


def stored(folder, name, record):
    (folder / name).write_text(f"[{record}]" if name == "array.json" else record)
    return folder / name


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting(tmp_path, name, depth):
    file = stored(tmp_path, name, '{"x":' + '["]",' * depth + "0" + "]" * depth + "}")
    with pytest.raises(pathgen.PathgenError, match="deeper than the limit of 100"):
        list(read_records(file))


@pytest.mark.parametrize("name", NAMES)
def test_nesting_up_to_the_limit_is_read_whatever_its_strings_hold(tmp_path, name):
    value = "[{" * 200
    for _ in range(99):
        value = ["[", value]
    file = stored(tmp_path, name, json.dumps({"x": value}))
    assert [record for _, record in read_records(file)] == [{"x": value}]


@given(st.lists(st.text('[]{},"\\é'), min_size=1), st.integers(1, 9), st.sampled_from([None, 1]))
def test_an_array_streams_wherever_its_pieces_end(tmp_path_factory, texts, size, indent):
    given_records = [{text: [{"text": text}, {}]} for text in texts]
    file = tmp_path_factory.getbasetemp() / "pieces.json"
    file.write_text(json.dumps(given_records, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "PIECE_CHARACTERS", size)
        patch.setattr(limits, "MAX_WHOLE_BYTES", 0)
        assert [record for _, record in read_records(file)] == given_records


@pytest.mark.parametrize("name", ["array.json", "lines.jsonl"])
@pytest.mark.parametrize("size", [210_000, 3_000_000])
def test_a_huge_record(tmp_path, monkeypatch, name, size):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 200_000)
    file = stored(tmp_path, name, json.dumps({"x": "a" * size}))
    with pytest.raises(pathgen.PathgenError, match="over the limit"):
        list(read_records(file))


def test_a_fault_early_in_a_large_array_is_no_huge_record(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 200_000)
    file = stored(tmp_path, "array.json", '{}, {"x": oops}' + ", {}" * 300_000)
    with pytest.raises(pathgen.PathgenError, match=r"record 2 is not valid JSON.*field `x`"):
        list(read_records(file))


def test_a_huge_file_that_cannot_be_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WHOLE_BYTES", 200_000)
    (tmp_path / "a.json").write_text(json.dumps({"x": "a" * 300_000}))
    with pytest.raises(pathgen.PathgenError, match=r"over the limit .* read whole"):
        list(read_records(tmp_path / "a.json"))


@pytest.mark.parametrize("name", ["a.json.gz", "a.jsonl.gz"])
def test_a_gzip_bomb(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b" " * 10**6 + b"\n") * 100)
    with pytest.raises(pathgen.PathgenError, match="over 200 times its size"):
        list(read_records(tmp_path / name))


@pytest.mark.parametrize("name", NAMES)
def test_a_measure_that_is_nan_is_missing_in_any_file(tmp_path, name):
    file = stored(tmp_path, name, '{"spl": NaN, "ne": -Infinity, "id": "NaN"}')
    ((_, record),) = read_records(file, is_results=True)
    assert record == {"spl": None, "ne": None, "id": "NaN"}
