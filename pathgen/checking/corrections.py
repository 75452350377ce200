"""Correcting the wrong words of flagged texts. Each correction is tried, and audited again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pathgen.datasets.edits import Edit, edited
from pathgen.routes.routes import Routes
from pathgen.text.align import Estimate, estimate
from pathgen.text.links import THRESHOLD, Word, suspects
from pathgen.text.words import opposite

MOST_CORRECTIONS = 4
# A word is corrected unasked from this suspicion on, in a text that is flagged.
CLEAR_SUSPICION = 0.35
# Another word is its rival if it has this share of its odds, and the same correction brings it
# under CLEARED_SUSPICION.
RIVAL_ODDS, CLEARED_SUSPICION = 0.6, 0.1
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
    """A text that is being corrected, as it was judged at `first` and is `now`, after those of its
    `edits` that are clear. Those are kept by their word's index."""

    instruction: Instruction
    first: Estimate
    now: Estimate
    edits: dict[int, Edit] = field(default_factory=dict)


def corrections(flagged: Iterable[tuple[Instruction, Estimate]]) -> list[list[Edit]]:
    """Return the edits for each flagged text, in the order of its words."""
    drafts = [_Draft(instruction, guess, guess) for instruction, guess in flagged]
    going_on = drafts
    for _ in range(MOST_CORRECTIONS):
        going_on = _correct_one_more_word(going_on)
    for draft in drafts:
        # A number may have been bent to fit another mistake, unless the whole text now fits.
        if draft.now.is_suspect:
            for edit in draft.edits.values():
                edit.clear &= edit.kind in ("side", "stairs")
    _try_mirroring(drafts)
    return [[edit for _, edit in sorted(draft.edits.items())] for draft in drafts]


def _correct_one_more_word(drafts: list[_Draft]) -> list[_Draft]:
    """Correct each text's most suspect word and judge it again, since that may clear the others.

    Return the drafts whose correction was clear.
    """
    tried = []
    for draft in drafts:
        at = _most_suspect(draft.now)
        if at is not None and at not in draft.edits:
            given, word = draft.first.words[at], draft.now.words[at]
            change = given.start, given.end, given.word, word.correction or ""
            draft.edits[at] = Edit(*change, word.kind, word.evidence, word.suspicion)
            tried.append((draft, at))
    judged = estimates(draft.instruction.with_edits(draft.edits.values()) for draft, _ in tried)
    going_on = []
    for (draft, at), after in zip(tried, judged, strict=True):
        if _is_clear(at, draft.now.words, after.words):
            draft.now = after
            going_on.append(draft)
        else:
            draft.edits[at].clear = False
    return going_on


def _most_suspect(guess: Estimate) -> int | None:
    """Return the index of the word to correct next, if the text is flagged and it can be."""
    fixable = [word for word in suspects(guess.words, guess.suspicion) if word.correction]
    return guess.words.index(max(fixable, key=lambda word: word.suspicion)) if fixable else None


def _is_clear(at: int, before: list[Word], after: list[Word]) -> bool:
    """Whether correcting that word cleared it, and cleared no rival that may have been at fault."""

    def odds(word: Word) -> float:
        return word.suspicion / (1.000001 - word.suspicion)

    if len(before) != len(after) or before[at].suspicion < CLEAR_SUSPICION:
        return False
    has_rival = any(
        odds(old) > RIVAL_ODDS * odds(before[at]) and new.suspicion < CLEARED_SUSPICION
        for old, new in zip(before, after, strict=True)
        if old is not before[at]
    )
    return after[at].suspicion < THRESHOLD and not has_rival


def _try_mirroring(drafts: list[_Draft]) -> None:
    """Where every side is wrong, no one correction helps much. So all are swapped at once."""
    tried = []
    for draft in drafts:
        is_mended = not draft.now.is_suspect
        kinds = [edit.kind for edit in draft.edits.values()]
        if is_mended and (len(kinds) <= 1 or set(kinds) == {"side"}):
            continue  # Mirroring would explain the text no more simply.
        if len(edits := _every_side_swapped(draft.first)) > 1:
            tried.append((draft, edits))
    judged = estimates(draft.instruction.with_edits(edits.values()) for draft, edits in tried)
    for (draft, edits), guess in zip(tried, judged, strict=True):
        if guess.suspicion < MIRRORED_SUSPICION:
            draft.edits = edits


def _every_side_swapped(guess: Estimate) -> dict[int, Edit]:
    reason = "side", "the text fits its route only with every side swapped", guess.suspicion
    return {
        at: Edit(word.start, word.end, word.word, opposite(word.word), *reason)
        for at, word in enumerate(guess.words)
        if word.kind == "side" and word.judged
    }
