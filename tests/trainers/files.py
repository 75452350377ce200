"""Reading an export without pathgen's own readers."""

import gzip
import json
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import pathgen
from pathgen.registry import TARGETS
from tests.bags import encoded, picture

FOLDERS = {"streamvln": "annotations.json", "navila": "navila.jsonl"}
ONLY_TRAIN = [name for name in TARGETS if "pretrain" in name]
ONLY_TRAIN += ["recurrent-vln-bert", "chat", *FOLDERS]


def records_file(path):
    """The export itself, or the file of records in one that is a folder."""
    inside = (Path(path, name) for name in FOLDERS.values())
    return next(filter(Path.is_file, inside), Path(path))


def render(folder):
    """Give each walk of StreamVLN's annotations numbered frames, as their script would."""
    for walk in load(folder):
        Path(folder, walk["video"], "rgb").mkdir(parents=True)
        for step in range(len(walk["actions"])):
            Path(folder, walk["video"], f"rgb/{step + 1:03d}.jpg").write_bytes(_jpeg(step))
    return folder


@cache
def _jpeg(number):
    return encoded(picture(number))


def fit_for(name, source):
    """The source, with frames if the target needs some."""
    if name != "navila":
        return source
    folder = Path(mkdtemp(dir="."), "rendered")
    pathgen.export(source, "streamvln", folder, allow_held_out=True)
    return pathgen.read(render(folder))


def text_of(path):
    stored = records_file(path).read_bytes()
    return (gzip.decompress(stored) if str(path).endswith(".gz") else stored).decode()


def load(path):
    text, path = text_of(path), records_file(path)
    return [*map(json.loads, text.splitlines())] if ".jsonl" in str(path) else json.loads(text)
