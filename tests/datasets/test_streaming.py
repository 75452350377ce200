"""A large array is streamed, and must read as a small one does."""

import gzip
import json
import tracemalloc

import pytest

import pathgen
from pathgen.datasets import records

RECORDS = [
    {"id": number, "text": "é \n" * 60, "m": [0.1 * number, 1e-7]} for number in range(2600, 3000)
]
TEXT = json.dumps(RECORDS, indent=1, ensure_ascii=False)
CASES = {
    "plain": TEXT,
    "bom and crlf": "\ufeff\n" + TEXT.replace("\n", "\r\n"),
    "a 64-bit id": TEXT.replace('"id": 2900', f'"id": {2**64 - 1}'),
    "nan": TEXT.replace('"id": 2900', '"id": NaN'),
    "cut short": TEXT[:-40],
    "no object": TEXT[:-1] + ", 7]",
    "an object": json.dumps({"item": RECORDS[0]}),
    "empty": "",
}


def outcome(file):
    try:
        return list(records.read_records(file))
    except pathgen.PathgenError as error:
        return str(error)


@pytest.mark.parametrize("ending", [".json", ".json.gz"])
@pytest.mark.parametrize("case", CASES)
def test_streaming_gives_the_same_records_or_message(case, ending, tmp_path, monkeypatch):
    file, content = tmp_path / f"a{ending}", CASES[case].encode()
    file.write_bytes(gzip.compress(content) if ending.endswith("gz") else content)
    whole = outcome(file)
    assert isinstance(whole, str) == (case in ("nan", "cut short", "no object", "empty"))
    monkeypatch.setattr(records, "STREAMED_BYTES", -1)
    assert outcome(file) == whole


def test_memory_does_not_grow_with_the_file(tmp_path):
    file = tmp_path / "large.json"
    file.write_text(json.dumps([{"text": "x" * 1000}] * 20_000))
    next(records.read_records(file))  # Imports are not counted.
    tracemalloc.start()
    count = sum(1 for _ in records.read_records(file))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 20_000 and peak < file.stat().st_size / 10
