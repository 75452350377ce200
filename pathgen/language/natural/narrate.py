"""From a walk to claims: its landmarks, and the turns that must or might be said among them."""

from collections.abc import Sequence

from pathgen.language.natural.claims import CLIMBS, HERE, ON_STAIRS, TURN, Claim, Claims
from pathgen.language.natural.facts import Step, Surveyor
from pathgen.language.natural.landmarks import PASSAGES, Landmarks
from pathgen.language.natural.phrasebook import WAY_DEGREES, Phrasebook
from pathgen.language.natural.speak import Random
from pathgen.language.natural.truth import Reader
from pathgen.language.route import Turn
from pathgen.world.interior import STAIRS

SLIGHT_DEGREES = 50
# The chance that a turn is made "at" a place, and that it shares a clause with a move.
TURNS_AT = {"top": 0.5, "bottom": 0.5, "landing": 0.4, "end": 0.3, "entered": 0.05, "reach": 0.1}
TURNS_WITH = {"door": 0.75, "enter": 0.6, "leave": 0.12, "along": 0.2, "toward": 0.5}
TURNS_WITH |= dict.fromkeys(CLIMBS, 0.2)


def narrate(
    house: Surveyor, book: Phrasebook, steps: Sequence[Step], random: Random, thorough: bool = False
) -> Claims:
    """One telling of a walk. A `thorough` one leaves out no turn, and few landmarks."""
    telling = _Telling(house, book, steps, random, thorough)
    claims = telling.claims()
    if not thorough and (len(claims) == 1 or telling.survives_a_swap(claims)):
        return narrate(house, book, steps, random, thorough=True)
    return tuple(claims) if len(claims) > 1 else (Claim("ahead"), *claims)


class _Telling:
    def __init__(
        self,
        house: Surveyor,
        book: Phrasebook,
        steps: Sequence[Step],
        random: Random,
        thorough: bool,
    ) -> None:
        self._house, self._book, self._steps, self._thorough = house, book, steps, thorough
        self._marks = Landmarks(house, book, steps, random, thorough)
        self._chance = self._marks.chance
        self._unsaid_sides: set[int] = set()

    def claims(self) -> list[Claim]:
        """Chosen from the stop backwards, since what follows a turn decides if it is needed."""
        rest = [self._marks.stop]
        for at, (before, after) in reversed(list(enumerate(self._marks.marks))):
            rest = after + rest
            if self._steps[at + 1].turns:
                rest = self._without_turn(at, rest) or self._with_turn(at, rest)
            rest = before + rest
        return rest

    def survives_a_swap(self, claims: list[Claim]) -> bool:
        """A left that could as well be a right, of a turn that was not said, teaches nothing."""
        doubtful = [
            at for at, it in enumerate(claims) if it.turn and -it.turn.side in self._unsaid_sides
        ]
        swaps = [[*claims[:at], claims[at].mirrored(), *claims[at + 1 :]] for at in doubtful]
        swaps += [[it.mirrored() for it in claims]] if doubtful else []
        readers = (Reader(self._house, self._book, it) for it in dict.fromkeys(map(tuple, swaps)))
        return any(it.along(self._steps).trace for it in readers)

    def _without_turn(self, at: int, rest: list[Claim]) -> list[Claim] | None:
        step, (before, after) = self._steps[at + 1], self._marks.marks[at]
        slight = abs(step.turn) <= SLIGHT_DEGREES
        if at:
            wanted = (0.25 if slight else 0.72) * (0.5 if step.slope and not after else 1)
            wanted += 0.2 * ("door" in self._marks.moves[at])
        else:
            guided = bool(after) and after[0].act in ("leave", *CLIMBS)
            wanted = (0.12 if slight else 0.3) * (1 if guided else 1.5)
        announces_stop = (
            at == len(self._steps) - 2 and self._marks.unannounced and rest[0].act == HERE
        )
        if self._thorough or before or announces_stop or self._chance(wanted):
            return None
        if rest[0].needs_facing and not step.slope:
            if self._marks.is_named(self._marks.kinds[at]):
                return None
            rest = self._marks.through(at) + rest
        lost = rest[0].needs_facing and not step.slope
        if lost or not Reader(self._house, self._book, ()).may_omit(step, rest):
            return None
        self._unsaid_sides |= {1 if step.turn > 0 else -1} if at else set()
        return rest

    def _with_turn(self, at: int, rest: list[Claim]) -> list[Claim]:
        turn, (before, after) = self._turn(at), self._marks.marks[at]
        if (later := rest[0].turn) and later.side == turn.side and later.high < WAY_DEGREES[1]:
            rest = [rest[0]._replace(turn=Turn(later.side, *WAY_DEGREES)), *rest[1:]]  # "again"
        if turn.side and not before:
            if after and (found := self._with_move(at, turn, rest[0])):
                return found + rest[1:]
            if found := self._at_place(at, turn):
                return found + rest
        return [Claim(TURN, turn=turn), *rest]

    def _with_move(self, at: int, turn: Turn, move: Claim) -> list[Claim]:
        step, plain = self._steps[at + 1], Turn(turn.side, *WAY_DEGREES)
        door = move.act in ("door", "enter") and "door" in self._marks.moves[at]
        counts = door and plain.fits(step.turn) and self._chance(0.75)
        if counts and (nth := self._house.door_count(step)):
            name = move.name if self._chance(0.4) else ""
            return self._marks.sayable(Claim("door", name, 0, nth, plain))
        joined = self._chance(TURNS_WITH.get(move.act, 0))
        return self._marks.sayable(move._replace(turn=turn)) if joined else []

    def _at_place(self, at: int, turn: Turn) -> list[Claim]:
        marks = self._marks
        for act, landmarks in self._house.place(self._steps[at]).items():
            kind = landmarks[0][0]
            if not self._chance(TURNS_AT.get(act, 0)):
                continue
            if act in ON_STAIRS:
                places = marks.on_stairs(act, True, turn=turn) if self._steps[at].slope else []
            elif act == "end" or (
                ((act, kind) == ("reach", STAIRS) or kind not in PASSAGES)
                and not marks.is_named(kind)
            ):
                places = marks.named(act, kind, at if kind == marks.kinds[at] else None)
            else:
                continue
            if places and (found := marks.sayable(places[0]._replace(turn=turn))):
                return found
        return []

    def _turn(self, at: int) -> Turn:
        """Plain for the most part, else slight or sharp. "Around" is for the start."""
        degrees = self._steps[at + 1].turn
        plain = Turn(1 if degrees > 0 else -1, *WAY_DEGREES)
        fitting = [it for it in self._book.other_turns[plain.side] if it.fits(degrees)]
        if not plain.fits(degrees):
            return fitting[-1 if at else 0]
        others = [it for it in fitting if it.side or not at]
        share = 0.8 if others and not others[0].side else 0.4 if abs(degrees) <= 42 else 0.15
        return others[0] if others and self._chance(share) else plain
