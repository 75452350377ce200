"""Tables that take long to derive from the data, kept in the user's cache between runs."""

import hashlib
import os
import shutil
import tempfile
import time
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

DAY_SECONDS = 86_400
# A table is kept so long after its last use. A younger scratch file may be another run's.
TABLE_DAYS, SCRATCH_DAYS = 30, 1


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
            with suppress(OSError):
                os.utime(file)
            return msgspec.msgpack.decode(stored[4:], type=schema)
    made = make()
    with suppress(OSError):  # A cache that cannot be written only costs time.
        file.parent.mkdir(parents=True, exist_ok=True)
        _remove_unused(file.parent)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            packed, scratch = msgspec.msgpack.encode(made), Path(folder, name)
            scratch.write_bytes(_check(packed) + packed)
            os.replace(scratch, file)
    return made


@lru_cache(maxsize=1)  # Once a run is enough.
def _remove_unused(folder: Path) -> None:
    """Remove old tables, and the scratch files of runs that were killed."""
    for pattern, days in ("*.msgpack", TABLE_DAYS), ("tmp*", SCRATCH_DAYS):
        for path in folder.glob(pattern):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - days * DAY_SECONDS:
                    remove = shutil.rmtree if path.is_dir() else os.remove
                    remove(path)


def _check(content: bytes | memoryview) -> bytes:
    return crc32(content).to_bytes(4, "big")


def cached_arrays(make: Callable[[], Sequence[NDArray]], digests: Iterable[str]) -> list[NDArray]:
    """As `cached`, for arrays. They are read-only."""

    def packed() -> list[_Array]:
        return [(array.dtype.str, array.shape, array.tobytes()) for array in make()]

    found = cached(packed, list[_Array], digests)
    return [np.frombuffer(values, dtype).reshape(shape) for dtype, shape, values in found]
