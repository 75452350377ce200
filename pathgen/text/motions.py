"""A text that gives numbers, as the turns and moves that it orders."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from pathgen.text import lexicon
from pathgen.text.claims import StretchClaim, TurnClaim, claims_as_said
from pathgen.text.mentions import Clause, Mention, Text
from pathgen.text.plain import is_plain

# The degrees that a turn may have if it gives no number.
PLAIN, SLIGHT, SHARP, AROUND = (25, 150), (8, 65), (80, 175), (140, 220)
ANY_TURN = 8, 180


class Turn(NamedTuple):
    """A turn of `least` to `most` degrees. Its `side` is -1 for left, and 0 if it is not said."""

    side: int
    least: float
    most: float
    mentions: tuple[Mention, ...] = ()

    @property
    def is_exact(self) -> bool:
        return self.least == self.most

    @property
    def usual(self) -> float:
        return self.least if self.is_exact else 45.0 * round((self.least + self.most) / 90)


class Move(NamedTuple):
    """A move of so many `metres`, at `degrees` from where one faces, or else a `rise`.

    Its first mention is its length. It is `alone` if nothing else is said of its stretch.
    """

    metres: float
    mentions: tuple[Mention, ...]
    degrees: float = 0.0
    rise: float = 0.0
    alone: bool = False


Order = Turn | Move


class Orders(NamedTuple):
    """Each of the `readings` is all that a text orders. There are two if "go back 2 m" or "move 2 m
    to the left" may be done with a turn or without. It `is_exact` if it says nothing else."""

    readings: list[list[Order]]
    is_exact: bool


def orders_of(text: Text) -> Orders | None:
    """Return None unless the text gives a length for each stretch, and each side is clear."""
    claims = claims_as_said(text)
    lengths = [mention for stretch in claims.stretches for mention in stretch.distances]
    is_open = any(stretch.partial and not stretch.distances for stretch in claims.stretches)
    if not lengths or is_open or "veering" in text.words:  # One veers during a move.
        return None
    if _has_unclear_side(claims.turns, text):
        return None
    clauses = {mention: clause for clause in text.clauses for mention in clause.mentions}
    readings = []
    for keeps_facing in True, False:
        orders: list[Order] = []
        for claim, stretch in zip_longest([None, *claims.turns], claims.stretches):
            moves = [_move(one, stretch, clauses[one], text) for one in stretch.distances]
            if claim:
                orders += _turn_before(moves, claim, clauses[claim.mentions[0]], text, keeps_facing)
            for move in moves:
                orders += _going_back(move, orders, clauses[move.mentions[0]], text, keeps_facing)
        if orders not in readings:
            readings.append(orders)
    used = {mention for order in readings[0] for mention in order.mentions}
    return Orders(readings, is_plain(text, used))


def _has_unclear_side(turns: list[TurnClaim], text: Text) -> bool:
    """Whether a turn has both sides, or has none while a side that was not read may be its."""
    sides = [{mention.side for mention in turn.mentions} - {0} for turn in turns]
    used = {mention for turn in turns for mention in turn.mentions}
    has_spare_side = any(mention.side and mention not in used for mention in text.mentions)
    return any(
        len(of_turn) > 1 or (has_spare_side and not of_turn and not turn.find("around"))
        for turn, of_turn in zip(turns, sides, strict=True)
    )


def _turn_before(
    moves: list[Move], claim: TurnClaim, clause: Clause, text: Text, keeps_facing: bool
) -> Iterator[Turn]:
    """Yield the turn. If it only gives the side of a sidestep, put that in the first move."""
    said, mentions = text.words[clause.first : clause.end], tuple(claim.mentions)
    side = next((mention.side for mention in mentions if mention.side), 0)
    angle, around = claim.find("angle") or claim.find("clock"), claim.find("around")
    if angle:
        yield Turn(side, angle.amount, angle.amount, mentions)
    elif around:
        yield Turn(side, *((180, 180) if text.words[around.token] == "180" else AROUND), mentions)
    elif moves and moves[0].mentions[0] in clause.mentions and _is_sidestep(said, keeps_facing):
        moves[0] = moves[0]._replace(degrees=90 * side, mentions=moves[0].mentions + mentions)
    elif claim.slight:
        yield Turn(side, *SLIGHT, mentions)
    else:
        yield Turn(side, *(PLAIN if lexicon.SHARP.isdisjoint(said) else SHARP), mentions)


def _is_sidestep(said: list[str], keeps_facing: bool) -> bool:
    may_be = keeps_facing and not lexicon.MAY_BE_SIDEWAYS.isdisjoint(said)
    is_said = may_be or not lexicon.SIDEWAYS.isdisjoint(said)
    return is_said and not any(map(lexicon.PIVOTING.fullmatch, said))


def _move(length: Mention, stretch: StretchClaim, clause: Clause, text: Text) -> Move:
    before, after = text.words[clause.first : length.token], text.words[length.after : clause.end]
    others = tuple(one for one in clause.mentions if one.kind in ("stairs", "back") and one.judged)
    kinds = {mention.kind for mention in others}
    if "back" not in kinds and (way := _rising(before, after)):
        return Move(0.0, (length, *others), rise=way * length.amount)
    alone = len(stretch.distances) == 1 and not stretch.partial
    return Move(length.amount, (length, *others), 180 * ("back" in kinds), alone=alone)


def _rising(before: list[str], after: list[str]) -> int:
    """Return 1 for "rise 2 m" and "fly 2 m up", -1 for sinking, and 0 for "2 m up the hall"."""
    if any(map(lexicon.STAIRS.fullmatch, before + after)):
        return 0
    named = [word for word in before if word not in {"by", "for", "another", *lexicon.HEDGES}]
    if after and after[0] in lexicon.RISING:
        return lexicon.RISING[after[0]] if len(after) == 1 else 0
    return lexicon.RISING.get(named[-1], 0) if named else 0


def _going_back(
    move: Move, done: list[Order], clause: Clause, text: Text, keeps_facing: bool
) -> list[Order]:
    """ "Go back 2 m" is to back up or to turn round, unless one has just turned round."""
    length = move.mentions[0]
    near = text.words[max(clause.first, length.token - 3) : min(length.after + 1, clause.end)]
    last = done[-1] if done else None
    has_turned = isinstance(last, Turn) and last.least <= 180 <= last.most
    is_backing = move.degrees and (move.degrees != 180 or not {"up", "out"}.isdisjoint(near))
    if "back" not in near or is_backing:
        return [move]
    move = move._replace(degrees=0)
    if has_turned and keeps_facing:
        return [move]
    if keeps_facing or has_turned:
        return [move._replace(degrees=180)]
    return [Turn(0, 180, 180), move]
