"""Adding the turns that a text leaves out, where each plainly lies between two of its commands."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.checking.corrections import Instruction, estimates
from pathgen.datasets.edits import Edit, edited
from pathgen.datasets.worded import Worded
from pathgen.routes.routes import Routes
from pathgen.text import lexicon
from pathgen.text.align import Estimate, Placed
from pathgen.text.links import Unsaid, Word
from pathgen.text.mentions import Text, side_of
from pathgen.world.geometry import TURN_DEGREES, Floats, Gait
from pathgen.world.labels import UNKNOWN

LEAST_DEGREES, MOST_DEGREES = 45, 140  # What people call a plain turn.
RIVAL_DEGREES = 40  # Another left-out turn of this size, one station off, could take its place.
# In stations from a turn: where the command before it must end, and where the next must begin.
ENDS_BETWEEN, BEGINS_BETWEEN = (-1.0, 0.3), (0.0, 1.2)
LEAST_REACH = 0.5  # Each must also reach this far from it, or its other end might be the place.
LEAST_METRES = 2.0  # Nearer to the start, nothing has been passed or crossed but a door.
NEAR_STATIONS = 2  # A word may be placed this far from the turn that it means.

# A text that steers in these ways may mean any turn of its route by them.
_STEERING_KINDS = "compass", "clock", "rotation", "back"
_SIDESTEPS = re.compile(r"\b(side[ -]?(ways|step)|straf|lateral)", re.IGNORECASE)
_TURNS = re.compile(r"\b(turn|veer|bear|curv|bend|wind(s|ing)|corner|circl|loop|pivot|rotat|swing)")
_WAY = re.compile(r"\b(left|right|turn around)")
# These may hold a turn too, or tell of the walk in another order, or deny it.
_UNCLEAR = re.compile(r"\b(angl|diagonal|follow|(a?round|face|facing|back|before|after|not|t)\b)")
# A turn cannot precede these, which go on as before or, as in "and exit sign", are no commands.
_GOES_ON = re.compile(r"\b(straight|ahead|keep|carry|stay|once|when)\b|^\w+ (of|sign|table)s?\b")
_LEAVES = re.compile(r"\b(exit|leave|out)\b((?! (in|on)?to ).)*")  # With what is left behind.
_CROSSES = re.compile(r"\b(enter|into|inside|indoors|outside|outdoors)\b|\bthrough\b.*\bdoor")
_OUTDOORS = "porch", "balcony", "outdoor"


class _Command(NamedTuple):
    """A part of a text, which begins with its token `first`: a verb, or "and" or a comma."""

    first: int
    said: str  # Its other words, in lower case.
    places: Floats  # The mean station of each.
    words: list[Word]


def additions(instructions: Sequence[Instruction]) -> list[list[Edit]]:
    """Return each text's insertions, in order. Each is right with or without the others."""
    before = estimates(instructions, with_spans=True)
    plans = [dict(_plan(*pair)) for pair in zip(instructions, before, strict=True)]
    each = list(zip(instructions, plans, before, strict=True))
    after = iter(estimates(text.with_edits(plan.values()) for text, plan, _ in each if plan))
    return [
        list(plan.values()) if plan and _is_borne_out(plan, text.route, guess, next(after)) else []
        for text, plan, guess in each
    ]


def keeping_proof(added: list[Edit], text: str, worded: Worded) -> list[Edit]:
    """If its style proves a text, return the additions that leave it proved, alone and together."""
    if not worded.align(text):
        return added
    kept: list[Edit] = []
    for edit in added:
        if all(worded.align(edited(text, edits)) for edits in ([edit], [*kept, edit])):
            kept.append(edit)
    return kept


def _is_borne_out(plan: dict[int, Edit], route: Routes, before: Estimate, after: Estimate) -> bool:
    """A text with numbers must now fit. Any other must name the new turns and all its old ones."""
    if after.fits is not None:
        return after.fits
    if not route.layout.rooms:  # Nothing ties its commands to places, so the plan was a guess.
        return False
    left_out = {turn.step for turn in before.unsaid} - plan.keys()
    return not after.is_suspect and left_out.issuperset(turn.step for turn in after.unsaid)


def _plan(instruction: Instruction, guess: Estimate) -> Iterator[tuple[int, Edit]]:
    """Yield the step and the insertion of each turn that has one clear place."""
    (text, route), placed = instruction, guess.placed
    steers = _SIDESTEPS.search(text) or any(word.kind in _STEERING_KINDS for word in guess.words)
    if placed is None or guess.is_suspect or guess.fits or steers:
        return
    commands = list(_commands(placed, guess.words))
    for turn in _worth_adding(guess.unsaid, route, placed.steps):
        station, side = placed.steps.index(turn.step), side_of(turn.degrees)
        gaps = [pair for pair in pairwise(commands) if _meet_at(station, *pair)]
        if len(gaps) != 1:
            continue
        ((earlier, later),) = gaps
        if not (_only_move(earlier, later, side) and _is_done_by(turn.step, earlier, route)):
            continue
        if not any(_may_mean(turn, one, one.first < later.first, placed) for one in commands):
            at, new = _wording(placed.text, later.first, f"turn {side}")
            step = int(route.arrives[turn.step])
            evidence = f"step {step} turns {abs(turn.degrees):.0f}° {side}"
            yield turn.step, Edit(at, at, "", new, "turn", evidence, step=step)


def _worth_adding(unsaid: Sequence[Unsaid], route: Routes, steps: Sequence[int]) -> list[Unsaid]:
    """Return the plain, single turns between moves forwards, at which one could go astray."""
    (choices,) = route.choice_steps()
    forward = range(1, np.append(route.step_gait != Gait.FORWARD, True).argmax())
    turns = [turn for turn in unsaid if turn.step in forward and turn.step in choices]
    rivals = [steps.index(turn.step) for turn in turns if abs(turn.degrees) > RIVAL_DEGREES]
    return [
        turn
        for turn in turns
        if LEAST_DEGREES <= abs(turn.degrees) <= MOST_DEGREES
        and all(abs(rival - steps.index(turn.step)) != 1 for rival in rivals)
    ]


def _meet_at(station: int, earlier: _Command, later: _Command) -> bool:
    before, after = earlier.places - station, later.places - station
    return bool(
        ENDS_BETWEEN[0] <= before[-1] <= ENDS_BETWEEN[1]
        and BEGINS_BETWEEN[0] <= after[0] <= BEGINS_BETWEEN[1]
        and (before[0] <= -LEAST_REACH or earlier.first == 0)
        and after[-1] >= LEAST_REACH
    )


def _only_move(earlier: _Command, later: _Command, side: str) -> bool:
    """Whether both commands move the walker, and a turn to that side would clash with neither."""
    both, before = f"{earlier.said} {later.said}", earlier.said.split()
    if _TURNS.search(both) or _UNCLEAR.search(both) or side in earlier.said:
        return False
    if len(before) < 2 or before[0] in lexicon.PREAMBLES or lexicon.MOVING.isdisjoint(before):
        return False
    moves = later.said.split()[0] in {*lexicon.MOVING, "take"}
    return moves and not _WAY.search(later.said) and not _GOES_ON.search(later.said)


def _is_done_by(step: int, command: _Command, route: Routes) -> bool:
    """Whether the stairs, rooms and things of a command can be behind the walker at that step."""
    if route.step_slope[step] and any(word.kind == "stairs" for word in command.words):
        return False
    left, crosses = _LEAVES.search(command.said), _CROSSES.search(command.said)
    if not (left or crosses) and route.step_metres[:step].sum() < LEAST_METRES:
        return False
    if not route.layout.rooms:
        return True
    rooms = [route.layout.rooms[node] for node in route.nodes]
    # One who walks "to the stairs" stops short of them.
    to_come = {*rooms[step + 1 :]} - {*rooms[1 : step + 1], "stairs", UNKNOWN}
    if any(room in command.said for room in to_come):
        return False
    if left and rooms[step] and rooms[step] in left[0]:
        return False
    if crosses and not left and rooms[step - 1] in _OUTDOORS and rooms[step] in _OUTDOORS:
        return False
    regions, (last, here) = route.layout.regions, route.nodes[step - 1 : step + 1]
    stays = regions[last] == regions[here] if regions else rooms[step - 1] == rooms[step]
    return not (stays and (left or crosses))


def _may_mean(turn: Unsaid, command: _Command, is_earlier: bool, placed: Placed) -> bool:
    """Whether a command may tell of this turn already, or would be out of order with it."""
    station, side = placed.steps.index(turn.step), side_of(turn.degrees)
    for word in command.words:
        if word.tells_a_turn and is_earlier != (word.step < turn.step):
            return True
        degrees = word.degrees or 0
        has_its_turn = word.judged and abs(degrees) > TURN_DEGREES and side_of(degrees) == side
        is_near = abs(placed.steps.index(word.step) - station) <= NEAR_STATIONS
        if word.way == side and is_near and not has_its_turn:
            return True
    return bool(_TURNS.search(command.said) and not _WAY.search(command.said))


def _commands(placed: Placed, found: list[Word]) -> Iterator[_Command]:
    """Cut a text before each sentence, and at each "and" or comma that a verb follows."""
    words, firsts = placed.text.words, [0]
    for clause in placed.text.clauses[1:]:
        lead, first = clause.lead, clause.first
        if clause.opens_sentence:
            if words[lead - 2] not in lexicon.ABBREVIATIONS and not words[lead - 2].isdigit():
                firsts.append(lead)
        elif lead < first and words[first] in lexicon.COMMANDS:
            firsts.append(lead)
    is_content = [word.isalnum() and word not in lexicon.JOINS for word in words]
    for first, end in pairwise([*firsts, len(words)]):
        if kept := [at for at in range(first, end) if is_content[at]]:
            start, stop = placed.text.starts[first], placed.text.ends[end - 1]
            inside = [word for word in found if start <= word.start < stop]
            yield _Command(first, " ".join(words[at] for at in kept), placed.places[kept], inside)


def _wording(text: Text, first: int, clause: str) -> tuple[int, str]:
    """Return the character at which a clause goes before that token, and it with its marks."""
    start, mark = text.starts[first], text.words[first - 1]
    if text.words[first] == ",":
        return len(text.string[:start].rstrip()), f", {clause}"
    if mark not in lexicon.ENDS:
        return len(text.string[:start].rstrip()), f", {clause},"
    if mark == ";":
        return start, f"{clause}; "
    return start, f"{clause if text.string[start].islower() else clause.capitalize()}. "
