"""An array is streamed, and must read as it would whole."""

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
SOUND = {
    "plain": TEXT,
    "bom and crlf": "\ufeff\n" + TEXT.replace("\n", "\r\n"),
    "a 64-bit id": TEXT.replace('"id": 2900', f'"id": {2**64 - 1}'),
    "no records": " [ ]\n",
}
FAULTY = {
    "record 301 .*not finite": TEXT.replace('"id": 2900', '"id": NaN'),
    "record 301.*out of range": TEXT.replace('"id": 2900', '"id": 1e999'),
    "record 400 .*truncated": TEXT[:-40],
    "record 401 is no object": TEXT[:-1] + ", 7]",
    "after record 400": TEXT[:-1],
    "after record 400: a comma": TEXT + TEXT,
    "after record 0": "[",
    "it is empty": "",
}
each_ending = pytest.mark.parametrize("ending", [".json", ".json.gz"])


def read(file, text):
    file.write_bytes(gzip.compress(text.encode()) if file.suffix == ".gz" else text.encode())
    return [record for _, record in records.read_records(file)]


@each_ending
@pytest.mark.parametrize("case", SOUND)
def test_it_gives_the_records_that_python_reads(case, ending, tmp_path):
    assert read(tmp_path / f"a{ending}", SOUND[case]) == json.loads(SOUND[case].encode())


@each_ending
@pytest.mark.parametrize("message", FAULTY)
def test_a_fault_names_its_record(message, ending, tmp_path):
    with pytest.raises(pathgen.PathgenError, match=message):
        read(tmp_path / f"a{ending}", FAULTY[message])


def test_memory_does_not_grow_with_the_file(tmp_path):
    file = tmp_path / "large.json"
    file.write_text(json.dumps([{"text": "x" * 1000}] * 20_000))
    next(records.read_records(file))  # Imports are not counted.
    tracemalloc.start()
    count = sum(1 for _ in records.read_records(file))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 20_000 and peak < file.stat().st_size / 10
