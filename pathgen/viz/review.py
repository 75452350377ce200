"""What the viewer shows of a text for a person to decide on."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import msgspec

from pathgen.checking.proposals import Proposal
from pathgen.datasets.edits import Edit
from pathgen.text.links import suspects


class Finding(msgspec.Struct):
    """The words `old`, at `text[start:end]`, and the `new` ones that are proposed, if any.

    Its evidence speaks of the move from `path[step]`.
    """

    start: int
    end: int
    old: str
    new: str | None
    evidence: str
    step: int | None
    suspicion: float | None = None
    proved: bool = False


class Review(msgspec.Struct):
    """`suspicion` is 0 unless the text is flagged."""

    suspicion: float
    findings: list[Finding]


def needs_review(proposal: Proposal) -> bool:
    return proposal.is_flagged or bool(proposal.additions)


def review_of(proposal: Proposal, poses: Sequence[int]) -> Review | None:
    """`poses` has the index of each node of the path, in the route as it was logged."""
    if not needs_review(proposal):
        return None
    findings = sorted(_findings(proposal, poses), key=attrgetter("start", "end"))
    return Review(proposal.suspicion if proposal.is_flagged else 0, findings)


def _findings(proposal: Proposal, poses: Sequence[int]) -> Iterator[Finding]:
    def step_of(edit: Edit) -> int | None:
        return None if edit.step is None else min(bisect_left(poses, edit.step), len(poses) - 1)

    for edit in proposal.corrections:
        change = edit.start, edit.end, edit.old, edit.new
        yield Finding(*change, edit.evidence, step_of(edit), edit.suspicion, edit.proved)
    for word in suspects(proposal.words, proposal.suspicion):
        if not any(
            edit.start < word.end and word.start < edit.end for edit in proposal.corrections
        ):
            place = word.start, word.end, word.word
            yield Finding(*place, None, word.evidence, word.step, word.suspicion)
    # Turns that are added at one place are worded as a whole, so they are decided as one.
    for at, group in groupby(proposal.additions, attrgetter("start")):
        edits = list(group)
        new, evidence = [edit.new for edit in edits], [edit.evidence for edit in edits]
        yield Finding(at, at, "", "".join(new), ", and ".join(evidence), step_of(edits[0]))
