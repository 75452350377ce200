"""The fitted network, run by onnxruntime: a query for each token, and keys for each place.

R2R's training houses are in three *folds*. A house of one is judged by a network that was fitted
without that fold, and any other house by one that was fitted on all three.
`benchmarks/aligner.py` defines them, and `benchmarks/fit_aligner.py` makes the weights.
"""

import os
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from pathgen.text.features import Features, Singles
from pathgen.world.geometry import Ints
from pathgen.world.matterport import split_of_house

WEIGHTS = Path(__file__).with_name("weights.npz")
PADDING, RARE = 0, 1
FOLDS = 3


class Queries(NamedTuple):
    """By token and text. `timing` says how likely a token is to be further on than the last, and
    what it costs to be out of step with the path. `links` ties a side to the sides around it."""

    vectors: Singles
    timing: Singles
    links: Singles


class Keys(NamedTuple):
    """By *state*: each station, and then the way on from it.

    `vectors` has those for plain words, and then those for each of WAYS. `costs` scores passing a
    state with no word, and moving to it.
    """

    vectors: Singles
    costs: Singles


def hashed(word: str) -> int:
    """The weights hold these in place of words."""
    return crc32(word.encode(errors="replace"))


def fold_of(house: str) -> int | None:
    """Return None for a house that no network has seen."""
    return hashed(house) % FOLDS if split_of_house(house) == "train" else None


def name_of(left_out: int | None) -> str:
    return "whole" if left_out is None else f"without_{left_out}"


class Network:
    """The one that was fitted without the houses of the fold that is `left_out`."""

    def __init__(self, left_out: int | None) -> None:
        with np.load(WEIGHTS) as stored:
            ids = dict(zip(stored["hashes"].tolist(), count(RARE + 1)))
            self.scale = float(stored["scale"])
            self._text = _session(stored[f"{name_of(left_out)}.text"].tobytes())
            self._path = _session(stored[f"{name_of(left_out)}.path"].tobytes())
        self.id_of = lru_cache(50_000)(lambda word: ids.get(hashed(word), RARE))

    def queries(self, words: Ints, lengths: Ints) -> Queries:
        """`words` has a column of ids for each text, with PADDING after its length."""
        return Queries(*self._text.run(None, {"words": words, "lengths": lengths}))

    def keys(self, features: Features) -> Keys:
        inputs = {"angles": features.angles, "sizes": features.sizes, "rooms": features.rooms}
        return Keys(*self._path.run(None, inputs))


network = cache(Network)


def _session(graph: bytes) -> Any:
    # Otherwise its newer builds keep an id of the machine, and report each use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # Commands that judge no text import this module too.

    # One thread adds in the same order in every process, so that `jobs` changes no figure.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
