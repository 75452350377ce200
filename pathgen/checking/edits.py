"""Changes to a text, and the corrections of its wrong words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from pathgen.routes.walks import Walks
from pathgen.text.align import Estimate, estimate
from pathgen.text.links import THRESHOLD, Word
from pathgen.text.words import opposite

MOST_CORRECTIONS = 4
# A word is corrected unasked from this suspicion on, in a text that is flagged.
CLEAR_SUSPICION = 0.35
# Another word is its rival if it has this share of its odds, and is cleared by the same correction.
RIVAL_ODDS = 0.6
FITS_WELL = 0.05


class Edit(msgspec.Struct):
    """Put `new` for `old`, which is `text[start:end]`. Unless `clear`, it awaits a decision."""

    start: int
    end: int
    old: str
    new: str
    kind: str
    evidence: str
    suspicion: float | None = None
    clear: bool = True


class Instruction(NamedTuple):
    """A text, and its route as a batch of one walk."""

    text: str
    walk: Walks


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one place keep their order."""
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end))[::-1]:
        text = text[: edit.start] + edit.new + text[edit.end :]
    return text


def estimates(instructions: Iterable[Instruction], with_spans: bool = False) -> list[Estimate]:
    return estimate(((own.walk, [[own.text]]) for own in instructions), with_spans)


def corrections(instructions: Sequence[Instruction]) -> list[list[Edit]]:
    """Correct each text's most suspect word and judge it again, since that may clear the others."""
    first = estimates(instructions)
    found: list[dict[int, Edit]] = [{} for _ in instructions]
    latest, last = dict(enumerate(first)), dict(enumerate(first))
    for _ in range(MOST_CORRECTIONS):
        chosen = {}
        for at, guess in latest.items():
            if (word := _worst(guess)) is not None and word not in found[at]:
                chosen[at], now, was = word, guess.words[word], first[at].words[word]
                change = was.start, was.end, was.word, now.correction or ""
                found[at][word] = Edit(*change, now.kind, now.evidence, now.suspicion)
        texts = (
            instructions[at]._replace(text=edited(instructions[at].text, found[at].values()))
            for at in chosen
        )
        again = dict(zip(chosen, estimates(texts), strict=True))
        for at, word in chosen.items():
            if not _is_clear(word, latest[at].words, again[at].words):
                found[at][word].clear = False
                del again[at]
        latest = again
        last |= again
    for at, edits in enumerate(found):
        # A number may have been bent to fit another mistake, unless the whole text now fits.
        for edit in edits.values() if last[at].suspicion >= THRESHOLD else ():
            edit.clear &= edit.kind in ("side", "stairs")
    greedy = [sorted(edits.values(), key=lambda edit: edit.start) for edits in found]
    return _or_mirrored(instructions, first, greedy, last)


def _or_mirrored(
    instructions: Sequence[Instruction],
    first: list[Estimate],
    found: list[list[Edit]],
    last: dict[int, Estimate],
) -> list[list[Edit]]:
    """Where every side is wrong, no one correction helps much. So all are tried at once."""
    mirrored = {}
    for at, guess in enumerate(first):
        sides = [word for word in guess.words if word.kind == "side" and word.judged]
        is_mended = last[at].suspicion < THRESHOLD and all(own.kind == "side" for own in found[at])
        if len(sides) > 1 and guess.suspicion >= THRESHOLD and not is_mended:
            evidence = "the text fits its route only with every side swapped"
            mirrored[at] = [
                Edit(
                    own.start,
                    own.end,
                    own.word,
                    opposite(own.word),
                    "side",
                    evidence,
                    guess.suspicion,
                )
                for own in sides
            ]
    texts = (
        instructions[at]._replace(text=edited(instructions[at].text, mirrored[at]))
        for at in mirrored
    )
    for at, guess in zip(mirrored, estimates(texts), strict=True):
        is_simpler = len(found[at]) > 1 or last[at].suspicion >= THRESHOLD
        if guess.suspicion < FITS_WELL and is_simpler:
            found[at] = mirrored[at]
    return found


def _worst(guess: Estimate) -> int | None:
    """Return the index of the word to correct next, if the text is flagged and it can be."""
    judged = [at for at, word in enumerate(guess.words) if word.judged]
    if guess.suspicion < THRESHOLD or not judged:
        return None
    suspects = [at for at in judged if guess.words[at].suspicion >= THRESHOLD] or [
        max(judged, key=lambda at: guess.words[at].suspicion)
    ]
    fixable = [at for at in suspects if guess.words[at].correction]
    return max(fixable, key=lambda at: guess.words[at].suspicion, default=None)


def _is_clear(word: int, before: list[Word], after: list[Word]) -> bool:
    def odds(of: Word) -> float:
        return of.suspicion / (1.000001 - of.suspicion)

    if len(before) != len(after) or before[word].suspicion < CLEAR_SUSPICION:
        return False
    return after[word].suspicion < THRESHOLD and not any(
        at != word and odds(old) > RIVAL_ODDS * odds(before[word]) and new.suspicion < 0.1
        for at, (old, new) in enumerate(zip(before, after, strict=True))
    )
