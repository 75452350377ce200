"""What a captioner saw in each direction, as frozen features: counts of words, reduced by a PCA."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from zlib import crc32

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from torch import nn

from pathgen.agents.examples import Corpus
from pathgen.errors import PathgenError
from pathgen.labels.captions import SECTORS

WORDS, AXES = 1000, 96
_WORD = re.compile(r"[a-z]{3,}")
# A caption has a line for each of three tilts. The ceiling says little.
_CEILING = re.compile(r"^top:.*|^\w+:", re.MULTILINE)


class CaptionReader(nn.Module):
    """Fitted on the training scans, and stored with the agent. It keeps words as their hashes."""

    words: torch.Tensor
    axes: torch.Tensor
    mean: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("words", torch.full((WORDS,), -1))
        self.register_buffer("axes", torch.zeros(WORDS, AXES))
        self.register_buffer("mean", torch.zeros(AXES))

    def fit(self, corpus: Corpus) -> None:
        views = list(_views(corpus))
        common = [word for word, _ in Counter(chain(*views)).most_common(WORDS)]
        self.words[: len(common)] = torch.tensor(common)
        counts = self._counts(views)
        mean = np.asarray(counts.mean(axis=0))[0]
        spread = (counts.T @ counts).toarray() / len(views) - np.outer(mean, mean)
        sizes, axes = (own[..., : -AXES - 1 : -1] for own in np.linalg.eigh(spread))
        # Halfway to equal variances, or "room" and "wall" would drown the furniture.
        axes = axes * (sizes.clip(1e-6) * sizes[0].clip(1e-6)) ** -0.25 / 2
        self.axes[:], self.mean[:] = torch.tensor(axes), torch.tensor(mean @ axes)

    def read(self, corpus: Corpus) -> NDArray[np.float32]:
        """Nodes x sectors x AXES."""
        axes, mean = self.axes.cpu().numpy(), self.mean.cpu().numpy()
        values = self._counts(list(_views(corpus))) @ axes - mean
        return values.astype(np.float32).reshape(-1, SECTORS, AXES)

    def _counts(self, views: list[list[int]]) -> csr_matrix:
        column = {word: at for at, word in enumerate(self.words.tolist())}
        rows = [[column[word] for word in view if word in column] for view in views]
        columns, starts = list(chain(*rows)), np.cumsum([0, *map(len, rows)])
        return csr_matrix((np.ones(len(columns)), columns, starts), (len(rows), WORDS))


def _views(corpus: Corpus) -> Iterator[list[int]]:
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
