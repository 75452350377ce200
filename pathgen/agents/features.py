"""Image features of each viewpoint's 36 views, read from disk as they are needed."""

import base64
from copy import copy
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.overwrites import protect
from pathgen.routes.views import VIEWS

CACHED_BYTES = 2**30
_TSV_COLUMNS = 6
# HAMT's and DUET's files may hold ImageNet's class scores after the features.
LOGITS = 1000
_USUAL_SIZES = (512, 640, 768, 1024, 1280, 2048)


class Features:
    """The standard TSV, or HDF5 with a dataset named SCAN_VIEWPOINT for each viewpoint.

    Of the values `stored` for a view, the first `size` are read.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        is_tsv = self.path.suffix.lower() == ".tsv"
        if not is_tsv and self.path.suffix.lower() not in (".h5", ".hdf5"):
            raise PathgenError(f"`features=` {path} must end in .tsv, .h5 or .hdf5. Unpack it.")
        try:
            protect(path)
            self._file = None if is_tsv else h5py.File(path, "r")
            self.places = self._index() if self._file is None else dict.fromkeys(self._file, 0)
        except OSError as error:
            raise PathgenError(f"Cannot read {path}: {error}. Check the file.") from None
        if not self.places:
            raise PathgenError(f"{path} holds no features. Check the file.")
        self.stored = 0
        first = self._read(next(iter(self.places)))
        self.size = self.stored = first.shape[1]
        self._cached = lru_cache(CACHED_BYTES // first.nbytes)(self._read)

    def views(self, key: str) -> NDArray[np.float32]:
        return self._cached(key)[:, : self.size]

    def first(self, size: int) -> "Features":
        """The same file, of which only so many values a view are read."""
        if not 0 < size <= self.stored:
            raise PathgenError(
                f"{self.path} has {self.stored} values a view. "
                f"Give `feature_size=` a number from 1 to {self.stored}."
            )
        narrow = copy(self)
        narrow.size = size
        return narrow

    def refuse_logits(self) -> None:
        if self.stored - LOGITS in _USUAL_SIZES:
            size = self.stored - LOGITS
            raise PathgenError(
                f"{self.path} has {self.stored} values a view, which looks like {size} features "
                f"and then {LOGITS} class scores. For the features alone, as in "
                f"HAMT and DUET, give `feature_size={size}`; for all, {self.stored}."
            )

    def _index(self) -> dict[str, int]:
        places, offset = {}, 0
        with open(self.path, "rb") as stream:
            for number, line in enumerate(stream, start=1):
                if len(fields := line.split(b"\t")) == _TSV_COLUMNS:
                    places[b"_".join(fields[:2]).decode("utf-8-sig", "replace")] = offset
                elif line.strip():
                    raise PathgenError(
                        f"{self.path}, line {number}: give six columns with tabs between: scanId, "
                        "viewpointId, image_w, image_h, vfov and features."
                    )
                offset += len(line)
        places.pop("scanId_viewpointId", None)
        return places

    def _read(self, key: str) -> NDArray[np.float32]:
        try:
            if self._file is None:
                with open(self.path, "rb") as stream:
                    stream.seek(self.places[key])
                    packed = base64.b64decode(stream.readline().split(b"\t")[-1])
                views = np.frombuffer(packed, "<f4").reshape(VIEWS, -1)
            else:
                views = np.asarray(self._file[key], np.float32)
            size = self.stored or views.shape[1]
            if size and views.shape == (VIEWS, size) and np.isfinite(views).all():
                return views
        except (ValueError, IndexError):
            pass
        raise PathgenError(
            f"{self.path}: {key} is not {VIEWS} rows of {self.stored or 'some'} finite numbers. "
            "Copy the file again."
        )
