"""Correcting wrong words, and adding left-out turns, in anybody's instructions."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from pathgen import parallel
from pathgen.checking.audit import as_the_writers_faced
from pathgen.checking.decisions import Decisions
from pathgen.checking.densify import additions
from pathgen.checking.edits import Edit, Instruction, corrections, edited
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.episode_file import MOST_UNMATCHED_SHARE
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.rewrite import write_in_own_shape
from pathgen.datasets.worded import AsWorded
from pathgen.datasets.write import Progress, write
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath, check_writable, is_stream, together, writing
from pathgen.text.align import estimate
from pathgen.text.links import THRESHOLD

SHOWN = 5
Key = tuple[int, int]


class Proposal(msgspec.Struct):
    is_flagged: bool = False
    is_foreign: bool = False
    corrections: list[Edit] = []
    additions: list[Edit] = []


class Repair(msgspec.Struct):
    """Counts of what was changed, the files that were written, and the first few changed texts."""

    instructions: int
    instructions_changed: int
    words_changed: int
    turns_added: int
    left_flagged: int
    unchecked: int
    out: str
    edits: str | None
    examples: list[dict[str, str]]


def repair(
    source: Source,
    out: StrPath,
    *,
    densify: bool = False,
    decisions: StrPath | None = None,
    vocab: StrPath | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Repair:
    """Write a dataset again in its own shape, with the words corrected that are clearly wrong.

    Nothing else changes, but that token ids are made anew. Each edit goes into OUT.edits.jsonl with
    its evidence. Text that its style proves true is left as it is.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        out: The file to write.
        densify: Also add the turns that a text leaves out, where another way was open and the place
            in the text is clear. Every original word stays.
        decisions: A file that the viewer saved. The edits that it rejects are not made, and those
            that it accepts are, even if they are not clear.
        vocab: The BERT vocab.txt that made the source's token ids, if it is not
            bert-base-uncased's.
        jobs: Worker processes; -1 is one a core.
        progress: Called with the number of instructions in each chunk that is done.

    Returns:
        A report with these attributes.
            instructions, instructions_changed: How many there are, and how many were changed.
            words_changed, turns_added: The numbers of edits of each kind.
            left_flagged: How many flagged instructions got no correction.
            unchecked: How many were copied unread, since their paths are on no graph.
            out, edits: The two files. There is no file of edits beside a stream.
            examples: The `instr_id`, `old` and `new` text of the first few that were changed.

    Examples:
        >>> swapped = pathgen.ablate(pathgen.sample("demo", 20, instructions=1), "swap")
        >>> pathgen.repair(swapped, "repaired.json").words_changed > 20
        True
    """
    dataset = read(source)
    check_writable(out)
    decided = Decisions(decisions, dataset)
    edits_file = None if is_stream(out) else Path(f"{out}.edits.jsonl")
    options = {
        "source": dataset.name,
        "densify": densify,
        "decisions": decisions and str(decisions),
    }
    meta = dataset.provenance.to_meta() | {"command": "repair", "options": options}
    run = _Run(densify, decided, jobs, progress)
    repaired = dataset.text_for_text(run.episodes, dataset.name, meta)
    with together(), writing(edits_file) if edits_file else nullcontext() as run.log:
        if repaired.stored:
            write_in_own_shape(repaired, out, vocab, None)
        else:
            # A merge is read twice as it is written, and its edits must be counted once.
            write(list(repaired) if dataset.provenance.parts else repaired, out)
    counts = {key: run.counts[key] for key in Repair.__struct_fields__[:6]}
    edits = str(edits_file) if edits_file else None
    return Repair(**counts, out=str(out), edits=edits, examples=run.examples)


class _Run:
    """One pass over a dataset, which counts its edits and writes them to `log`."""

    def __init__(
        self, densify: bool, decisions: Decisions, jobs: int, progress: Progress | None
    ) -> None:
        self._densify, self._decisions, self._jobs = densify, decisions, jobs
        self._progress = progress
        self.log: BinaryIO | None = None
        self.counts: Counter[str] = Counter()
        self.examples: list[dict[str, str]] = []

    def episodes(self, source: Dataset) -> Iterator[Episode]:
        waiting: deque[list[Episode]] = deque()

        def tasks() -> Iterator[parallel.Task[dict[Key, Proposal]]]:
            for chunk in source.map_chunks(list):
                waiting.append(chunk)
                yield partial(_one, routes_of(source, chunk), self._densify)

        as_worded = AsWorded(source)
        for proposed in parallel.run(tasks(), self._jobs):
            chunk = waiting.popleft()
            for place, episode in enumerate(chunk):
                texts = list(self._texts(episode, place, proposed, as_worded))
                yield episode if texts == episode.instructions else episode.edited(texts)
            if self._progress:
                self._progress(sum(len(episode.instructions) for episode in chunk))
        if not self.counts["instructions"]:
            raise PathgenError(f"{source.name} has no instructions. `pathgen describe` adds some.")
        if self.counts["unchecked"] > MOST_UNMATCHED_SHARE * self.counts["instructions"]:
            raise PathgenError(
                f"The paths of {counted(self.counts['unchecked'], 'instruction')} of {source.name} "
                "are on no graph here. Give `scans=` the graphs that they were made on."
            )
        if self.counts["foreign"] == self.counts["instructions"]:
            raise PathgenError(f"{source.name} is not in English, the one language that is read.")
        self._decisions.check_all_used()

    def _texts(
        self, episode: Episode, place: int, proposed: dict[Key, Proposal], as_worded: AsWorded
    ) -> Iterator[str]:
        each = zip(episode.instr_ids(), episode.instructions, strict=True)
        for index, (instr_id, text) in enumerate(each):
            proposal = proposed.get((place, index), Proposal())
            if proposal.is_flagged and is_proved(as_worded, episode, text):
                proposal = Proposal()
            made = [own for own in proposal.corrections if self._decisions.makes(instr_id, own)]
            # The turns were placed in the text as its clear corrections leave it.
            as_planned = made == [own for own in proposal.corrections if own.clear]
            added = proposal.additions if as_planned else []
            self.counts.update(
                instructions=1,
                instructions_changed=int(bool(made or added)),
                words_changed=len(made),
                turns_added=len(added),
                left_flagged=int(proposal.is_flagged and not made),
                unchecked=int(episode.path == NO_PATH),
                foreign=int(proposal.is_foreign),
            )
            new = edited(text, made + added)
            if new != text and len(self.examples) < SHOWN:
                self.examples.append({"instr_id": instr_id, "old": text, "new": new})
            if self.log:
                records = (
                    {"instr_id": instr_id} | msgspec.to_builtins(own) for own in made + added
                )
                self.log.write(encode(records))
            yield new


def routes_of(source: Dataset, chunk: list[Episode]) -> list[ScanGroup]:
    """Group the episodes, but for those of VLN-CE whose paths are on no graph."""
    places = []
    for place, episode in enumerate(chunk):
        if episode.path == NO_PATH and "reference_path" in episode.extra:
            continue
        if episode.path == NO_PATH or math.isnan(episode.heading):
            raise source.error(episode, "it needs a `scan`, a `path` and a `heading`. Add them.")
        places.append(place)
    groups = by_scan(source, [chunk[place] for place in places], trajectories=True)
    for group in groups:
        group.places = [places[at] for at in group.places]
    return groups


def is_proved(as_worded: AsWorded, episode: Episode, text: str) -> bool:
    """The audit doubts a few texts that their own style proves true."""
    return bool(as_worded(episode).align(text))


def _one(groups: list[ScanGroup], densify: bool) -> Iterator[dict[Key, Proposal]]:
    yield proposals(groups, densify)


def proposals(groups: list[ScanGroup], densify: bool = False) -> dict[Key, Proposal]:
    """Return one for each instruction, by its episode's place and its own index."""
    walks = list(map(as_the_writers_faced, groups))
    texts = ([episode.instructions for episode in group.episodes] for group in groups)
    guesses = iter(estimate(zip(walks, texts, strict=True)))
    found, flagged, sparse = {}, {}, {}
    for group, of_group in zip(groups, walks, strict=True):
        for at, (place, episode) in enumerate(zip(group.places, group.episodes, strict=True)):
            for index, (text, guess) in enumerate(zip(episode.instructions, guesses, strict=False)):
                key, is_judged = (place, index), any(word.judged for word in guess.words)
                is_flagged = is_judged and guess.suspicion >= THRESHOLD
                found[key] = Proposal(is_flagged, guess.apart == "not_english")
                if is_flagged:
                    flagged[key] = Instruction(text, of_group.take([at]))
                if densify and any(turn.step for turn in guess.unsaid):
                    sparse[key] = Instruction(text, of_group.take([at]))
    for key, edits in zip(flagged, corrections(list(flagged.values())), strict=True):
        found[key].corrections = edits
        if key in sparse:
            clear = (edit for edit in edits if edit.clear)
            sparse[key] = sparse[key]._replace(text=edited(sparse[key].text, clear))
    for key, edits in zip(sparse, additions(list(sparse.values())), strict=True):
        for edit in edits:  # Back to its place in the text as it was given.
            for correction in found[key].corrections:
                if correction.clear and correction.start < edit.start:
                    edit.start = edit.end = edit.start - len(correction.new) + len(correction.old)
        found[key].additions = edits
    return found
