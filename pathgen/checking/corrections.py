"""Corrections for flagged texts: the one that is proved, or else the likeliest, as proposals."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from pathgen.datasets.edits import Edit, edited
from pathgen.routes.routes import Routes
from pathgen.text.align import Estimate, estimate
from pathgen.text.links import THRESHOLD, Word, suspects
from pathgen.text.words import opposite

MOST_CORRECTIONS = 4
# A text with all of its sides swapped is taken only if its suspicion is under this.
MIRRORED_SUSPICION = 0.05


class Instruction(NamedTuple):
    """A text, and its route as a batch of one."""

    text: str
    route: Routes

    def with_edits(self, edits: Iterable[Edit]) -> "Instruction":
        return Instruction(edited(self.text, edits), self.route)


def estimates(instructions: Iterable[Instruction], with_spans: bool = False) -> list[Estimate]:
    return estimate(((route, [[text]]) for text, route in instructions), with_spans)


@dataclass
class _Draft:
    """A text that is being corrected, as it was judged at `first` and is `now`, after its `edits`.
    Those are kept by their word's index."""

    instruction: Instruction
    first: Estimate
    now: Estimate
    edits: dict[int, Edit] = field(default_factory=dict)

    def edit(self, at: int, judged: Word) -> Edit:
        """Return the correction of a word as it was last `judged`, at its first place."""
        given, step = self.first.words[at], int(self.instruction.route.arrives[judged.step])
        change = given.start, given.end, given.word, judged.correction or ""
        reason = judged.kind, judged.evidence, judged.suspicion
        return Edit(*change, *reason, proved=at == self.first.proved, step=step)


def corrections(flagged: Iterable[tuple[Instruction, Estimate]]) -> list[list[Edit]]:
    """Return the edits for each flagged text, in the order of its words."""
    drafts = [_Draft(instruction, guess, guess) for instruction, guess in flagged]
    for draft in drafts:
        if (at := draft.first.proved) is not None:
            draft.edits[at] = draft.edit(at, draft.first.words[at])
    going_on = unproved = [draft for draft in drafts if not draft.edits]
    for _ in range(MOST_CORRECTIONS):
        going_on = _correct_one_more_word(going_on)
    _try_mirroring(unproved)
    for draft in unproved:
        if draft.now.is_suspect:  # They would only put one false text for another.
            draft.edits.clear()
    return [[edit for _, edit in sorted(draft.edits.items())] for draft in drafts]


def _correct_one_more_word(drafts: list[_Draft]) -> list[_Draft]:
    """Correct each text's most suspect word and judge it again, since that may clear the others.

    Return the drafts in which it cleared that word.
    """
    tried = []
    for draft in drafts:
        at = _most_suspect(draft.now)
        if at is not None and at not in draft.edits:
            draft.edits[at] = draft.edit(at, draft.now.words[at])
            tried.append((draft, at))
    judged = estimates(draft.instruction.with_edits(draft.edits.values()) for draft, _ in tried)
    going_on = []
    for (draft, at), after in zip(tried, judged, strict=True):
        if len(after.words) == len(draft.now.words) and after.words[at].suspicion < THRESHOLD:
            draft.now = after
            going_on.append(draft)
    return going_on


def _most_suspect(guess: Estimate) -> int | None:
    """Return the index of the word to correct next, if the text is flagged and it can be."""
    fixable = [word for word in suspects(guess.words, guess.suspicion) if word.correction]
    return guess.words.index(max(fixable, key=lambda word: word.suspicion)) if fixable else None


def _try_mirroring(drafts: list[_Draft]) -> None:
    """Where every side is wrong, no one correction helps much. So all are swapped at once."""
    tried = []
    for draft in drafts:
        if not draft.now.is_suspect and len(draft.edits) == 1:
            continue  # Mirroring would explain the text no more simply.
        if len(edits := _every_side_swapped(draft)) > 1:
            tried.append((draft, edits))
    judged = estimates(draft.instruction.with_edits(edits.values()) for draft, edits in tried)
    for (draft, edits), guess in zip(tried, judged, strict=True):
        if guess.suspicion < min(MIRRORED_SUSPICION, draft.now.suspicion):
            draft.edits, draft.now = edits, guess


def _every_side_swapped(draft: _Draft) -> dict[int, Edit]:
    edits = {}
    for at, word in enumerate(draft.first.words):
        if word.kind == "side" and word.judged:
            evidence = f"{word.evidence}, and the text fits only with every side swapped"
            change = {"correction": opposite(word.word), "suspicion": draft.first.suspicion}
            edits[at] = draft.edit(at, replace(word, evidence=evidence, **change))
    return edits
