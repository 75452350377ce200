"""Adding the turns that a text leaves out, as short clauses between those that it has."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
from pathgen.world.geometry import TURN_DEGREES, Gait

# An added turn is worded "slightly" up to the first of these, and "around" beyond the second.
SLIGHT_DEGREES, U_TURN_DEGREES = 45, 150


class _Command(NamedTuple):
    """A part of a text before which a turn can be added, at character `at`."""

    at: int
    join: str  # The words that join it to the one before, as in ", then". It may be "".
    station: float  # The mean of its words'.
    moves: bool  # It does more than turn.
    has_bare_turn: bool  # It says "turn" and no side, which may mean the turn in question.


class _Addition(NamedTuple):
    """A turn to add between two commands."""

    turn: Unsaid
    earlier: _Command | None
    later: _Command


def additions(instructions: Sequence[Instruction]) -> list[list[Edit]]:
    """Return each text's insertions. They stay only if the audit reads them as they are meant."""
    before = estimates(instructions, with_spans=True)
    found: list[list[Edit]] = [[] for _ in instructions]
    plans = dict(enumerate(map(_plan, instructions, before)))
    while plans := {at: plan for at, plan in plans.items() if plan}:
        edits = {at: list(_edits(instructions[at].text, plans[at], before[at])) for at in plans}
        judged = estimates(instructions[at].with_edits(edits[at]) for at in edits)
        for at, after in zip(edits, judged, strict=True):
            kept = _read_as_meant(plans[at], before[at], after)
            if kept == plans[at]:
                found[at] = edits[at]
                del plans[at]
            else:
                plans[at] = kept
    return found


def keeping_proof(added: list[Edit], text: str, worded: Worded) -> list[Edit]:
    """If its style proves a text, return the additions that leave it proved, alone and together."""
    if not worded.align(text):
        return added
    kept: list[Edit] = []
    for edit in added:
        if all(worded.align(edited(text, edits)) for edits in ([edit], [*kept, edit])):
            kept.append(edit)
    return kept


def _read_as_meant(plan: list[_Addition], before: Estimate, after: Estimate) -> list[_Addition]:
    """Return the additions that name their turns. If the text got worse, the last of those goes."""
    unsaid = {turn.step for turn in after.unsaid}
    kept = [addition for addition in plan if addition.turn.step not in unsaid]
    lost_a_turn = not unsaid.issubset(turn.step for turn in before.unsaid)
    if after.is_suspect or (lost_a_turn and kept == plan):
        return kept[:-1]
    return kept


# Where each turn goes


def _plan(instruction: Instruction, guess: Estimate) -> list[_Addition]:
    if guess.placed is None or guess.is_suspect:
        return []
    turns = _worth_adding(guess.unsaid, instruction.route)
    commands = list(_commands(guess.placed, guess.words)) if turns else []
    said = [word for word in guess.words if word.tells_a_turn]
    plan = (_place(turn, commands, said, guess.placed.steps) for turn in turns)
    return [addition for addition in plan if addition]


def _worth_adding(unsaid: Sequence[Unsaid], route: Routes) -> list[Unsaid]:
    """Return the turns after the start at which a listener could go astray.

    An addition may say "go forward", so there is none once the route has backed up or risen, nor
    for a last turn on the spot.
    """
    (choices,) = route.choice_steps()
    forward = range(1, np.append(route.step_gait != Gait.FORWARD, True).argmax())
    return [turn for turn in unsaid if turn.step in forward and turn.step in choices]


def _place(
    turn: Unsaid, commands: list[_Command], said: list[Word], steps: Sequence[int]
) -> _Addition | None:
    """Return where the turn goes, or None if that is unclear or a word may tell of it already."""
    station, side = steps.index(turn.step), side_of(turn.degrees)
    # By how many stations the commands before and after each place clear the turn.
    margins = []
    for at, command in enumerate(commands):
        keeps_order = all((word.start < command.at) == (word.step < turn.step) for word in said)
        margin = min(station - (commands[at - 1].station if at else 0), command.station - station)
        if keeps_order and margin >= 0:
            margins.append((margin, at))
    if not margins:
        return None
    _, at = max(margins)
    earlier, later = commands[at - 1] if at else None, commands[at]
    if later.has_bare_turn or (earlier and earlier.has_bare_turn):
        return None

    start, end = (earlier or later).at, commands[at + 1].at if at + 1 < len(commands) else math.inf
    for word in said:
        apart, degrees = abs(steps.index(word.step) - station), word.degrees or 0
        has_its_turn = abs(degrees) > TURN_DEGREES and side_of(degrees) == word.way
        # A word for the same side may have been placed a little off, or may tell of two turns.
        is_misplaced = apart <= 2 and not has_its_turn
        is_neighbour = apart <= 1 and start <= word.start < end
        if apart == 0 or (word.way == side and (is_misplaced or is_neighbour)):
            return None
    return _Addition(turn, earlier, later)


def _commands(placed: Placed, found: list[Word]) -> Iterator[_Command]:
    tokens, words = placed.text.tokens, placed.text.words
    openings = list(_openings(placed.text))
    ends = [*(first for first, _ in openings[1:]), len(words)]
    for (first, join), end in zip(openings, ends, strict=False):
        said = words[first:end]
        content = [
            at for at in range(first, end) if words[at].isalnum() and words[at] not in lexicon.JOINS
        ]
        if not content:
            continue
        only_turns = (
            len(content) <= 4
            and words[content[0]] in ("turn", "take", "make", "veer")
            and not lexicon.SPATIAL.isdisjoint(said)
        )
        characters = range(tokens[first].start(), tokens[end - 1].end())
        has_side = any(word.judged and word.start in characters for word in found)
        yield _Command(
            at=tokens[first - 1].end() if join else characters.start,
            join=join,
            station=float(placed.places[content].mean()),
            moves=not only_turns,
            has_bare_turn=not has_side and not lexicon.TURNING.isdisjoint(said),
        )


def _openings(text: Text) -> Iterator[tuple[int, str]]:
    """Yield the first token of each command, and the words that join it to the one before."""
    words = text.words
    if words[0].isalpha():
        yield 0, ""
    in_preamble = words[0] in lexicon.PREAMBLES  # "Once you are there, turn left" is one command.
    for lead, first, _, opens_sentence, _ in text.clauses:
        if not lead or not words[first].isalpha():
            continue
        is_command = words[first] in lexicon.COMMANDS
        if opens_sentence:
            in_preamble = words[first] in lexicon.PREAMBLES
            is_false_stop = words[lead - 2] in lexicon.ABBREVIATIONS or words[lead - 2].isdigit()
            if (in_preamble or is_command) and not is_false_stop:
                yield lead, ""
        elif is_command and lead < first:
            if not in_preamble and words[first + 1 : first + 2] != ["of"]:  # Not "and end of".
                yield lead, " ".join(words[lead:first])
            in_preamble = False


# Its words


def _edits(text: str, plan: list[_Addition], guess: Estimate) -> Iterator[Edit]:
    by_place = defaultdict(list)
    for turn, earlier, later in plan:
        by_place[earlier, later].append(turn)
    for (earlier, later), turns in by_place.items():
        for turn in turns:
            is_first, is_last = turn is turns[0], turn is turns[-1]
            clause = _turn_in_words(turn.degrees)
            # Two turns in a row, with no walk between them, would be made on one spot.
            if not (is_first and earlier and earlier.moves):
                clause = f"go forward and {clause}"
            if is_last and not later.moves:
                clause += ", then go forward" if " and " in clause else " and go forward"
            # "Go forward" is true only once the walker faces the first move.
            if is_first and not earlier and guess.unsaid[0].step == 0:
                clause = f"{_turn_in_words(guess.unsaid[0].degrees)}, {clause}"

            if not later.join:
                new = f"{clause if text[later.at].islower() else clause.capitalize()}. "
            elif is_last and not later.join.startswith(","):
                new = f", {clause},"
            else:
                new = f", {clause}"
            evidence = f"the route turns {abs(turn.degrees):.0f}° {side_of(turn.degrees)} there"
            yield Edit(later.at, later.at, "", new, "turn", evidence)


def _turn_in_words(degrees: float) -> str:
    if abs(degrees) > U_TURN_DEGREES:
        return "turn around"
    if abs(degrees) <= SLIGHT_DEGREES:
        return f"turn slightly {side_of(degrees)}"
    return f"turn {side_of(degrees)}"
