"""What a target of `pathgen export` is: a writer of records, a recipe and a trainer's limits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple
from urllib.parse import quote

from pathgen.datasets.clips import Clip, clips_of, has_camera
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FALSE_TEXT, Episode
from pathgen.datasets.records import write_encoded
from pathgen.datasets.tokens import WordPieces, word_pieces
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_gzip, is_json_lines, is_stream
from pathgen.registry import SAME, TARGETS, check_choice
from pathgen.routes.walks import Walks
from pathgen.text.words import MASK
from pathgen.trainers.shared.pictures import Pictures
from pathgen.trainers.shared.screening import Screening
from pathgen.world.geometry import ActionSize

if TYPE_CHECKING:
    from pathgen.trainers.shared.check import Checker, Kind

IDS_PER_PATH = 100
FEW_TOKENS = 3  # So few may all be unknown by chance.
R2R_KEYS = ("path_id", "scan", "path", "heading", "instructions")


@dataclass
class Job:
    """One export. `notes` counts what the user should be told at its end."""

    target: Target
    out: StrPath
    vocab: StrPath | None
    scene: str | None
    screening: Screening
    actions: ActionSize = field(default_factory=ActionSize)
    # Why nobody must train on the file, if that is so. It is known once all is written.
    evaluation_only: str | None = None
    scans: set[str] = field(default_factory=set)
    notes: Counter[str] = field(default_factory=Counter)
    # For a format that holds its word list.
    word_ids: dict[str, int] = field(default_factory=dict)
    pictures: Pictures = field(default_factory=Pictures)

    @cached_property
    def pieces(self) -> WordPieces:
        return word_pieces(self.vocab)

    def false_mark(self, source: Dataset, episode: Episode) -> dict[str, Any]:
        """Return the key that marks the episode's text as false, with why; or nothing."""
        if not self.screening.is_false(source, episode):
            return {}
        # Earlier releases marked swapped text only in its .meta.json.
        return {FALSE_TEXT: episode.extra.get(FALSE_TEXT) or episode.extra.get("kind", "swap")}

    def marks(self, source: Dataset, episode: Episode) -> dict[str, Any]:
        """Return the keys that keep it out of training, for a format that drops the others."""
        is_marked = episode.extra.get("split") == "val_seen"
        return self.false_mark(source, episode) | ({"split": "val_seen"} if is_marked else {})

    def clips(self, source: Dataset, episodes: list[Episode]) -> Iterator[tuple[Episode, Clip]]:
        """Yield each episode with its actions and frames. Count those that have none."""
        clips = clips_of(source, episodes, self.actions, self.target.finds_frames)
        for episode, clip in zip(episodes, clips, strict=True):
            if isinstance(clip, str):
                self.notes[clip] += 1
            else:
                yield episode, clip

    def video(self, source: Dataset, episode: Episode) -> str:
        """Return the folder of an episode's frames. Its house is named, as it may be held out."""
        house = re.sub(r"[^\w-]", "_", self.screening.held_out(source.data).house_of(episode))
        number = episode.path_id
        name = f"{number:06d}" if isinstance(number, int) else "id_" + quote(number, safe="")
        return "images/" + f"{house}_pathgen_{name}".lstrip("_")

    def bert_ids(self, text: str, source: Dataset, episode: Episode) -> list[int]:
        """Return BERT's ids of one of the episode's texts, between CLS and SEP."""
        ids = self.pieces(text)
        refuse_unknown(ids.count(self.pieces.id_of["[UNK]"]), len(ids) - 2, source, episode)
        return ids


Records = Iterator[dict[str, Any]]
Writer = Callable[[Job, Dataset, list[Episode]], Records]
# Each chunk holds encoded records, one a line.
Layout = Callable[[Job, BinaryIO, Iterable[bytes]], None]
TokenCounter = Callable[[str, StrPath | None], int]


def r2r_records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    """Yield R2R's records, with BERT's ids under the target's `token_key` if it has one.

    The ids are unpadded, or padding would be read as text.
    """
    for episode in episodes:
        record = episode.to_record()
        if key := job.target.token_key:
            record[key] = [job.bert_ids(text, source, episode) for text in episode.instructions]
        yield record


def array_or_lines(job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
    """Write an array or JSON Lines, as the file's ending says. A stream gets the target's usual."""
    name = job.target.records_file or (job.target.file if is_stream(job.out) else job.out)
    write_encoded(stream, chunks, is_json_lines(name))


class SideFile(NamedTuple):
    """A second output, made from the same episodes. `path` names it after the first.

    One that is `optional` is left out when the first goes to a stream.
    """

    path: Callable[[StrPath], Path]
    records: Writer
    layout: Layout = array_or_lines
    optional: bool = False


@dataclass(frozen=True, kw_only=True)
class Target:
    """A format that `export` writes. Give only what differs from R2R's.

    One with no limits and no checks goes in trainers/formats/. The others are each a `Trainer`.

    Attributes:
        name: That of its module, with - for _.
        file: The default name of an export, with {} for the source's.
        sample_file_name: That under `pathgen sample --to`, if it differs.
        split_file_name: The name by which the trainer loads a split to evaluate, if it differs.
        name_holds: A word without which its loader misreads a file. The recipe adds it.
        any_ending: It may be written as JSON or JSON Lines, gzipped or not, and not only as `file`.
        records_file: If it is a folder, which `file` then names, the file in it for the records.
        other_files: Returns the folder's other small files, by name.
        frames: Whether the folder holds a camera's frames: "never", "if any" or "needed".
        finds_frames: The frames beside a bare annotations.json count as its camera.
        with_camera: The target that stands in for it when a source has a camera.

        goes: Where the file goes. It may hold {file}, {episodes}, {instructions} and {records},
            {stem} to name a folder after it, {side} for the name of the side file, and {folder} for
            the whole path of an export that is one.
        flag: What to run the trainer with, with the same fields.
        then: The steps that an export prints, with those fields and {flag}.
        advice: Returns further steps, for what an export turned out to hold.
        recipe_trains: Those steps train a model, so held-out or false data never gets them.
        evaluation: The steps that evaluate some files. They may hold their {folder}, the {files},
            and their splits' names for a shell ({each}) or for Python ({list}).
        results: The files that those steps write.
        evaluate_with: For a target that only trains, the one to evaluate with in its place.

        records: Yields the records of one chunk of episodes.
        layout: Writes the records into the file.
        side_file: What is written beside the file.
        token_key: The key of BERT's ids in a record. The source's token ids are then dropped.
        mask_token: What stands for a hidden word, such that its tokenizer reads one token.
        prepare_ablation: Given a dataset and an ablation of it, returns the ablation with what
            only the original words can tell.
        needs_text: An episode with no instructions is refused.
        needs_path: An episode whose graph is missing, or whose path is only a start, is refused.
        takes_positions: A trajectory is written, though it has no path on a graph.
        keeps_routes: Its records can be read back as episodes.
        writes_integer_ids: A path_id that is no whole number is refused.
        naming_keys: REVERIE and RxR repeat a path_id, and name instructions by another key. These
            are the ones that this format keeps, so that their episodes need no new ids.
        names_meshes: Its records hold the path of a mesh, which `scene=` sets.
        has_actions: Its records hold actions of `turn=` and `stride=`.
        check_actions: Refuses a size of action that its trainer would misread.
    """

    name: str
    file: str
    sample_file_name: str | None = None
    split_file_name: str | None = None
    name_holds: str | None = None
    any_ending: bool = True
    records_file: str | None = None
    other_files: Callable[[Job], dict[str, bytes]] = lambda job: {}
    frames: Literal["never", "if any", "needed"] = "never"
    finds_frames: bool = False
    with_camera: Target | None = None

    goes: str
    flag: str
    then: tuple[str, ...] = ("{flag}",)
    advice: Callable[[Job], list[str]] = lambda job: []
    recipe_trains: bool = True
    evaluation: tuple[str, ...] = (
        "run your agent on each file, and save its trajectories as results_{each}.json",
    )
    results: str = "results_{each}.json"
    evaluate_with: str | None = None

    records: Writer = r2r_records
    layout: Layout = array_or_lines
    side_file: SideFile | None = None
    token_key: str | None = None
    mask_token: str = MASK
    prepare_ablation: Callable[[Dataset, Dataset], Dataset] = lambda original, ablated: ablated
    needs_text: bool = True
    needs_path: bool = False
    takes_positions: bool = False
    keeps_routes: bool = True
    writes_integer_ids: bool = False
    naming_keys: tuple[str, ...] = ()
    names_meshes: bool = False
    has_actions: bool = False
    check_actions: Callable[[ActionSize], None] = lambda size: None

    @property
    def sample_file(self) -> str:
        return self.sample_file_name or self.file

    @property
    def suite_file(self) -> str:
        return self.split_file_name or self.file

    @property
    def trains_only(self) -> bool:
        return self.evaluate_with is not None

    def loads_ending(self, path: StrPath) -> bool:
        same_packing = is_gzip(path) == is_gzip(self.file)
        return same_packing and is_json_lines(path) == is_json_lines(self.file)


@dataclass(frozen=True, kw_only=True)
class Trainer(Target):
    """A target that one trainer loads, and so has limits. docs/trainers.md gives their sources.

    For examples, see hamt.py (only data), duet_pretrain.py (records), r2r.py (counting tokens and
    steps), envdrop.py (checks) and vln_ce.py (a layout and a side file).

    Attributes:
        tokens: The most tokens that it keeps of a text, with the markers round it.
        steps: The most steps that it takes, with the stop.
        count_tokens: Returns the length of a text, given the vocabulary's file or None.
        count_steps: Returns the steps that its teacher takes on each walk.
        teacher: Whether it is taught the "path" or the "shortest" way. A ranker has no teacher.
        stops_at_goal: Its teacher stops on first reaching the goal, though the path goes on.
        keys: What each record must have, besides `token_key`.
        single: A record has one instruction, and so one list of ids.
        padded: Each list of ids must be padded to `tokens`.
        words_remedy: It looks whole words up in R2R's train_vocab.txt, and this is the remedy for
            those that are not there.
        needs_integer_ids: It crashes on a path_id that is a string.
        if_key_missing: The kind that `check` reports of a record that lacks a key.
        if_under_three: The kind that it reports of a record with under three instructions.
        check: Adds the trainer's checks, in a loop over `checker.records()`.
    """

    any_ending: bool = False
    tokens: int
    steps: int
    count_tokens: TokenCounter = lambda text, vocab: len(word_pieces(vocab)(text))
    count_steps: Callable[[Walks], list[int]] = lambda walks: (walks.steps + 1).tolist()
    teacher: Literal["path", "shortest"] | None = "path"
    stops_at_goal: bool = False
    keys: tuple[str, ...] = R2R_KEYS
    single: bool = False
    padded: bool = False
    words_remedy: str | None = None
    needs_integer_ids: bool = False
    if_key_missing: Kind = "crash"
    if_under_three: Kind | None = None
    check: Callable[[Checker], None] | None = None


def target_named(name: str, sources: Sequence[Dataset] = ()) -> Target:
    """Return the target, in the form that it takes for these sources."""
    if name == SAME:
        raise PathgenError("`to=same` needs a file whose shape it keeps. Name a format.")
    check_choice("to", name, TARGETS)
    target = TARGETS[name]
    return target.with_camera if target.with_camera and any(map(has_camera, sources)) else target


def instruction_number(source: Dataset, episode: Episode, index: int) -> int:
    """Return an integer id, for formats that need one an instruction."""
    if index >= IDS_PER_PATH:
        raise source.error(episode, f"it has over {IDS_PER_PATH} instructions. Split it in two.")
    return int(episode.path_id) * IDS_PER_PATH + index


def refuse_unknown(unknown: int, tokens: int, source: Dataset, episode: Episode) -> None:
    """Raise if most of a text's tokens are unknown."""
    if unknown > max(tokens / 2, FEW_TOKENS):
        raise source.error(
            episode,
            f"{unknown:,} of an instruction's {tokens:,} tokens are unknown words ([UNK]) to this "
            "trainer. If it is not English, give `vocab=` a vocabulary of its language, or write "
            "the words alone with `to=r2r`.",
        )
