"""Correcting wrong words, and adding left-out turns, in anybody's instructions."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import BinaryIO

import msgspec

from pathgen.checking.audit import judge_groups
from pathgen.checking.corrections import Instruction, corrections
from pathgen.checking.decisions import Decisions
from pathgen.checking.densify import additions
from pathgen.datasets.dataset import Dataset, in_chunks
from pathgen.datasets.edits import Edit, edited, with_edits
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.runner import Run
from pathgen.datasets.shapes.vln_ce import MOST_UNMATCHED_SHARE
from pathgen.datasets.worded import AsWorded
from pathgen.datasets.write import Progress, write, write_in_shape
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath, check_writable, is_stream, together, writing

SHOWN = 5
Key = tuple[int, int]  # An episode's place in its chunk, and an instruction's in its episode.


class Proposal(msgspec.Struct):
    """What could be done to one instruction."""

    is_flagged: bool = False
    is_foreign: bool = False
    corrections: list[Edit] = []
    additions: list[Edit] = []


class Repair(msgspec.Struct):
    """Counts of what was changed, the files that were written, and the first few changed texts."""

    instructions: int = 0
    instructions_changed: int = 0
    words_changed: int = 0
    turns_added: int = 0
    left_flagged: int = 0
    unchecked: int = 0
    out: str = ""
    edits: str | None = None
    examples: list[dict[str, str]] = []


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
    """Write a dataset again in its file's shape, with the words corrected that are clearly wrong.

    Nothing else changes, but that token ids are made anew. Each edit goes into OUT.edits.jsonl with
    its evidence. Text that its style proves true is left as it is.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        out: The file to write.
        densify: Also add the turns that a text leaves out, where another way was open and the place
            in the text is clear. Every original word stays.
        decisions: Follow the decisions in a file that the viewer saved. The edits that it rejects
            are not made, and those that it accepts are, even if they are not clear.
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
    decided, as_worded = Decisions(decisions, dataset), AsWorded(dataset)
    options = {
        "source": dataset.name,
        "densify": densify,
        "decisions": decisions and str(decisions),
    }
    run = Run("repair", options, dataset.data, dataset.provenance, jobs)
    report = Repair(out=str(out), edits=None if is_stream(out) else f"{out}.edits.jsonl")

    def repaired(episodes: Iterator[Episode]) -> Iterator[Episode]:
        waiting: deque[list[Episode]] = deque()  # The chunks that workers have.
        foreign = 0

        def routes() -> Iterator[list[ScanGroup]]:
            for chunk in in_chunks(episodes):
                waiting.append(chunk)
                yield groups_to_repair(dataset, chunk)

        for proposed in run.map(partial(proposals, densify=densify), routes()):
            chunk = waiting.popleft()
            foreign += sum(proposal.is_foreign for proposal in proposed.values())
            for place, episode in enumerate(chunk):
                edits = []
                for number, instr_id in enumerate(episode.instr_ids()):
                    text, proposal = episode.instructions[number], proposed.get((place, number))
                    # The audit doubts a few texts that their style proves true.
                    if not proposal or (proposal.is_flagged and as_worded(episode).align(text)):
                        proposal = Proposal()
                    edits.append(_chosen(instr_id, proposal, decided))
                    _record(instr_id, text, proposal, edits[-1], report, log)
                report.unchecked += len(edits) if episode.path == NO_PATH else 0
                yield with_edits(episode, edits) if any(edits) else episode
            if progress:
                progress(sum(len(episode.instructions) for episode in chunk))
        _refuse_unreadable(dataset, report, foreign)
        decided.check_all_used()

    result = dataset.mapped(repaired, dataset.name, run.meta)
    with together(), writing(report.edits) if report.edits else nullcontext() as log:
        if dataset.reader:
            write_in_shape(result, out, vocab)
        else:
            # A merge is read twice as it is written, and its edits must be counted once.
            write(list(result) if dataset.provenance.parts else result, out)
    return report


def _chosen(instr_id: str, proposal: Proposal, decided: Decisions) -> list[Edit]:
    made = [edit for edit in proposal.corrections if decided.makes(instr_id, edit)]
    # The turns were placed in the text as its clear corrections leave it.
    return made + proposal.additions if made == _clear(proposal.corrections) else made


def _clear(edits: list[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.clear]


def _record(
    instr_id: str,
    text: str,
    proposal: Proposal,
    edits: list[Edit],
    report: Repair,
    log: BinaryIO | None,
) -> None:
    """Count the edits that were made to one instruction, and write them to the log."""
    corrected = sum(edit in proposal.corrections for edit in edits)
    report.instructions += 1
    report.instructions_changed += bool(edits)
    report.words_changed += corrected
    report.turns_added += len(edits) - corrected
    report.left_flagged += proposal.is_flagged and not corrected
    if edits and len(report.examples) < SHOWN:
        report.examples.append({"instr_id": instr_id, "old": text, "new": edited(text, edits)})
    if edits and log:
        log.write(encode({"instr_id": instr_id} | msgspec.to_builtins(edit) for edit in edits))


def _refuse_unreadable(source: Dataset, report: Repair, foreign: int) -> None:
    if not report.instructions:
        raise PathgenError(f"{source.name} has no instructions. `pathgen describe` adds some.")
    if report.unchecked > MOST_UNMATCHED_SHARE * report.instructions:
        raise PathgenError(
            f"The paths of {counted(report.unchecked, 'instruction')} of {source.name} are on no "
            "graph here. Give `scans=` the graphs that they were made on."
        )
    if foreign == report.instructions:
        raise PathgenError(f"{source.name} is not in English, the one language that is read.")


def groups_to_repair(source: Dataset, chunk: list[Episode]) -> list[ScanGroup]:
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


def proposals(groups: list[ScanGroup], densify: bool = False) -> dict[Key, Proposal]:
    """Return what could be done to each instruction of a chunk."""
    found: dict[Key, Proposal] = {}
    flagged, sparse = [], []
    for one in judge_groups(groups):
        is_flagged = one.guess.is_judged and one.guess.is_suspect
        is_sparse = densify and any(turn.step for turn in one.guess.unsaid)
        proposal = Proposal(is_flagged, is_foreign=one.guess.apart == "not_english")
        found[one.place, one.number] = proposal
        if is_flagged or is_sparse:
            instruction = Instruction(one.text, one.routes.take([one.route]))
            if is_flagged:
                flagged.append((proposal, instruction, one.guess))
            if is_sparse:
                sparse.append((proposal, instruction))

    corrected = corrections([(instruction, guess) for _, instruction, guess in flagged])
    for (proposal, _, _), edits in zip(flagged, corrected, strict=True):
        proposal.corrections = edits
    added = additions([text.with_edits(_clear(proposal.corrections)) for proposal, text in sparse])
    for (proposal, _), edits in zip(sparse, added, strict=True):
        proposal.additions = [_moved_back(edit, _clear(proposal.corrections)) for edit in edits]
    return found


def _moved_back(insertion: Edit, made: list[Edit]) -> Edit:
    """Return an insertion at its place in the text as it was before those edits were `made`."""
    at = insertion.start
    for edit in made:
        if edit.start < at:
            at -= len(edit.new) - len(edit.old)
    return msgspec.structs.replace(insertion, start=at, end=at)
