"""Telling a file that is misread from one whose texts are wrong.

Writers make a mistake here and there. A wrong frame, or a wrong size of action, makes all of the
texts wrong in the same way.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from pathgen.checking.corrections import Instruction, estimates
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.grouping import ScanGroup
from pathgen.errors import PathgenError, counted, warn
from pathgen.routes.frames import CHOICES
from pathgen.text.align import Estimate
from pathgen.text.replayed import fits
from pathgen.text.words import swap_sides
from pathgen.world.geometry import USUAL_STRIDES, USUAL_TURNS, ActionSize

SAMPLE = 60  # Texts, from the start of the file.
# Another reading must mend this share of the texts that can tell, and so many times as many as it
# spoils.
MENDED_SHARE, MENDED_TO_SPOILT = 0.3, 4
MIRRORED_SHARE = 0.85  # Mirroring also mends many texts that have one wrong side, but not so many.
FEWEST_MIRRORED_SIDES = 3  # Fewer on one route may well be slips.


def unless_misread(source: Dataset, chunks: Iterable[list[ScanGroup]]) -> Iterator[list[ScanGroup]]:
    """Pass the chunks on, after a look at the first."""
    for number, groups in enumerate(chunks):
        if number == 0 and (sample := list(islice(_on_trajectories(source, groups), SAMPLE))):
            _check(source, sample)
        yield groups


def _on_trajectories(source: Dataset, groups: list[ScanGroup]) -> Iterator[Instruction]:
    for group in groups if not source.provenance.altered else ():
        for route, episode in enumerate(group.episodes):
            if episode.positions and not episode.has_false_text:
                for text in episode.instructions:
                    yield Instruction(text, group.routes.take([route]))


def _check(source: Dataset, sample: list[Instruction]) -> None:
    guesses = estimates(sample)
    judged = [(one, guess) for one, guess in zip(sample, guesses, strict=True) if guess.is_judged]
    if not any(guess.is_suspect or guess.fits is False for _, guess in judged):
        return
    if size := source.action_size:
        problem = _other_size(size, judged)
        is_stated = not source.meta.keys().isdisjoint(["turn", "stride"])
        remedy = "Action 2 must turn left and action 3 right. If they do, give `turn=` to say so."
    else:
        problem, is_stated = None, bool(source.reader and source.reader.frame)
        remedy = f"Check its headings, and give its `frame=`, which is then believed: {CHOICES}."
    if not problem and (counts := _mirrored(judged)):
        problem = f"{counts} with left and right exchanged. {remedy}"
    if problem and is_stated:
        warn(f"{source.name} is read as you said. Even so, {problem.partition('. ')[0]}.")
    elif problem:
        raise PathgenError(f"{source.name} seems to be misread: {problem}")


def _other_size(size: ActionSize, judged: list[tuple[Instruction, Estimate]]) -> str | None:
    numbered = [(one, guess) for one, guess in judged if guess.fits is not None]
    as_read = [bool(guess.fits) for _, guess in numbered]
    sizes = [(turn, size.stride) for turn in USUAL_TURNS]
    sizes += [(size.turn, stride) for stride in USUAL_STRIDES]
    tried = {
        (turn, stride): [
            bool(fits(text, route.outlines[0].driven, size.turn / turn, size.stride / stride))
            for (text, route), _ in numbered
        ]
        for turn, stride in sizes
    }
    turn, stride = max(tried, key=lambda other: sum(tried[other]))
    if counts := _if_much_better(as_read, tried[turn, stride]):
        if turn != size.turn:
            return f"{counts} with turns of {turn}°, and not {size.turn:g}°. Give `turn={turn}`."
        return f"{counts} with moves of {stride} m. Give `stride={stride}`."
    return None


def _mirrored(judged: list[tuple[Instruction, Estimate]]) -> str | None:
    swapped = estimates(Instruction(swap_sides(text), route) for (text, route), _ in judged)
    as_read, mirrored, sides, routes = [], [], 0, set()
    for ((text, route), guess), other in zip(judged, swapped, strict=True):
        if said := sum(word.tells_a_turn for word in guess.words):
            as_read.append(not guess.is_suspect)
            mirrored.append(fits(text, route.outlines[0].driven, -1) or not other.is_suspect)
            if mirrored[-1] > as_read[-1]:
                sides += said
                routes.add(id(route.outlines[0]))
    is_more_than_a_slip = len(routes) > 1 or sides >= FEWEST_MIRRORED_SIDES
    mends_all = sum(mirrored) >= MIRRORED_SHARE * len(mirrored)
    return _if_much_better(as_read, mirrored) if is_more_than_a_slip and mends_all else None


def _if_much_better(as_read: list[bool], other: list[bool]) -> str | None:
    """Each list says which texts fit in one reading."""
    mended = sum(now > before for before, now in zip(as_read, other, strict=True))
    spoilt = mended - (sum(other) - sum(as_read))
    if mended > max(MENDED_SHARE * len(as_read), MENDED_TO_SPOILT * spoilt):
        tried = counted(len(as_read), "text")
        return f"the words fit the route in {sum(as_read)} of {tried} tried, but in {sum(other)}"
    return None
