"""Tables that take long to derive from the data, kept in the user's cache between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import msgspec
import numpy as np
import platformdirs
from numpy.typing import NDArray

T = TypeVar("T")
_Array = tuple[str, tuple[int, ...], bytes]


@lru_cache(maxsize=16)
def digest_of(files: tuple[Path, ...]) -> str:
    digests = (file.name.encode() + hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def cached(make: Callable[[], T], schema: type[T], digests: Iterable[str]) -> T:
    """Return what `make` does. `digests` must cover all that it reads, its code included."""
    name = hashlib.sha256(" ".join(digests).encode()).hexdigest()
    file = platformdirs.user_cache_path("pathgen") / "derived" / f"{name}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        stored = memoryview(file.read_bytes())
        if stored[:4] == _check(stored[4:]):  # A damaged table could still decode.
            return msgspec.msgpack.decode(stored[4:], type=schema)
    made = make()
    with suppress(OSError):  # A cache that cannot be written only costs time.
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            packed, scratch = msgspec.msgpack.encode(made), Path(folder, name)
            scratch.write_bytes(_check(packed) + packed)
            os.replace(scratch, file)
    return made


def _check(content: bytes | memoryview) -> bytes:
    return crc32(content).to_bytes(4, "big")


def cached_arrays(make: Callable[[], Sequence[NDArray]], digests: Iterable[str]) -> list[NDArray]:
    """As `cached`, for arrays. They are read-only."""

    def packed() -> list[_Array]:
        return [(array.dtype.str, array.shape, array.tobytes()) for array in make()]

    found = cached(packed, list[_Array], digests)
    return [np.frombuffer(values, dtype).reshape(shape) for dtype, shape, values in found]
