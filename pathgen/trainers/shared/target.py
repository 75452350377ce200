"""A target of `pathgen export`: how its records are written, and what to do with the file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.records import write_encoded
from pathgen.datasets.tokens import WordPieces, word_pieces
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_json_lines, is_stream
from pathgen.registry import SAME, TARGETS, check_choice
from pathgen.text.words import MASK
from pathgen.trainers.shared.held_out import HeldOut
from pathgen.world.data import Data

IDS_PER_PATH = 100
FEW_TOKENS = 3


@dataclass
class Job:
    """One export. `notes` counts what the user should be told at its end."""

    out: StrPath
    vocab: StrPath | None
    scene: str | None = None
    allow_held_out: bool = False
    scans: set[str] = field(default_factory=set)
    notes: Counter[str] = field(default_factory=Counter)
    # For a format that holds its own word list.
    word_ids: dict[str, int] = field(default_factory=dict)
    _held_out: dict[Data, HeldOut] = field(default_factory=dict)

    def held_out(self, data: Data) -> HeldOut:
        return self._held_out.setdefault(data, HeldOut(data))

    @cached_property
    def pieces(self) -> WordPieces:
        return word_pieces(self.vocab)

    def ids_of(self, text: str, source: Dataset, episode: Episode) -> list[int]:
        """BERT's ids of one of the episode's texts, between CLS and SEP."""
        ids = self.pieces(text)
        refuse_unknown(ids.count(self.pieces.id_of["[UNK]"]), len(ids) - 2, source, episode)
        return ids


def refuse_unknown(unknown: int, tokens: int, source: Dataset, episode: Episode) -> None:
    """A text of a few words may be all unknown by chance."""
    if unknown > max(tokens / 2, FEW_TOKENS):
        raise source.error(
            episode,
            f"{unknown:,} of an instruction's {tokens:,} tokens are unknown words ([UNK]) to this "
            "trainer. If it is not English, give `vocab=` a vocabulary of its language, or write "
            "the words alone with `to=r2r`.",
        )


Records = Iterator[dict[str, Any]]
Writer = Callable[[Job, Dataset, list[Episode]], Records]


def write_records(job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
    """As an array or as JSON Lines, by the ending of the export's name."""
    write_encoded(stream, chunks, is_json_lines(job.out))


@dataclass(frozen=True)
class SideFile:
    """A further output, made from the same episodes. `path` names it after the main file.

    One that is `optional` is left out when the main file goes to a stream.
    """

    path: Callable[[StrPath], Path]
    records: Writer
    write: Callable[[Job, BinaryIO, Iterable[bytes]], None] = write_records
    optional: bool = False


class Target:
    """A subclass sets the recipe, and overrides whatever differs from R2R's format.

    One with no limits and no checks goes in trainers/formats/. The others are each a `Trainer`.

    Attributes:
        file: The default name, with {} for the source's.
        goes: Where the file goes. It may hold {file}, {episodes}, {instructions} and {records},
            {stem} for a folder of its own, and {side} for the name of the first side file.
        then: What to run, with the same fields.
        recipe: The steps that an export prints, with those fields and {flag} for `then`.
        evaluation: The steps that evaluate an ablation suite. They may hold its {folder}, its
            {files}, and their splits' names for a shell ({each}) or for Python ({list}).
        results: The files that those steps write. None if they hold no trajectories.
        side_files: What is written beside the file.
        needs_text: An episode with no instructions is refused.
        needs_path: An episode whose graph is missing, or whose path is only a start, is refused.
        takes_positions: A trajectory is written, though it has no path on a graph.
        keeps_routes: Its records can be read back as episodes.
        encodes_text: It writes token ids, so the source's own, which may not match, are dropped.
        writes_integer_ids: A path_id that is no whole number is refused.
        naming_keys: REVERIE and RxR repeat a path_id, and name instructions by another key. These
            are the ones that this format keeps, so that their episodes need no new ids.
        names_meshes: Its records hold the path of a mesh, which `scene=` sets.
        mask_token: What stands for a hidden word, such that its tokenizer reads as one.
    """

    file: str
    goes: str
    then: str
    recipe: tuple[str, ...] = ("{flag}",)
    evaluation: tuple[str, ...] = (
        "run your agent on each file, and save its trajectories as results_{each}.json",
    )
    results: str | None = "results_{each}.json"
    side_files: tuple[SideFile, ...] = ()
    needs_text = True
    needs_path = False
    takes_positions = False
    keeps_routes = True
    encodes_text = False
    writes_integer_ids = False
    naming_keys: tuple[str, ...] = ()
    names_meshes = False
    mask_token = MASK

    @property
    def name(self) -> str:
        """The target's name, which is its module's file name."""
        return type(self).__module__.rpartition(".")[2].replace("_", "-")

    @property
    def sample_file(self) -> str:
        """The default name under `pathgen sample --to`."""
        return self.file

    @property
    def suite_file(self) -> str:
        """The name of each file in an ablation suite."""
        return self.file

    def recipe_for(self, name: str, counts: Mapping[str, object]) -> tuple[str, str, list[str]]:
        """`goes`, `then` and `recipe` for a file of that name. The docs hold the same text."""
        side = self.side_files[0].path(name).name if self.side_files else ""
        fields = {
            "file": name,
            "stem": "pathgen_" + name.partition(".")[0].removeprefix("pathgen_"),
            "side": side,
            **counts,
        }
        flag = self.then.format(**fields)
        steps = [step.format(flag=flag, **fields) for step in self.recipe]
        return self.goes.format(**fields), flag, steps

    def check_options(self, job: Job) -> None:
        """Refuse before anything is written."""

    def further_steps(self, job: Job) -> list[str]:
        """What the recipe needs besides, for what this export turned out to hold."""
        return []

    def warn_of_evaluation(self, job: Job) -> None:
        """For a file that gets no recipe, say which checkpoints cannot read it."""

    def with_whole_masks(self, text: str) -> str:
        return text.replace(MASK, self.mask_token)

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        """The records of one chunk of `source`."""
        return (episode.to_record() for episode in episodes)

    def write(self, job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        """Lay out the file. Each chunk holds encoded records, one a line."""
        write_encoded(stream, chunks, is_json_lines(self.file if is_stream(job.out) else job.out))

    def prepare_ablation(self, original: Dataset, ablated: Dataset) -> Dataset:
        """`ablated`, with whatever this format needs that only the original words can tell."""
        return ablated


def target_named(name: str) -> Target:
    if name == SAME:
        raise PathgenError("`to=same` needs a file whose shape it keeps. Name a format.")
    check_choice("to", name, TARGETS)
    return TARGETS[name]


def instruction_number(source: Dataset, episode: Episode, index: int) -> int:
    """An integer id for formats that need one an instruction."""
    if index >= IDS_PER_PATH:
        raise source.error(episode, f"it has over {IDS_PER_PATH} instructions. Split it in two.")
    return int(episode.path_id) * IDS_PER_PATH + index
