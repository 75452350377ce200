import os
import time

from pathgen.cache import cached


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def test_a_write_removes_only_what_has_long_been_unused(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "earlier")
    cached(lambda: 1, int, ["used"])
    folder = (tmp_path / "earlier").rename(tmp_path / "later") / "derived"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "later")
    age(next(folder.iterdir()), 40)
    (folder / "tmpfolder").mkdir()
    days = {"old.msgpack": 31, "tmpfile": 2, "tmpfolder/table": 2, "tmpfolder": 2}
    days |= {"recent.msgpack": 29, "tmpbusy": 0, "notes.txt": 99}
    for name, count in days.items():
        (folder / name).touch()
        age(folder / name, count)
    assert cached(lambda: 2, int, ["used"]) == 1
    cached(lambda: 3, int, ["new"])
    assert days.keys() & set(os.listdir(folder)) == {"recent.msgpack", "tmpbusy", "notes.txt"}
    assert cached(lambda: 2, int, ["used"]) == 1
