"""Instructions as numbers, with their paths, and batches of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pathgen.agents.walking import Walks, World
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.errors import PathgenError, counted, warn
from pathgen.text.lexicon import SIDES
from pathgen.text.words import MASK, TOKEN, opposite, sides_in
from pathgen.trainers.shared.screening import Screening
from pathgen.world.data import Data
from pathgen.world.geometry import Bools, Ints, start_facing
from pathgen.world.scan import Scan

PAD, UNKNOWN, END = 0, 1, 2
MAX_TOKENS = 200
RAREST_WORD = 12
MAX_WORDS = 4096


class Example(NamedTuple):
    """One instruction. `path` holds nodes of the World, and `heading` is snapped radians."""

    instr_id: str
    words: list[str]
    path: list[int]
    heading: float

    @property
    def key(self) -> tuple[str, int]:
        """What it shares with a reworded copy of itself."""
        return self.instr_id, self.path[0]


class Corpus:
    """The examples of some datasets, in one World. `spans` says where each dataset's lie."""

    def __init__(
        self, sources: Sequence[Dataset], *, need_paths: bool, screening: Screening | None = None
    ) -> None:
        self.examples: list[Example] = []
        self.spans: list[range] = []
        self.rooms: list[str] = []
        self.data: list[Data] = []  # Of each scan.
        self._scans: dict[str, tuple[Scan, int]] = {}  # Each with its first node in the World.
        self._spelling: dict[str, str] = {}  # One copy of each word, of which there are millions.
        for source in sources:
            first = len(self.examples)
            for chunk in source.map_chunks(list):
                if need_paths:
                    by_scan(source, chunk)  # Refuses a path that is missing or jumps.
                headings = np.radians(start_facing([episode.heading for episode in chunk])).tolist()
                for episode, heading in zip(chunk, headings, strict=True):
                    if screening:
                        screening.add(source, episode)
                    self._add(source, episode, heading)
            self.spans.append(range(first, len(self.examples)))
            if not self.spans[-1]:
                raise PathgenError(f"{source.name} has no instructions. Run `pathgen describe`.")
        long = [example.instr_id for example in self.examples if len(example.words) > MAX_TOKENS]
        if long:
            cut = counted(len(long), "instruction")
            warn(f"Agents read {MAX_TOKENS} tokens, which cuts {cut}, such as {long[0]}.")
        self.world = World([scan for scan, _ in self._scans.values()])

    def _add(self, source: Dataset, episode: Episode, heading: float) -> None:
        scan = source.scan_of(episode)
        if scan.name not in self._scans:
            self._scans[scan.name] = scan, len(self.rooms)
            self.data.append(source.data_of(episode))
            self.rooms += scan.rooms or [""] * len(scan)
        scan, offset = self._scans[scan.name]
        path = [offset + node for node in source.nodes_of(episode, scan)]
        for name, text in zip(episode.instr_ids(), episode.instructions, strict=True):
            words = [self._spelling.setdefault(word, word.lower()) for word in TOKEN.findall(text)]
            self.examples.append(Example(name, words, path, heading))

    def vocabulary(self) -> list[str]:
        """The commoner words, each side with its opposite."""
        counts = Counter(word for example in self.examples for word in example.words)
        for word in [word for word in counts if word in SIDES]:
            counts[opposite(word)] = max(counts[opposite(word)], counts[word])
        del counts[MASK.lower()]
        words = [word for word, count in counts.most_common(MAX_WORDS) if count >= RAREST_WORD]
        return ["[pad]", MASK.lower(), "[end]", *words]


@dataclass
class Minibatch:
    """`starts` has each instruction's walk before its first step."""

    examples: list[Example]
    tokens: Ints
    starts: Walks

    @classmethod
    def of(
        cls, examples: list[Example], ids: dict[str, int], mirrored: Bools | None = None
    ) -> "Minibatch":
        mirrored = np.zeros(len(examples), bool) if mirrored is None else mirrored
        longest = max(len(example.words) for example in examples)
        tokens = np.full((len(examples), min(longest, MAX_TOKENS) + 1), PAD)
        for row, example in enumerate(examples):
            words = example.words[:MAX_TOKENS]
            if mirrored[row]:
                for at in sides_in(words):
                    words[at] = opposite(words[at])
            tokens[row, : len(words) + 1] = [*map(ids.get, words, repeat(UNKNOWN)), END]
        nodes, rows = np.array([example.path[:1] for example in examples]), np.arange(len(examples))
        headings = np.array([example.heading for example in examples])
        return cls(examples, tokens, Walks(nodes, np.ones_like(rows), rows, headings, mirrored))

    @property
    def paths(self) -> list[list[int]]:
        return [example.path for example in self.examples]

    @property
    def goals(self) -> Ints:
        return np.array([example.path[-1] for example in self.examples])
