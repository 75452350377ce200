import gzip
import json
import pickle

import pytest

import pathgen

RECORD = {"path_id": 1, "scan": "s", "path": ["a"], "heading": 0.5, "instructions": ["Gö\r\n."]}
LINE = json.dumps(RECORD)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.json.gz", "a.JSONL.gz"])
@pytest.mark.parametrize("count", [0, 1, 2500])
def test_round_trip_keeps_unknown_keys(tmp_path, name, count):
    records = [
        RECORD | {"path_id": n} | ({"extra": [n], "x": None} if n % 2 else {}) for n in range(count)
    ]
    (tmp_path / "in.json").write_text(json.dumps(records))
    assert pathgen.write(pathgen.read(tmp_path / "in.json"), tmp_path / name) == count
    raw = (tmp_path / name).read_bytes()
    raw = gzip.decompress(raw) if name.endswith(".gz") else raw
    lines = "jsonl" in name.lower()
    assert ([json.loads(it) for it in raw.splitlines()] if lines else json.loads(raw)) == records
    assert [it.to_record() for it in pathgen.read(tmp_path / name)] == records


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", f"\ufeff\r\n[\r\n{LINE}\r\n]\r\n\r\n"), ("a.jsonl", f"\ufeff\r\n{LINE}\r\n  \r\n")],
)
def test_files_as_windows_saves_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [it.to_record() for it in pathgen.read(tmp_path / name)] == [RECORD]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", f"[{LINE}]"[:-30].encode(), "field `heading`.*truncated"),
        ("a.json", json.dumps([RECORD | {"heading": "n"}]).encode(), r"path_id 1.*\$.heading"),
        ("a.json", json.dumps([RECORD | {"heading": float("nan")}]).encode(), "heading.*finite"),
        ("a.json", json.dumps([RECORD, {"path_id": 2}]).encode(), "record 2.*keys are path_id"),
        ("a.json", f'[{LINE}, {{"path_id": 2, "path": ["a"]}}]'.encode(), "record 2.*`scan`"),
        ("a.json", f"{LINE}\n{LINE}".encode(), ".jsonl"),
        ("a.json", b"[1]", "record 1.*object"),
        ("a.json", b"", "not valid JSON"),
        ("a.json", f"[{LINE}]".encode("utf-16"), "UTF-8"),
        ("a.json", gzip.compress(b"[]", mtime=0), "end its name in .gz"),
        ("a.json.gz", gzip.compress(b"[]", mtime=0)[:-4], "not a whole gzip"),
        ("a.jsonl", f"{LINE}\n\n{LINE[:20]}".encode(), "line 3"),
        ("a.jsonl", f"[{LINE}]".encode(), "array"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(pathgen.PathgenError, match=f"{name}.*{cause}"):
        list(pathgen.read(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("walk.gpx", b"<gpx></gpx>"),
        ("walk.pkl", pickle.dumps([(0, 0), (0, 3)])),
        ("walk.json", b"[[0, 0], [0, 3]]"),
        ("walk.jsonl", b"[0, 0]\n[0, 3]\n"),
        ("walk.npy", b"\x93NUMPY\x01\x00v\x00"),
        ("walk.h5", b"\x89HDF\r\n\x1a\n"),
        ("isaac.json", b'[{"scan": "a", "instruction": {"instruction_text": "Go."}}]'),
        ("plan.json", b'{"path": [[0, 0], [0, 3]]}'),
        # If it were loaded, it would end the test.
        ("trap.pkl", b"csys\nexit\n(tR."),
    ],
)
def test_one_message_serves_the_files_that_are_not_read(tmp_path, capsys, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(pathgen.PathgenError, match=f"{name} .* pathgen reads") as raised:
        list(pathgen.read(tmp_path / name))
    assert "UTF-8" not in str(raised.value)
    program = str(raised.value).split("and run: ")[1]
    exec(program, {"positions": [(0, 0), (0, 3), (5, 3)]})
    assert "right" in capsys.readouterr().out


def test_describe_keeps_order_and_keys_but_not_stale_token_ids():
    episodes = sorted(pathgen.read("demo"), key=lambda it: it.path_id % 7)
    for it in episodes:
        it.extra = {"note": it.path_id, "instr_encodings": [[101]]}
    worded = list(pathgen.describe(pathgen.Dataset(episodes), seed=5))
    assert [(it.path_id, it.path, it.heading) for it in worded] == [
        (it.path_id, it.path, it.heading) for it in episodes
    ]
    assert all(it.extra == {"note": it.path_id} for it in worded)
