import json
from contextlib import contextmanager

import pytest

from pathgen.world.data import SPLITS, TERMS_URL
from tests.world import test_download
from tests.world.test_download import FILES, TRAIN, contents

server = test_download.server
loopback_only = test_download.loopback_only


@pytest.fixture
def download(run, server):
    words = ("data", "download", "--data", "mp3d", "--mirror", server.url)
    return lambda *flags, **options: run(*words, *flags, **options)


def status(run, *flags):
    result = run("data", "status", "--json", *flags)
    assert result.exit_code == 0
    return json.loads(result.stdout)


def test_status_with_no_data_says_how_to_get_it(run, tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path / project)
    result = run("data", "status")
    assert result.exit_code == 0
    assert "(cache; there is no such folder)" in result.stdout
    assert "0 of 90" in result.stdout and "--env demo" in result.stdout
    assert "pathgen data download" in result.stderr
    report = status(run)
    assert (report["complete"], report["graphs"], report["demo_houses"]) == (False, 0, 8)
    assert report["splits"] == dict.fromkeys(SPLITS)


def test_status_is_complete_with_every_graph_and_split(run, tmp_path):
    names = [f"connectivity/house{number}_connectivity.json" for number in range(90)]
    names += [f"annotations/R2R_{split}_enc.json" for split in SPLITS]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert status(run, "--data", tmp_path)["complete"] is True
    result = run("data", "status", "--data", tmp_path)
    assert str(tmp_path / names[-1]) in result.stdout and "Matterport's data" not in result.stderr
    for name in (names[0], names[-1]):
        (tmp_path / name).unlink()
        assert status(run, "--data", tmp_path)["complete"] is False
        (tmp_path / name).touch()


def test_status_counts_other_houses(run, tmp_path):
    (tmp_path / "mine_connectivity.json").touch()
    assert status(run, "--scans", tmp_path)["own_scans"] == 1
    assert "1 found" in run("data", "status", "--scans", tmp_path).stdout


def test_status_of_the_real_data(run, real_folder):
    report = status(run, "--data", real_folder)
    assert (report["complete"], report["graphs"], report["origin"]) == (True, 90, "--data")


@pytest.mark.parametrize(("flags", "typed"), [(["--accept-terms"], ""), ([], "y\n"), ([], "YES\n")])
def test_download_shows_the_terms_then_fetches(download, run, tmp_path, flags, typed):
    result = download(*flags, input=typed)
    assert result.exit_code == 0
    assert TERMS_URL in result.stderr
    assert ("Do you accept" in result.stderr) == (not flags)
    assert contents(tmp_path / "mp3d") == FILES
    report = status(run, "--data", "mp3d")
    assert report["graphs"] == 3 and all(report["splits"].values())
    assert report["room_labels"] and report["room_classes"] and report["vocabulary"]


@pytest.mark.parametrize("typed", ["n\n", "\n", "maybe\n", ""])
def test_download_without_a_yes_fetches_nothing(download, server, tmp_path, typed):
    result = download(input=typed)
    assert result.exit_code == 2
    assert "--accept-terms" in result.stderr
    assert not server.asked and not list(tmp_path.iterdir())


def test_a_failed_download_is_a_message_and_the_next_run_finishes(download, server):
    server.faults[TRAIN] = 404
    result = download("--accept-terms")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "R2R_train.json" in result.stderr and "404" in result.stderr
    server.faults.clear()
    assert "fetched 11 already there 4" in " ".join(download("--accept-terms").stdout.split())


def test_the_bar_reaches_its_end(download, monkeypatch):
    steps = []

    @contextmanager
    def bar(label, total):
        yield steps.append
        assert total == len(FILES)

    monkeypatch.setattr("pathgen.cli.show.progress", bar)
    assert download("--accept-terms").exit_code == 0
    assert sum(steps) == len(FILES)
