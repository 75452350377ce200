"""From motions to prose: a clause for each turn and each move, and the links between them."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from pathgen.routes.replay import Motion
from pathgen.seeding import SeededRandom
from pathgen.styles.metric.legs import Way, way_of
from pathgen.styles.metric.prose.places import OF_THINGS, Places
from pathgen.styles.metric.prose.template import ORDER, TURN, Link, Prose, Unit, Wording
from pathgen.styles.metric.prose.wordings import PLURAL, to_side
from pathgen.styles.style import no_words_for
from pathgen.text.words import spelled

LAST_SHARE = 0.6  # Of the texts that mark their last leg, as "finally" does.
_SENTENCE_START = re.compile(r"(?:^|(?<=[.!?] ))\w")
_AN = re.compile(r"\{a\}(?= (?:8|1[18](?![0-9])|eight|eleven))")
_FRACTIONS = {0.25: "a quarter of a", 0.5: "half a", 0.75: "three quarters of a"}


class Speaker:
    """Words one text. Each choice has a chance of its own, so a change of one motion changes no
    other's words. If not `shows_half_turns`, a turn of 180 degrees gets no side."""

    def __init__(self, prose: Prose, key: int, shows_half_turns: bool = True) -> None:
        self._prose, self._shows_half_turns = prose, shows_half_turns
        self._random = SeededRandom(key).random
        self._unit = prose.units.items[0]
        self._pieces: list[str] = []
        self._done: list[tuple[int, float]] = []  # The Way and the size of each clause so far.
        self._last_form, self._last_place, self._item = ORDER, "", 0

    def parts(self, motions: Sequence[Motion], stride: float) -> list[list[Motion]]:
        """Return each motion alone, or as a few whole metres and the rest, in whole strides."""
        parts = []
        for motion in motions:
            is_cut, first = self._random() < self._prose.in_two_parts, 1 + int(3 * self._random())
            is_cut &= abs(math.remainder(first, stride)) < 0.01
            if is_cut and way_of(motion) == Way.LEVEL and motion.metres >= first + 1:
                rest = Motion(0.0, round(motion.metres - first, 6))
                parts.append([motion._replace(metres=first), rest])
            else:
                parts.append([motion])
        return parts

    def text(self, parts: list[list[Motion]], places: Sequence[Places]) -> str:
        """`places` are those at the start and after each of the `parts`."""
        prose, random = self._prose, self._random
        lengths = [abs(motion.metres or motion.rise) for motion in chain(*parts)]
        self._unit = next(one for one in prose.units.draws(random()) if self._says(one, lengths))
        flow = next(prose.flows.draws(random()))
        links = flow.first
        for at, motions in enumerate(parts):
            # For the link and the clause of the turn, of the move, and of its second part.
            chances = [(random(), random()) for _ in range(3)]
            if random() < LAST_SHARE and 0 < at == len(parts) - 1 and flow.last.items:
                links = flow.last
            for nth, (way, size) in enumerate(_clauses(motions), not motions[0].degrees):
                self._item += links is not flow.after_turn
                to_link, to_word = chances[nth]
                self._add_clause(self._fitting(links.draws(to_link), places[0]), to_word, way, size)
                moves_on = way == TURN and (motions[0].metres or motions[0].rise)
                links = flow.after_turn if moves_on else flow.after_move
            is_placed, to_place = random() < prose.place_share, random()
            if is_placed and places[at + 1] and motions[0].metres > 0 and len(motions) == 1:
                self._add(next(self._true(prose.places.draws(to_place), places[at + 1]), None))
        self._item += 1
        self._add(next(self._fitting(flow.stop.draws(random()), places[-1])))
        text = _AN.sub("an", "".join(self._pieces)).replace("{a}", "a")
        return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)

    def _says(self, unit: Unit, lengths: list[float]) -> bool:
        """Whether each length would be read back as it is."""
        steps = self._prose.numbers.metres
        return all(unit.metres(unit.count(metres), steps) == metres for metres in lengths)

    def _fitting(self, links: Iterator[Link], places: Places) -> Iterator[Link]:
        """An order runs on with no mark only from another. Nobody says "a left turn and stop"."""
        if self._last_form != ORDER:
            links = (one for one in links if one.text[:1] != " " or one.form not in (ORDER, ""))
        return self._true(links, places)

    def _true(self, links: Iterator[Link], places: Places) -> Iterator[Link]:
        """Yield those that can be said here, each with its `place` as a name."""
        for link in links:
            if not link.place:
                yield link
                continue
            known = self._prose.things if link.place in OF_THINGS else self._prose.rooms
            if names := known.intersection(places.get(link.place, ())) - {self._last_place}:
                yield Link(
                    link.text.replace(f"{{{link.place}}}", min(names)), link.form, min(names)
                )

    def _add(self, link: Link | None) -> None:
        if link:
            self._pieces.append(link.text.replace("{i}", str(self._item)))
            self._last_place = link.place or self._last_place

    def _add_clause(self, links: Iterator[Link], chance: float, way: int, size: float) -> None:
        """Add the first link that a clause can follow, and that clause."""
        for link in links:
            pool = self._prose.clauses.get((way, link.form))
            wordings = pool.draws(chance) if pool else ()
            if wording := next((one for one in wordings if self._suits(one, way, size)), None):
                self._add(link)
                self._pieces.append(_filled(wording.text, way, size, self._unit))
                self._done.append((way, size))
                self._last_form = link.form
                return
        addition = f'[[move]]\nway = "{Way(way).name.lower()}"\nsay = ["... {{n}} {{units}}"]'
        raise no_words_for(max(way - Way.UP, 0), self._prose.name, addition)

    def _follows(self, after: str, way: int, size: float) -> bool:
        if after == "no half turn":
            turns = (degrees for kind, degrees in self._done[-1:] if kind == TURN)
            return all(abs(degrees % 360 - 180) >= 60 for degrees in turns)
        alike = [done for done in self._done[-3:] if (done[0] == TURN) == (way == TURN)]
        return bool(alike) and (
            alike[-1] == (way, size) if after == "same" else alike[-1][0] == way
        )

    def _suits(self, wording: Wording, way: int, size: float) -> bool:
        if wording.after != "any" and not self._follows(wording.after, way, size):
            return False
        if way != TURN:
            return True
        if self._unit.spelled and "{n}°" in wording.text:
            return False
        has_side = self._shows_half_turns or abs(size) != 180
        return wording.has_side == has_side and wording.degrees in (None, abs(size))


def _clauses(motions: list[Motion]) -> Iterator[tuple[int, float]]:
    """Yield the Way of each turn and move, with its degrees or metres."""
    for motion in motions:
        if motion.degrees:
            yield TURN, motion.degrees
        if motion.metres or motion.rise:
            yield way_of(motion), abs(motion.metres or motion.rise)


def _filled(text: str, way: int, size: float, unit: Unit) -> str:
    count = abs(size) if way == TURN else unit.count(size)
    number, is_one = spelled(count) if unit.spelled else f"{count:.10g}", count == 1
    if unit.spelled and count in _FRACTIONS and "{n} {units}" in text and "another" not in text:
        number, is_one = _FRACTIONS[count], True
    text = to_side(text, size).replace("{units}", unit.name).replace("{n}", number)
    text = text.replace("{unit}", PLURAL.sub(r"\1", unit.name))
    return PLURAL.sub(r"\1" if is_one else r"\2", text)
