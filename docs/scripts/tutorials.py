"""Run the tutorials, and put their output and pictures in: python -m docs.scripts.tutorials

A page's `sh` blocks run in order in one shell. A `text` block right after one is its output.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from docs.scripts.pages import DOCS, ROOT

TUTORIALS = sorted((DOCS / "tutorials").glob("*.md"))
BLOCK = re.compile(r"```sh\n(?P<commands>.*?)```\n(?:\n```text\n(?P<output>.*?)```)?", re.DOTALL)
PICTURE = re.compile(r"\]\(\.\./images/(.*?)\)")
NEXT = "=== the next block ===\n"

# Installing takes a minute and a network, so .venv holds stand-ins that lead to this Python. As in
# a real one, nothing is there before pip has run, nor an extra before it is asked for.
VENV = {
    "bin/activate": 'export PATH="$PWD/.venv/bin:$PATH"',
    "bin/pip": """cd "$(dirname "$0")/.." && cp installed/* bin
        case "$*" in *plot* | *test*) rm -f absent/matplotlib ;; esac
        case "$*" in *agents*) rm -f absent/torch ;; esac""",
    "installed/python": f'PYTHONPATH="$(dirname "$0")/../absent":{shlex.quote(str(ROOT))} '
    f'exec {shlex.quote(sys.executable)} "$@"',
    "installed/pathgen": 'exec "$(dirname "$0")/python" -m pathgen "$@"',
    "installed/pytest": "",  # It is what runs this.
    "absent/matplotlib": "",
    "absent/torch": "",
    "absent/sitecustomize.py": "import os, importlib.machinery as m\n"
    "find, absent = m.PathFinder.find_spec, os.listdir(os.path.dirname(__file__))\n"
    "m.PathFinder.find_spec = lambda name, *a: None if name in absent else find(name, *a)",
}


def run(page: str, clone: Path, **variables: str) -> list[str]:
    """Each block's output. `clone` is an empty folder, and every question is answered yes."""
    (clone / "examples").symlink_to(ROOT / "examples")
    for name, script in VENV.items():
        file = clone / ".venv" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
    start = 'set -e; python3() { test "$*" = "-m venv .venv"; }\n'
    # A line such as `a && b` would not stop the shell if `a` failed.
    blocks = [block["commands"].replace(" && ", "; ") for block in BLOCK.finditer(page)]
    kept = {name: value for name, value in os.environ.items() if name != "PATHGEN_DATA"}
    plain = {"PATH": os.defpath, "COLUMNS": "100", "XDG_CACHE_HOME": str(clone / "cache")}
    done = subprocess.run(
        ["bash", "-c", start + f"printf '{NEXT}'\n".join(blocks)],
        cwd=clone,
        env=kept | plain | variables,
        input="y\n",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"A command failed:\n{done.stdout}")
    return done.stdout.replace(str(clone.resolve()), "/home/you/pathgen").split(NEXT)


def with_outputs(page: str, outputs: list[str]) -> str:
    for block, output in reversed(list(zip(BLOCK.finditer(page), outputs, strict=True))):
        if block["output"] is not None:
            page = page[: block.start("output")] + output + page[block.end("output") :]
    return page


if __name__ == "__main__":
    for tutorial in TUTORIALS:
        with tempfile.TemporaryDirectory() as folder:
            text = tutorial.read_text()
            tutorial.write_text(with_outputs(text, run(text, Path(folder))))
            for name in PICTURE.findall(text):
                shutil.copy(Path(folder, name), DOCS / "images")
