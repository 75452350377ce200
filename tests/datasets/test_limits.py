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

NAMES = "whole.json", "streamed.json", "lines.jsonl"


def stored(folder, name, record, monkeypatch):
    monkeypatch.setattr(records, "STREAMED_BYTES", -1 if name == "streamed.json" else 10**9)
    (folder / name).write_text(record if name.endswith("l") else f"[{record}]")
    return folder / name


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting(tmp_path, monkeypatch, name, depth):
    file = stored(tmp_path, name, '{"x":' + '["]",' * depth + "0" + "]" * depth + "}", monkeypatch)
    with pytest.raises(pathgen.PathgenError, match="deeper than the limit of 100"):
        list(read_records(file))


@given(st.text('[]{}"\\é'), st.integers(1, 9), st.sampled_from([100, 101]))
def test_depth_ignores_strings_wherever_the_pieces_end(text, size, depth):
    value = text
    for _ in range(depth):
        value = [text[:4], value]
    raw, nesting, refused = json.dumps(value).encode(), limits.Nesting("a"), False
    try:
        for start in range(0, len(raw), size):
            nesting.checked(raw[start : start + size])
    except pathgen.PathgenError:
        refused = True
    assert refused == (depth > 100)


@pytest.mark.parametrize("name", NAMES)
def test_a_huge_record(tmp_path, monkeypatch, name):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 200_000)
    monkeypatch.setattr(limits, "MAX_WHOLE_BYTES", 200_000)
    file = stored(tmp_path, name, json.dumps({"x": "a" * 300_000}), monkeypatch)
    with pytest.raises(pathgen.PathgenError, match="over the limit"):
        list(read_records(file))


@pytest.mark.parametrize("name", ["a.json.gz", "a.jsonl.gz"])
def test_a_gzip_bomb(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b" " * 10**6 + b"\n") * 100)
    with pytest.raises(pathgen.PathgenError, match="over 200 times its size"):
        list(read_records(tmp_path / name))


@pytest.mark.parametrize("name", NAMES)
def test_a_measure_that_is_nan_is_missing_in_any_file(tmp_path, monkeypatch, name):
    file = stored(tmp_path, name, '{"spl": NaN, "ne": -Infinity, "id": "NaN"}', monkeypatch)
    ((_, record),) = read_records(file, is_results=True)
    assert record == {"spl": None, "ne": None, "id": "NaN"}
