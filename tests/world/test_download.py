import gzip
import hashlib
import io
import os
import re
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests

import pathgen
from pathgen import PathgenError
from pathgen.world import download as downloads

GRAPHS = [f"connectivity/{scan}_connectivity.json" for scan in ("villa", "barn", "loft")]
SPLITS = [f"r2r/R2R_{split}.json" for split in ("train", "val_seen", "val_unseen", "test")]
FILES = {
    "connectivity/scans.txt": b"villa\nbarn\nloft\n",
    **{name: f"made-up {name}\n".encode() * 50 for name in (*GRAPHS, *SPLITS, *downloads.EXTRAS)},
}
MEMBERS = {f"{scan}.json": f"labels of {scan}".encode() for scan in ("barn", "loft", "villa")}
TRAIN = "r2r/R2R_train.json"
BOXES = "labels/reverie_bbox.tar.gz"
RANGES = "labels/navgpt_objects_list.tar.gz"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def packed(folder):
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as archive:
        for name, content in MEMBERS.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(plain.getvalue(), mtime=0)


FILES |= {name: packed(folder) for name, folder in downloads.BUNDLES.items()}


def unpacked(path, folder):
    with tarfile.open(path) as archive:
        return {
            member.name.removeprefix(f"{folder}/"): archive.extractfile(member).read()
            for member in archive
        }


def contents(folder):
    """An archive is given as it was served, if it holds the same files."""
    files = {
        path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()
    }
    return {
        name: FILES[name]
        if name in downloads.BUNDLES and unpacked(path, downloads.BUNDLES[name]) == MEMBERS
        else path.read_bytes()
        for name, path in files.items()
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:]
        self.server.asked.append(name)
        fault = self.server.faults.get(name)
        if isinstance(fault, list):  # One for each request, until they run out.
            fault = fault.pop(0) if fault else None
        if isinstance(fault, int):
            self.send_error(fault)
        elif isinstance(fault, dict):
            self.send_response(429)
            self.send_header("Retry-After", fault["Retry-After"])
            self.end_headers()
        elif fault == "silence":
            self.server.closing.wait(10)
        elif name not in self.server.files:
            self.send_error(404)
        elif fault != "hang up":
            content = b"something else" if fault == "altered" else self.server.files[name]
            self.send_response(200)
            if fault != "cut, no length":
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:10] if fault in ("cut", "cut, no length") else content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fail before any request can leave this machine."""
    send = requests.Session.send

    def guarded(session, request, **options):
        if not request.url.startswith("http://127.0.0.1:"):
            pytest.fail(f"A test asked for {request.url}")
        return send(session, request, **{**options, "proxies": {}})

    monkeypatch.setattr(requests.Session, "send", guarded)


@pytest.fixture
def server(monkeypatch, tmp_path_factory):
    """A mirror of FILES, which become the pinned files. It stands in for the public host too."""
    checksums = tmp_path_factory.mktemp("pins") / "checksums.txt"
    pins = {name: sha256(data) for name, data in FILES.items()}
    listing = "".join(f"{sha256(content)}  {name}\n" for name, content in MEMBERS.items())
    pins |= dict.fromkeys(downloads.BUNDLES, sha256(listing.encode()))
    rows = (f"{pin}  {'' if name in GRAPHS else name}\n" for name, pin in pins.items())
    checksums.write_text("".join(rows))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.faults, httpd.asked = dict(FILES), {}, []
        httpd.url, httpd.closing = f"http://127.0.0.1:{httpd.server_port}", threading.Event()
        httpd.pauses = []
        clock = SimpleNamespace(sleep=httpd.pauses.append, time=lambda: 0)
        monkeypatch.setattr("urllib3.util.retry.time", clock)
        monkeypatch.setattr(downloads, "CHECKSUMS", checksums)
        monkeypatch.setattr(downloads, "PUBLIC_HOST", f"{httpd.url}/public")
        monkeypatch.setattr(downloads, "ARCHIVE_HOST", f"{httpd.url}/public")
        threading.Thread(target=httpd.serve_forever, args=[0.002], daemon=True).start()
        yield httpd
        httpd.closing.set()
        httpd.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    defaults = {"folder": tmp_path, "accept_terms": True, "mirror": server.url}
    return lambda **options: pathgen.download(**defaults | options)


@pytest.fixture
def public(server):
    """Lay the server out as the public hosts are. Returns each file's address there."""
    served = {name: content for name, content in FILES.items() if name not in downloads.BUNDLES}
    served[BOXES] = packed("REVERIE-0fe0/tasks/data/BBox")
    for folder in "objects_list", "observations_list":
        served |= {f"{folder}/{name}": content for name, content in MEMBERS.items()}
    places = {name: downloads._url(name, None).removeprefix(f"{server.url}/") for name in served}
    server.files = {places[name]: content for name, content in served.items()}
    return places


def test_every_file_arrives_and_the_graphs_and_r2r_come_first(fetch, server, tmp_path):
    steps = []
    done = fetch(progress=steps.append, mirror=server.url + "/")
    assert contents(tmp_path) == FILES
    assert done == downloads.Download(str(tmp_path), fetched=len(FILES), kept=0)
    assert sum(steps) == downloads.file_count() == len(server.asked)
    assert [name.split("/")[0] for name in server.asked[:8]] == ["connectivity"] * 4 + ["r2r"] * 4


def test_a_second_run_fetches_only_what_is_missing(fetch, server, tmp_path):
    fetch()
    server.asked.clear()
    assert fetch().fetched == 0
    (tmp_path / GRAPHS[1]).unlink()
    assert fetch() == downloads.Download(str(tmp_path), fetched=1, kept=len(FILES) - 1)
    assert server.asked == [GRAPHS[1]]


@pytest.mark.parametrize("name", ["connectivity/scans.txt", GRAPHS[1], TRAIN])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [(503, "answered 503"), ("cut", "was cut"), ("hang up", "connection failed")],
)
def test_a_failure_keeps_whole_files_and_resumes(fetch, server, tmp_path, name, fault, cause):
    server.faults[name] = fault
    with pytest.raises(PathgenError, match=f"{name}: .*{cause}.*Run the command again"):
        fetch()
    arrived = server.asked[:-4]
    assert server.asked[-4:] == [name] * 4
    assert contents(tmp_path) == {name: FILES[name] for name in arrived}

    server.faults.clear()
    server.asked.clear()
    fetch()
    assert arrived + server.asked == list(FILES)
    assert contents(tmp_path) == FILES


@pytest.mark.parametrize("fault", [408, 429, 500, 503, "hang up", "cut"])
def test_a_passing_fault_is_tried_again(fetch, server, tmp_path, fault):
    server.faults[TRAIN] = [fault] * 3
    assert fetch().fetched == len(FILES)
    assert contents(tmp_path) == FILES
    assert server.pauses == ([] if fault == "cut" else [4, 8])


def test_faults_of_several_kinds_share_four_tries(fetch, server):
    server.faults[TRAIN] = [503, 408, "hang up", 500]
    with pytest.raises(PathgenError, match="answered 500"):
        fetch()
    assert server.asked.count(TRAIN) == 4


@pytest.mark.parametrize(
    ("header", "pauses"), [("60", [60]), ("Thu, 01 Jan 1970 00:01:30 GMT", [90]), ("3600", [300])]
)
def test_the_server_sets_the_pause_up_to_five_minutes(fetch, server, header, pauses):
    server.faults[TRAIN] = [{"Retry-After": header}]
    assert fetch().fetched == len(FILES)
    assert server.pauses == pauses


def test_a_pause_that_makes_no_sense_is_an_error(fetch, server):
    server.faults[TRAIN] = {"Retry-After": "soon"}
    with pytest.raises(PathgenError, match=r"Retry-After header: soon.*again later"):
        fetch()


@pytest.mark.parametrize("status", [403, 404, 410])
def test_a_refusal_is_not_tried_again(fetch, server, status):
    server.faults[TRAIN] = status
    with pytest.raises(PathgenError, match=f"answered {status}.*`data=` at a local copy") as raised:
        fetch()
    assert "again" not in str(raised.value)
    assert server.asked.count(TRAIN) == 1


@pytest.mark.parametrize("fault", ["altered", "cut, no length"])
def test_a_wrong_file_is_asked_for_once_and_discarded(fetch, server, tmp_path, fault):
    server.faults[TRAIN] = fault
    with pytest.raises(PathgenError, match=f"{TRAIN}: .*wrong SHA-256") as raised:
        fetch()
    assert server.asked.count(TRAIN) == 1 and "tried" not in str(raised.value)
    assert list(contents(tmp_path).keys() - GRAPHS) == ["connectivity/scans.txt"]


def test_an_endless_file_is_refused(fetch, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 100)
    with pytest.raises(PathgenError, match=r"villa.*over 100 bytes"):
        fetch()


def test_an_archive_with_other_contents_is_discarded(fetch, server, tmp_path):
    server.files["labels/reverie_bbox.tar.gz"] = packed("elsewhere")
    with pytest.raises(PathgenError, match=r"reverie_bbox.*wrong SHA-256"):
        fetch()
    assert not (tmp_path / "labels/reverie_bbox.tar.gz").exists()


@pytest.mark.parametrize("name", downloads.EXTRAS)
def test_a_lost_extra_blocks_nothing_and_is_an_error(fetch, server, tmp_path, name):
    del server.files[name]
    with pytest.raises(PathgenError, match=rf"ready to use, but it lacks {name}\. .*404"):
        fetch()
    assert contents(tmp_path) == server.files


def test_an_archive_goes_on_from_the_parts_that_arrived(fetch, server, public, tmp_path):
    server.faults[public["objects_list/loft.json"]] = 503
    with pytest.raises(PathgenError, match=r"loft\.json: .*503"):
        fetch(mirror=None)
    status = pathgen.data_status(tmp_path)
    assert all(status.splits.values()) and status.object_distances is None

    server.faults.clear()
    server.asked.clear()
    fetch(mirror=None)
    again = [path for path in server.asked if "/objects_list/" in path]
    assert again == [public["objects_list/loft.json"]]
    assert contents(tmp_path) == FILES


def test_a_wrong_part_is_not_kept(fetch, server, public, tmp_path):
    server.faults[public["objects_list/barn.json"]] = ["altered"]
    with pytest.raises(PathgenError, match=f"lacks {RANGES}.*wrong SHA-256"):
        fetch(mirror=None)
    assert contents(tmp_path).keys() == FILES.keys() - {RANGES}
    assert fetch(mirror=None).fetched == 1
    assert contents(tmp_path) == FILES


def test_a_silent_server_times_out(fetch, server, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.01)
    server.faults["connectivity/scans.txt"] = "silence"
    with pytest.raises(PathgenError, match=r"timed out.*0\.01"):
        fetch()


def test_a_server_that_is_down(fetch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(PathgenError, match=r"scans\.txt: the connection failed"):
            fetch(mirror=f"http://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("name", ["connectivity/scans.txt", GRAPHS[2], TRAIN])
def test_a_users_file_is_never_overwritten(fetch, server, tmp_path, name):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text("my edits")
    with pytest.raises(PathgenError, match=re.escape(f"{tmp_path / name} differs") + ".*Move it"):
        fetch()
    assert (tmp_path / name).read_text() == "my edits"
    assert set(server.asked) <= {"connectivity/scans.txt"}


def test_a_broken_link_is_not_replaced(fetch, tmp_path):
    (tmp_path / "r2r").mkdir()
    (tmp_path / TRAIN).symlink_to(tmp_path / "unmounted")
    with pytest.raises(PathgenError, match=r"Cannot read .*R2R_train\.json"):
        fetch()
    assert (tmp_path / TRAIN).is_symlink()


def test_a_folder_that_cannot_be_made(fetch, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PathgenError, match=r"Cannot write .*scans\.txt.*`data="):
        fetch(folder=tmp_path / "file")


def test_nothing_happens_until_the_terms_are_accepted(fetch, server, tmp_path):
    with pytest.raises(PathgenError, match="accept_terms=True"):
        fetch(accept_terms=False)
    assert not server.asked and not list(tmp_path.iterdir())


@pytest.mark.parametrize("mirror", ["", "some/folder", "http://", "http://[", "http://.."])
def test_a_mirror_must_be_a_web_address(fetch, server, mirror):
    with pytest.raises(PathgenError, match="not a web address"):
        fetch(mirror=mirror)
    assert not server.asked


def test_the_folder_defaults_to_the_variable_then_the_cache(fetch, tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path / project)
    fetch(folder=None)
    monkeypatch.setenv("PATHGEN_DATA", str(tmp_path / "chosen"))
    fetch(folder=None)
    assert contents(tmp_path / "pathgen") == contents(tmp_path / "chosen") == FILES


def test_without_a_mirror_each_file_comes_from_a_pinned_commit(fetch, server, public, tmp_path):
    fetch(mirror=None)
    assert contents(tmp_path) == FILES
    assert all(
        re.match(r"public/[^/]+/[^/]+/(tar.gz/)?[0-9a-f]{40}", path) for path in server.asked
    )
    assert any(path.endswith("/data/train_vocab.txt") for path in server.asked)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_files_are_as_readable_as_their_folder(fetch, tmp_path):
    (tmp_path / "r2r").mkdir()
    (tmp_path / "r2r").chmod(0o750)
    fetch()
    assert (tmp_path / TRAIN).stat().st_mode & 0o777 == 0o640


def test_the_shipped_list_pins_every_file_and_names_no_scan():
    files = downloads.pinned_files([f"scan{number}" for number in range(90)])
    assert len(files) == downloads.file_count() == 102
    assert all(re.fullmatch("[0-9a-f]{64}", pin) for pin in files.values())
    assert next(iter(files)) == "connectivity/scans.txt"
    assert list(files)[91:] == [*SPLITS, *downloads.EXTRAS]
    assert "_connectivity" not in downloads.CHECKSUMS.read_text()


def test_the_pins_match_the_real_files(real_folder):
    scans = (real_folder / "connectivity/scans.txt").read_text().split()
    files = downloads.pinned_files(scans)
    found = {name: downloads.checksum(name, real_folder / name) for name in files}
    assert found == files
