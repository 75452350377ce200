"""Correcting wrong words on proof or on a person's word, and adding left-out turns."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import BinaryIO

import msgspec

from pathgen.checking.decisions import Decisions
from pathgen.checking.proposals import Proposal, with_proposals
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import Edit, edited, keeping, with_edits
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.runner import Run
from pathgen.datasets.shapes.vln_ce import MOST_UNMATCHED_SHARE
from pathgen.datasets.write import Progress, write, write_in_shape
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath, check_writable, edits_path, is_stream, together, writing
from pathgen.world.geometry import ActionSize

SHOWN = 5


class Repair(msgspec.Struct):
    """Counts of what was changed, the files that were written, and the first few changed texts."""

    instructions: int = 0
    instructions_changed: int = 0
    words_changed: int = 0
    turns_added: int = 0
    proposed: int = 0
    dropped: int = 0
    left_flagged: int = 0
    unchecked: int = 0
    actions: ActionSize | None = None
    out: str = ""
    edits: str | None = None
    examples: list[dict[str, str]] = []


def repair(
    source: Source,
    out: StrPath,
    *,
    densify: bool = False,
    decisions: StrPath | None = None,
    accept_above: float | None = None,
    vocab: StrPath | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Repair:
    """Write a dataset again in its file's shape, with the words corrected that are proved wrong.

    A word is proved wrong if doing what the text says misses the route, and changing that word
    alone makes it fit. Any other correction is only proposed. Each edit goes into OUT.edits.jsonl
    with its evidence, and with whether it was `applied`. Token ids are made anew.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        out: The file to write.
        densify: Also add the turns that a text leaves out, where another way was open and the place
            in the text is clear. Every original word stays.
        decisions: A file that the viewer saved. The edits that it accepts are made, and no others,
            and the texts that it drops are left out.
        accept_above: Also make the proposed edits that have this suspicion or more, from 0 to 1,
            unless they were rejected. Some of them will make a true text false.
        vocab: The BERT vocab.txt that made the source's token ids, if it is not
            bert-base-uncased's.
        jobs: Worker processes; -1 is one a core.
        progress: Called with the number of instructions in each episode that is done.

    Returns:
        A report with these attributes.
            instructions, instructions_changed: How many there are, and how many were changed.
            words_changed, turns_added: The numbers of edits of each kind that were made.
            proposed: The number of edits that were not made, and that nobody has decided on.
            dropped: How many instructions were left out, as `decisions` said.
            left_flagged: How many flagged instructions were written unchanged.
            unchecked: How many were copied unread, since their paths are on no graph.
            actions: For a file of actions, the `turn` and the `stride` with which it was read.
            out, edits: The two files. There is no file of edits beside a stream.
            examples: The `instr_id`, `old` and `new` text of the first few that were changed.

    Examples:
        >>> swapped = pathgen.ablate(pathgen.sample("demo", 20, style="natural"), "swap")
        >>> pathgen.repair(swapped, "checked.json").words_changed
        0
        >>> pathgen.repair(swapped, "repaired.json", accept_above=0.9).words_changed > 20
        True
    """
    if accept_above is not None and not 0 <= accept_above <= 1:
        raise PathgenError(f"`accept_above=` is {accept_above}. Give a suspicion from 0 to 1.")
    dataset = read(source)
    check_writable(out)
    decided = Decisions(decisions, dataset)
    options = {
        "source": dataset.name,
        "densify": densify,
        "decisions": decisions and str(decisions),
        "accept_above": accept_above,
    }
    run = Run("repair", options, dataset.data, dataset.provenance, jobs)
    report = Repair(out=str(out), edits=None if is_stream(out) else str(edits_path(out)))
    report.actions = dataset.action_size

    def is_made_unasked(edit: Edit) -> bool:
        if decisions is None and (edit.proved or not edit.old):
            return True
        return accept_above is not None and bool(edit.old) and (edit.suspicion or 0) >= accept_above

    def chosen(instr_id: str, text: str, proposal: Proposal) -> list[Edit]:
        offered = proposal.corrections + proposal.additions
        made = decided.accepted(instr_id, text, offered)
        if instr_id in decided.dropped:
            return []
        undecided = [edit for edit in offered if not decided.covers(instr_id, edit)]
        made += filter(is_made_unasked, undecided)
        waiting = [edit for edit in undecided if edit not in made]
        report.left_flagged += proposal.is_flagged and not made
        _record(instr_id, text, made, waiting, report, log)
        return made

    def repaired(episodes: Iterator[Episode]) -> Iterator[Episode]:
        foreign = 0
        for episode, proposals in with_proposals(dataset, episodes, densify, run.map):
            ids = episode.instr_ids()
            edits = list(map(chosen, ids, episode.instructions, proposals))
            stays = [instr_id not in decided.dropped for instr_id in ids]
            foreign += sum(proposal.apart == "not_english" for proposal in proposals)
            report.instructions += len(ids)
            report.dropped += stays.count(False)
            report.unchecked += len(ids) if episode.path == NO_PATH else 0
            if any(stays) or not ids:
                yield keeping(with_edits(episode, edits) if any(edits) else episode, stays)
            if progress:
                progress(len(ids))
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


def _record(
    instr_id: str,
    text: str,
    made: list[Edit],
    waiting: list[Edit],
    report: Repair,
    log: BinaryIO | None,
) -> None:
    """Count the edits of one instruction, and write them to the log."""
    report.instructions_changed += bool(made)
    report.words_changed += sum(bool(edit.old) for edit in made)
    report.turns_added += sum(not edit.old for edit in made)
    report.proposed += len(waiting)
    if made and len(report.examples) < SHOWN:
        report.examples.append({"instr_id": instr_id, "old": text, "new": edited(text, made)})
    if log and (edits := sorted(made + waiting, key=lambda edit: edit.start)):
        keys = ({"applied": edit in made} | msgspec.to_builtins(edit) for edit in edits)
        log.write(encode({"instr_id": instr_id} | of_edit for of_edit in keys))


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
