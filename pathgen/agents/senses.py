"""What an agent is told about a way out: its geometry, rooms, captions and image features."""

import base64
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from zlib import crc32

import h5py
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from torch import nn

from pathgen.agents.examples import Corpus
from pathgen.agents.walking import World
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.overwrites import protect
from pathgen.routes.views import VIEWS, nearest_view
from pathgen.world.geometry import NO_BEARING_METRES, Bools, Floats, Ints
from pathgen.world.labels.captions import SECTORS

CACHED_FEATURE_BYTES = 2**30
_TSV_COLUMNS = 6
# HAMT's and DUET's files may hold ImageNet's class scores after the features.
LOGITS = 1000
_USUAL_SIZES = (512, 640, 768, 1024, 1280, 2048)

CAPTION_WORDS, CAPTION_AXES = 1000, 96
_WORD = re.compile(r"[a-z]{3,}")
# A caption has a line for each of three tilts. The ceiling says little.
_CEILING = re.compile(r"^top:.*|^\w+:", re.MULTILINE)

HARMONICS = np.arange(1, 5, dtype=np.float32)[:, None]
HEADING_VALUES = 1 + 2 * len(HARMONICS)
GEOMETRY_VALUES = HEADING_VALUES + 5
CAPTION_COLUMNS = slice(GEOMETRY_VALUES, GEOMETRY_VALUES + 2 * CAPTION_AXES)
# Views are scaled to this length, whichever network made them.
VIEW_LENGTH = 3


class Features:
    """Image features of each viewpoint's 36 views, read from disk as they are needed.

    The file is the standard TSV, or HDF5 with a dataset named SCAN_VIEWPOINT for each viewpoint.
    Of the values `stored` for a view, the first `size` are for use.
    """

    def __init__(self, path: StrPath, size: int | None = None) -> None:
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
        self.stored = first.shape[1]
        self.size = self.stored if size is None else size
        if not 0 < self.size <= self.stored:
            raise PathgenError(f"Give `feature_size=` 1 to the {self.stored} that {path} has.")
        self.views = lru_cache(CACHED_FEATURE_BYTES // first.nbytes)(self._read)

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


class CaptionReader(nn.Module):
    """Turns captions into counts of words, reduced by a PCA.

    It is fitted on the training scans and stored with the agent, with words as their hashes.
    """

    words: torch.Tensor
    axes: torch.Tensor
    mean: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("words", torch.full((CAPTION_WORDS,), -1))
        self.register_buffer("axes", torch.zeros(CAPTION_WORDS, CAPTION_AXES))
        self.register_buffer("mean", torch.zeros(CAPTION_AXES))

    def fit(self, corpus: Corpus) -> None:
        views = list(_caption_words(corpus))
        common = [word for word, _ in Counter(chain(*views)).most_common(CAPTION_WORDS)]
        self.words[: len(common)] = torch.tensor(common)
        counts = self._counts(views)
        mean = np.asarray(counts.mean(axis=0))[0]
        spread = (counts.T @ counts).toarray() / len(views) - np.outer(mean, mean)
        sizes, axes = np.linalg.eigh(spread)  # The smallest first.
        sizes, axes = sizes[::-1][:CAPTION_AXES], axes[:, ::-1][:, :CAPTION_AXES]
        # Halfway to equal variances, or "room" and "wall" would drown the furniture.
        axes = axes * (sizes.clip(1e-6) * sizes[0].clip(1e-6)) ** -0.25 / 2
        self.axes[:], self.mean[:] = torch.tensor(axes), torch.tensor(mean @ axes)

    def read(self, corpus: Corpus) -> NDArray[np.float32]:
        """Nodes x sectors x CAPTION_AXES."""
        axes, mean = self.axes.cpu().numpy(), self.mean.cpu().numpy()
        values = self._counts(list(_caption_words(corpus))) @ axes - mean
        return values.astype(np.float32).reshape(-1, SECTORS, CAPTION_AXES)

    def _counts(self, views: list[list[int]]) -> csr_matrix:
        column = {word: at for at, word in enumerate(self.words.tolist())}
        rows = [[column[word] for word in view if word in column] for view in views]
        columns, starts = list(chain(*rows)), np.cumsum([0, *map(len, rows)])
        return csr_matrix((np.ones(len(columns)), columns, starts), (len(rows), CAPTION_WORDS))


def _caption_words(corpus: Corpus) -> Iterator[list[int]]:
    """The words of each sector of each node."""
    for scan, data in zip(corpus.world.scans, corpus.data, strict=True):
        captions = data.captions.get(scan.name, {})
        for viewpoint in scan.viewpoints:
            if viewpoint not in captions:
                raise PathgenError(
                    f"`senses=captions`: {data.folder} has none for viewpoint {viewpoint} of scan "
                    f"{scan.name}. For Matterport's, run `pathgen data download`."
                )
            for caption in captions[viewpoint]:
                words = _WORD.findall(_CEILING.sub("", caption.lower()))
                yield [crc32(word.encode()) for word in words]


def size_of(kinds: Sequence[str], feature_size: int, captions: bool = False) -> int:
    """Return how many values `Senses.of` gives for a move."""
    # Whether the room changes, and the kind at each end, with a column for any other kind.
    room_values = 1 + 2 * (len(kinds) + 1) if kinds else 0
    return GEOMETRY_VALUES + room_values + 2 * CAPTION_AXES * captions + feature_size


class Senses:
    """`kinds` are the rooms that the agent knows, `rooms` has each node's, and `captions` the
    values of each node's sectors. A `blind` agent is told only which way each way out leads.
    """

    def __init__(
        self,
        world: World,
        kinds: Sequence[str] = (),
        rooms: Sequence[str] = (),
        features: Features | None = None,
        feature_size: int = 0,
        blind: bool = False,
        captions: NDArray[np.float32] | None = None,
    ) -> None:
        self.world, self._features, self._blind = world, features, blind
        self._feature_size = feature_size
        self._size = size_of(kinds, feature_size, captions is not None)
        if captions is not None:  # Each sector, beside the mean of its panorama.
            around = np.broadcast_to(captions.mean(axis=1, keepdims=True), captions.shape)
            captions = np.concatenate([captions, around], axis=2)
        self.captions = captions
        self._xyz = np.ascontiguousarray(world.positions.T)
        # Each node's column, with one more for any other room.
        column = {kind: at for at, kind in enumerate(kinds, start=1)}
        self._kinds, self._rooms = len(kinds), np.array([column.get(room, 0) for room in rooms])
        if features:
            scans = (world.scans[at].name for at in world.scan_at)
            self._keys = [f"{a}_{b}" for a, b in zip(scans, world.viewpoints, strict=True)]
            missing = [key for key in self._keys if key not in features.places]
            if missing:
                raise PathgenError(
                    f"{features.path} lacks {missing[0]}. Give features of these scans."
                )

    def of(self, here: Ints, there: Ints, facing: Floats, mirrored: Bools) -> NDArray[np.float32]:
        """A row for each move. Staying `here` is how stopping, and starting, look."""
        dx, dy, rise = (self._xyz.take(there, 1) - self._xyz.take(here, 1)).astype(np.float32)
        across, moves = np.sqrt(dx * dx + dy * dy), here != there
        bearing = np.where(across < NO_BEARING_METRES, facing, np.arctan2(dx, dy))
        angles = HARMONICS * np.where(mirrored, facing - bearing, bearing - facing).astype("f4")
        values = np.zeros((len(here), self._size), np.float32)
        values[:, :HEADING_VALUES] = np.vstack([~moves, np.sin(angles), np.cos(angles) * moves]).T
        if self._blind:
            return values
        elevation, length = np.arctan2(rise, across), np.sqrt(across * across + rise * rise)
        climb = np.tanh(3 * rise)
        shape = 3 * np.sin(elevation), climb, abs(climb), length.clip(max=10) / 3, np.log1p(length)
        values[:, HEADING_VALUES:GEOMETRY_VALUES] = np.transpose(shape)
        if self._kinds:
            rows, old, new = np.arange(len(here)), self._rooms[here], self._rooms[there]
            values[:, GEOMETRY_VALUES] = old != new
            values[rows, GEOMETRY_VALUES + 1 + old] = 1
            values[rows, GEOMETRY_VALUES + 2 + self._kinds + new] = 1
        if self.captions is not None:
            sector = np.rint(bearing * SECTORS / (2 * np.pi)).astype(int) % SECTORS
            values[:, CAPTION_COLUMNS] = self.captions[here, sector]
        if self._features:
            views = nearest_view(np.degrees(bearing), np.degrees(elevation))
            size = self._feature_size
            panoramas = (self._features.views(self._keys[node])[:, :size] for node in here)
            images = np.stack(
                [
                    panorama[view] if move else panorama.mean(axis=0)
                    for panorama, view, move in zip(panoramas, views, moves, strict=True)
                ]
            )
            lengths = np.linalg.norm(images, axis=1, keepdims=True).clip(1e-6)
            values[:, -size:] = VIEW_LENGTH * images / lengths
        return values
