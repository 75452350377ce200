"""Which of the true things about rooms, doors, stairs and objects a person might say.

The chances follow how often R2R's train split says each kind of thing.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from pathgen.language.natural.claims import CLIMBS, HERE, OBJECT, ON_STAIRS, PLACES, Claim
from pathgen.language.natural.facts import Step, Surveyor, matches
from pathgen.language.natural.phrasebook import Options, Phrasebook
from pathgen.language.natural.speak import Random, phrases_for
from pathgen.world.interior import HALLWAY, STAIRS
from pathgen.world.rooms import UNKNOWN

# The weight of each way to stop, among those that are true.
STOPS = {
    **{
        HERE: 9,
        "in": 7,
        "entered": 12,
        "doorway": 24,
        "by": 12,
        "facing": 12,
        "end": 8,
        "reach": 3,
    },
    **{"top": 70, "bottom": 70, "landing": 80, "stairs": 30, "halfway": 60},
    **{"started_up": 70, "started_down": 70},
}
OBJECT_STOP = 2
# The chance of naming a room, and an object, that is passed or lies ahead.
SEEN = {"pass": (0.4, 0.3), "toward": (0.2, 0.14)}
# After this many claims, the less telling landmarks are named half as often.
WORDY = 3
PASSAGES = HALLWAY, STAIRS


class Marks(NamedTuple):
    """What is said of one step. What comes `before` its turn is said in a doorway."""

    before: list[Claim]
    after: list[Claim]


class Landmarks:
    """One choice of them for one walk. A list of claims is empty where there is none to make."""

    def __init__(
        self,
        house: Surveyor,
        book: Phrasebook,
        steps: Sequence[Step],
        random: Random,
        thorough: bool,
    ) -> None:
        self._keenness = 2.5 if thorough else 1.0
        self._house, self._book, self._steps, self._random = house, book, steps, random
        self.moves = [house.move(a.node, b.node) for a, b in pairwise(steps)]
        self.kinds = [house.kinds[it.node] for it in steps]
        self._rooms = [house.room[it.node] for it in steps]
        self._nouns: dict[tuple[str, int | None], str] = {}
        self._said: list[Claim] = []
        self.marks = list(map(self._of_step, range(len(self.moves))))
        # A plain stop must come soon after a claim, if need be a turn or "go straight".
        self.unannounced = not any(it.after for it in self.marks[-2:])
        self.stop = self._stop()
        if self.stop.act == HERE and self.unannounced and not steps[-1].turns:
            last = max((at for at, it in enumerate(self.marks) if it.after), default=0)
            turned = any(it.turns for it in steps[last + 1 :])
            if turned or self.marks[last].after[-1:] != [Claim("ahead")]:
                self.marks[-1].after.append(Claim("ahead"))

    def chance(self, share: float) -> bool:
        return self._random() < share * self._keenness

    def is_named(self, kind: str) -> bool:
        return any(it == kind for it, _ in self._nouns)

    def _of_step(self, at: int) -> Marks:
        step, move = self._steps[at + 1], self.moves[at]
        eager = 0.5 if len(self._said) >= WORDY else 1.0
        before, after = self._arrival(at, eager) if at and step.turns else [], []
        if not step.slope and ("leave" not in move or self.chance(0.2)):
            after += self._on_the_way(at, eager)
        if "leave" in move:
            crossing = self._crossing(at, eager)
            in_door = at and step.turns and self._house.at_door(self._steps[at].node, step.node)
            if in_door and crossing and self.kinds[at] != HALLWAY and not (before or after):
                before, crossing = crossing[:1], crossing[1:]
            after += crossing
        if step.starts_flight:
            after.append(Claim("up" if step.slope > 0 else "down"))
        self._said += before + after
        return Marks(before, after)

    def _arrival(self, at: int, eager: float) -> list[Claim]:
        place = self._house.place(self._steps[at])
        if (
            "end" in place
            and all(it.act != "along" for it in self._said[-2:])
            and self.chance(0.5 * eager)
        ):
            return self._first_sayable(self.named("end", HALLWAY, at))
        for kind, _ in place.get("reach", ())[-1:]:
            seen = kind == STAIRS or kind.startswith(OBJECT)
            if (
                seen
                and not self._steps[at].flight
                and not self.is_named(kind)
                and self.chance(0.12 * eager)
            ):
                return self._first_sayable(self.named("reach", kind, None))
        return []

    def _first_sayable(self, claims: list[Claim]) -> list[Claim]:
        return claims and self.sayable(claims[0])

    def _on_the_way(self, at: int, eager: float) -> list[Claim]:
        move, kind, step = self.moves[at], self.kinds[at], self._steps[at + 1]
        arrives = not at or self.kinds[at - 1] != kind or self._steps[at].slope
        if kind == self.kinds[at + 1] and (arrives or (step.turns and kind == HALLWAY)):
            share = 0.6 * eager if arrives else 0.15
            if kind != HALLWAY:
                share = 0 if self.is_named(kind) else (0.6 if at else 0.12) * eager
            elif (
                arrives
                and self._said
                and self._said[-1].name == self._nouns.get((kind, self._rooms[at]))
            ):
                share = 0.1
            if self.chance(share) and (found := self.through(at)):
                return found
        for act, (of_room, of_object) in SEEN.items():
            if act in move and not (act == "toward" and "leave" in move):
                seen, side = move[act][int(self._random() * len(move[act]))]
                is_object = seen.startswith(OBJECT)
                share = (of_object if is_object else of_room) * eager
                wanted = self.chance(share) and not self.is_named(seen)
                if wanted and (is_object or self._fits_the_walk(act, seen, at)):
                    return self.named(act, seen, None, side * self.chance(0.4))
        sets_off = not step.turns and (not at or self._steps[at].turns or self._steps[at].slope)
        share = 0.9 if kind == UNKNOWN else 0.3 * eager
        repeats = self._said[-1:] == [Claim("ahead")] and not self._steps[at].turns
        return [Claim("ahead")] if sets_off and not repeats and self.chance(share) else []

    def through(self, at: int) -> list[Claim]:
        kind, move = self.kinds[at], self.moves[at]
        if "cross" not in move or "leave" in move or kind == STAIRS:
            return []
        return self.named("along" if "along" in move else "cross", kind, at)

    def _fits_the_walk(self, act: str, kind: str, at: int) -> bool:
        """A room that is passed is never entered, and one that is walked toward is reached."""
        later = self._steps[at + 2 : at + 4] if act == "toward" else self._steps
        if kind == STAIRS:
            reached = any(it.slope or self._house.kinds[it.node] == STAIRS for it in later)
        else:
            reached = any(self._house.kinds[it.node] == kind for it in later)
        return kind != HALLWAY and reached == (act == "toward")

    def _crossing(self, at: int, eager: float) -> list[Claim]:
        move, chance, (old, new) = self.moves[at], self.chance, self.kinds[at : at + 2]
        first = all(it == old for it in self.kinds[:at])
        last = all(it == new for it in self.kinds[at + 1 :])
        for act in "outdoors", "indoors":
            if act in move and chance(0.7):
                return self.sayable(Claim(act))
        found, door = [], "door" in move
        just_named = any(it.act in ("enter", "door") for it in self._said[-1:])
        if old not in PASSAGES and (first or (self.is_named(old) and not just_named)):
            share = (0.72 if door else 0.3) if first else 0.4 if door else 0.06
            found += self.named("leave", old, at) if chance(share) else []
        if door and not found and chance(0.5 if first or last else 0.4 * eager):
            named = self.named("door", new, at + 1) if new != STAIRS and chance(0.2) else []
            return named or self.sayable(Claim("door"))
        if new == HALLWAY:
            share = 0.04 if old == STAIRS else 0.3 if last else 0.14 * eager
        else:
            share = 0.0 if new == STAIRS else 0.75 if last else 0.5 * eager
        return found + (self.named("enter", new, at + 1) if chance(share) else [])

    def _stop(self) -> Claim:
        options: dict[Claim, float] = {
            Claim(HERE, stops=True): STOPS[HERE] * (0.4 if self.unannounced else 1.2)
        }
        for act, landmarks in self._house.place(self._steps[-1]).items():
            kind, side = landmarks[int(self._random() * len(landmarks))]
            weight = STOPS[act] * (OBJECT_STOP if kind.startswith(OBJECT) else 1)
            for claim in self._places(act, kind, side):
                options |= dict.fromkeys(self.sayable(claim._replace(stops=True)), weight)
        return Options(options.items()).pick(self._random())

    def _places(self, act: str, kind: str, side: int) -> list[Claim]:
        if (act in ("in", "entered", "reach") and kind == self.kinds[-1] == STAIRS) or (
            act,
            kind,
        ) == ("in", STAIRS):
            return []
        if (
            act == "reach"
            and kind != self.kinds[-1]
            and kind != STAIRS
            and not kind.startswith(OBJECT)
        ):
            return []
        if act in ON_STAIRS:
            return self.on_stairs(act, any(it.act in CLIMBS for it in self._said[-1:]), stops=True)
        is_room = kind != STAIRS and not kind.startswith(OBJECT)
        if (
            act in ("by", "facing")
            and is_room
            and (kind in (HALLWAY, *self.kinds[:-1]) or self.chance(0.6))
        ):
            return []
        if act == "doorway" and (kind in PASSAGES or self.chance(0.45)):
            return [Claim(act)]
        at = len(self.moves) if kind == self.kinds[-1] else None
        named = self.named(act, kind, at, side * self.chance(0.15))
        if not named or all(it.name != named[0].name for it in self._said[-2:]):
            return named
        # It was named just now. "Stop just inside" needs a room to be inside of.
        inside = act == "entered" and kind != HALLWAY and self._said[-1].act in ("enter", "door")
        return named if act == "end" else [Claim(act)] * (act == "doorway" or inside)

    def on_stairs(self, act: str, climbing: bool, **how: Any) -> list[Claim]:
        """With no noun, as in "at the top", only just after the stairs were named."""
        bare = self.sayable(Claim(act, **how)) if climbing else []
        if bare and self.chance(0.4):
            return bare
        named = (
            it._replace(**how) for it in self.named("in" if act == "stairs" else act, STAIRS, None)
        )
        return next(filter(None, map(self.sayable, named)), bare)

    def named(self, act: str, kind: str, at: int | None, side: int = 0) -> list[Claim]:
        """The claim with a noun for `kind`. The room of viewpoint `at` always has the same."""
        book, key = self._book, (kind, None if at is None else self._rooms[at])
        if key not in self._nouns:
            self._nouns[key] = self._noun(kind, at is None)
        noun = self._nouns[key]
        kinds = book.kinds_of(noun)
        if not book.is_noun(noun) or kind not in (kinds or ()):
            return []
        if side:  # It is said only if no such landmark lies on the other side.
            facts = [self._house.place(self._steps[-1])] if act in PLACES else self.moves
            side *= not any(matches(it, act, kinds, -side) for it in facts)
        claim = Claim(act, noun, side)
        return [claim] if act in PLACES else self.sayable(claim)

    def _noun(self, kind: str, only_seen: bool) -> str:
        """Two rooms of a walk get two nouns if they can, and one that is only seen no vague one."""
        if (names := self._book.rooms.get(kind)) is None:
            return kind.removeprefix(OBJECT)
        for _ in range(6):
            noun = names.pick(self._random())
            vague = len(self._book.kinds_of(noun) or ()) > 3
            if not (vague and (only_seen or noun in self._nouns.values())):
                return noun
        return ""

    def sayable(self, claim: Claim) -> list[Claim]:
        is_object = claim.name in self._house.objects
        return [claim] if phrases_for(self._book, claim, is_object).total else []
