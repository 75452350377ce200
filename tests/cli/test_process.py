"""What only a real process shows: signals, pipes, imports, workers and the examples."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pathgen

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))
SAMPLE = [sys.executable, "-m", "pathgen", "sample", "--env", "demo"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_same_bytes_whatever_the_jobs_and_hash_seed():
    for jobs in "12":
        command = [*SAMPLE, "--jobs", jobs, "--out", f"{jobs}.json.gz"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": jobs}, check=True, **PIPES)
    for ending in ".json.gz", ".json.gz.meta.json":
        assert Path(f"1{ending}").read_bytes() == Path(f"2{ending}").read_bytes()


@pytest.mark.parametrize(
    ("words", "heavy"),
    [(["--help"], ["rich", "joblib"]), (["--n", "5"], ["joblib"])],
)
def test_heavy_libraries_stay_unimported(words, heavy):
    command = [sys.executable, "-X", "importtime", *SAMPLE[1:], *words]
    imported = subprocess.run(command, check=True, **PIPES).stderr.split()
    assert "click" in imported
    assert not {"nltk", "matplotlib", "networkx", "onnxruntime", "torch", *heavy} & set(imported)


def test_no_help_page_imports_a_heavy_library():
    program = """if True:
        import sys
        from pathgen.cli import COMMANDS, cli
        cli(["--help"], standalone_mode=False)
        assert "numpy" not in sys.modules
        for words in *COMMANDS, "agent train", "agent run", "agent explain", "data download":
            cli([*words.split(), "--help"], standalone_mode=False)
        assert not {"nltk", "matplotlib", "networkx", "onnxruntime", "torch"} & set(sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", program], **PIPES).returncode == 0


def test_head_gives_no_traceback():
    with subprocess.Popen([*SAMPLE, "--out", "-"], **PIPES) as process:
        assert process.stdout.readline() == "[\n"
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_partial_file(number):
    Path("a.json").write_text("old")
    command = [*SAMPLE, "--n", "all", "--instructions", "100", "--out", "a.json"]

    def listen():
        signal.signal(number, signal.SIG_DFL)  # Background jobs start out ignoring it.

    with subprocess.Popen(command, preexec_fn=listen, **PIPES) as process:
        while process.poll() is None and len(os.listdir()) < 3:
            time.sleep(0.01)
        time.sleep(0.05)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert os.listdir() == ["a.json"]
    assert Path("a.json").read_text() == "old"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_workers_end_with_their_parent(number):
    program = """if True:
        import time
        from pathgen import parallel
        def work(_):
            print(flush=True)
            time.sleep(60)
        list(parallel.map(work, range(2), 2))
    """
    with subprocess.Popen([sys.executable, "-c", program], **PIPES) as process:
        assert process.stdout.readline() == "\n"
        process.send_signal(number)
        process.communicate(timeout=30)  # The pipes stay open while any worker lives.


def test_a_full_disk_leaves_no_partial_file():
    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = subprocess.run(SAMPLE, preexec_fn=shrink_disk, **PIPES)
    assert result.returncode == 2
    assert "Cannot write R2R_pathgen_demo.json: File too large" in result.stderr
    assert not os.listdir()


@pytest.mark.parametrize("words", [["--help"], ["--n", "20", "--out", "-"]])
def test_output_that_is_cut_short_is_an_error(words):
    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    env = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with open("out", "w") as out:
        how = PIPES | {"stdout": out}
        result = subprocess.run([*SAMPLE, *words], preexec_fn=shrink_disk, env=env, **how)
    assert result.returncode == 2
    assert "File too large" in result.stderr and result.stderr.count("\n") == 1


def test_a_closed_output_is_an_error():
    result = subprocess.run(SAMPLE, preexec_fn=lambda: os.close(1), **PIPES)
    assert (result.returncode, "output is closed" in result.stderr) == (2, True)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.stem)
def test_examples_run(script):
    if "import torch" in script.read_text():
        pytest.importorskip("torch")
    arguments = []
    if script.stem == "stand_in_robot":
        office = pathgen.Data(scans=script.with_name("office") / "office.yaml")
        pathgen.write(pathgen.pairs(n=2, data=office), "twins.json")
        arguments = ["twins.json", "runs"]
    result = subprocess.run([sys.executable, script, *arguments], **PIPES)
    assert result.returncode == 0, result.stderr
    assert result.stdout
