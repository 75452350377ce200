"""Reading an export without pathgen's own readers."""

import gzip
import json
from pathlib import Path

from pathgen.registry import TARGETS

ONLY_TRAIN = [name for name in TARGETS if "pretrain" in name] + ["recurrent-vln-bert", "chat"]


def text_of(path):
    stored = Path(path).read_bytes()
    return (gzip.decompress(stored) if str(path).endswith(".gz") else stored).decode()


def load(path):
    text = text_of(path)
    return [*map(json.loads, text.splitlines())] if ".jsonl" in str(path) else json.loads(text)
