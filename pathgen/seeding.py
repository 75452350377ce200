"""Random choices as hashes of what they are about, so that no record depends on another."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from random import Random
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Keys = NDArray[np.uint64]
Item = TypeVar("Item")
# Salts, which keep the choices that are made from one key independent.
ORDER, HEADING, WORDS, THINNING = 1, 2, 3, 4


def key_of(*parts: object) -> int:
    """64 bits that are the same in every process, unlike `hash`."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


def mix(keys: Keys, salt: ArrayLike) -> Keys:
    """New keys, independent of the old ones and of other salts (SplitMix64)."""
    salts = np.atleast_1d(salt).astype(np.uint64)
    z = keys + (salts + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return z


def below(keys: Keys, limit: ArrayLike) -> NDArray[np.intp]:
    """For each key, a uniform whole number from 0 to `limit` - 1."""
    return (keys >> np.uint64(2)).astype(np.intp) % np.asarray(limit)


def uniform(keys: Keys) -> NDArray[np.float64]:
    """For each key, a number from 0 to under 1."""
    return np.asarray((keys >> np.uint64(40)).view(np.int64) * 2.0**-24, np.float64)


def pair_keys(
    seed: int, scan: str, viewpoints: Sequence[str], starts: ArrayLike, goals: ArrayLike
) -> Keys:
    """A key for each (seed, scan, start, goal), whatever the order of the scan's viewpoints."""
    keys = mix(_name_keys(tuple(viewpoints)), np.uint64(key_of(int(seed), scan)))
    return mix(mix(keys[np.asarray(starts)], 0), keys[np.asarray(goals)])


@lru_cache(maxsize=100)  # A scan asks again for each block of starts, and for each single path.
def _name_keys(names: tuple[str, ...]) -> Keys:
    digests = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, dtype="<u8")


class SeededRandom:
    """Draws built on `random()` alone, the one method that Python keeps across versions."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed).random

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.random() * len(items))]

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self.random())
