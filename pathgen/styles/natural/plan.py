"""From routes to claims, a batch at a time: the order of the passes, and those that say turns.

Each pass fills or changes some slots of a Draft, for all steps at once. truth.py has the rules that
the result must keep.
"""

from itertools import accumulate

import numpy as np

from pathgen.routes.routes import Routes
from pathgen.routes.turns import way_of
from pathgen.seeding import Keys, uniform
from pathgen.styles.natural.claims import (
    ACT,
    ACTS,
    AGAIN,
    ENDS,
    GAITS,
    HERE,
    ON_STAIRS,
    TURN,
    U_TURN_DEGREES,
    Claim,
    ClaimBatch,
    among,
    is_about,
    is_plain,
)
from pathgen.styles.natural.draft import Draft, Slot, at_next_step, at_previous_step
from pathgen.styles.natural.history import door_count
from pathgen.styles.natural.house import house_of
from pathgen.styles.natural.landmarks import add_landmarks
from pathgen.styles.natural.menu import Column, menu_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.stretches import add_sides, add_walking, tie_straights
from pathgen.styles.style import no_words_for
from pathgen.world.geometry import TURN_DEGREES, Bools, Gait, Ints, turn_between

SLIGHT_DEGREES, ABOUT_DEGREES = 45, 120
# A wider turn gets no side, since 190° to the right ends as 170° to the left does.
MOST_SIDED_DEGREES = 145
MISHEARD_DEGREES = 40  # The most by which words may miss one turn, to make up for others.
# So many claims after a turn are tried for one that shows the way.
LOOK_AHEAD = 3
NO_EXCUSE = -1


def plan(book: Phrasebook, routes: Routes, keys: Keys, thorough: bool = False) -> ClaimBatch:
    """Return one choice of claims for each route. A `thorough` one leaves out no turn."""
    draft = Draft(menu_of(house_of(routes.layout), book), routes, keys)
    says_every_turn = not draft.house.leeway.skips_turns
    add_landmarks(draft, thorough or says_every_turn)

    if says_every_turn:
        _add_gaits(draft)
        draft.say_turns(draft.turns)
        words = _nearest_words_for_turns(draft)
    else:
        excuses = _excusing_steps(draft)
        draft.say_turns(draft.turns if thorough else _turns_to_say(draft, excuses))
        words = _words_for_turns(draft, excuses)
    draft.acts[draft.said, Slot.TURN] = ACT[TURN]
    draft.claims[draft.said, Slot.TURN, Column.TURN] = words[draft.said]
    _add_places_of_turns(draft)
    _leave_before_turning(draft)

    add_walking(draft)
    tie_straights(draft)
    add_sides(draft)

    _merge_turns_into_clauses(draft)
    draft.change(Slot.TURN, draft.gait == Gait.SPOT, Column.ACT, ACT["spot"])
    _say_again(draft)
    _say_first_flight(draft)
    return draft.finished()


def _add_gaits(draft: Draft) -> None:
    """Say each leg of backing up, and each rise."""
    book, opens_leg = draft.menu.book, np.zeros_like(draft.turns)
    opens_leg[draft.routes.events.first_step] = True
    for act, example in ("back", "back up"), ("rise", "rise"), ("sink", "descend"):
        steps = (draft.gait == GAITS[act]) & (opens_leg | (act != "back"))
        if steps.any() and not book.phrases_for(Claim(act), "").total:
            raise no_words_for(GAITS[act], book.name, f'[say.{act}]\n"{example}" = 1')
        draft.acts[steps, Slot.WALK] = ACT[act]


def _excusing_steps(draft: Draft) -> Ints:
    """Return for each turn the step of the claim that lets it go unsaid, or NO_EXCUSE.

    If there was no other way to go, that is the next claim. Else it is one that shows the way.
    """
    house, turn_step = draft.house, np.flatnonzero(draft.turns)
    claim_step, claim_slot = draft.in_order()
    conditions = draft.conditions(draft.claims[claim_step, claim_slot])
    claim_signs, hides_later = conditions.signs, conditions.hides_later_signs

    # These are by turn.
    next_claim, is_first = np.searchsorted(claim_step, turn_step), draft.is_first[turn_step]
    came_by, way = draft.came_by[turn_step], way_of(draft.degrees[turn_step])
    is_forced = is_first | house.is_only_way[came_by, way]
    excuse = np.where(is_forced, claim_step[next_claim], NO_EXCUSE)
    pending = np.flatnonzero(~is_forced)
    for ahead in range(LOOK_AHEAD):
        claim = next_claim[pending] + ahead
        shows_way = house.shows_way(claim_signs[claim], came_by[pending], way[pending])
        excuse[pending[shows_way]] = claim_step[claim[shows_way]]
        pending = pending[~shows_way & ~hides_later[claim]]

    # Neither "stop" nor "walk through the room" tells a reader to turn around first.
    is_through = among(draft.acts[claim_step, claim_slot][next_claim], "cross", "along")
    turns_about = abs(draft.degrees[turn_step]) > ABOUT_DEGREES
    is_stop = claim_slot[next_claim] == Slot.STOP
    excuse[is_first & (is_stop | (is_through & turns_about))] = NO_EXCUSE

    by_step = np.full(len(draft.turns), NO_EXCUSE)
    by_step[turn_step] = excuse
    by_step[draft.routes.step_bends] = NO_EXCUSE
    return by_step


def _turns_to_say(draft: Draft, excuses: Ints) -> Bools:
    """Return the turns that people would say, and those without which the text would be untrue."""
    odds, is_slight = draft.odds, abs(draft.degrees) <= SLIGHT_DEGREES
    chance_at_start = np.where(is_slight, 0, odds["first_turn"])
    chance_later = np.where(is_slight, odds["slight_turn"], odds["turn"])
    chance = np.where(draft.is_first, chance_at_start, chance_later)
    said = draft.turns & draft.sometimes("turn", chance)
    # A stop that names no place must follow its last turn.
    has_only_plain_stop = draft.is_last & (draft.acts.sum(axis=1) == ACT[HERE])
    always_needed = (excuses == NO_EXCUSE) | has_only_plain_stop

    while True:  # Saying one turn can make another needed.
        stretch = draft.runs(said)
        # A landmark beyond the next said turn excuses nothing.
        needed = always_needed | (stretch[excuses] != stretch)
        # "Go straight" needs the reader to know which way that is.
        needed |= draft.any_in(stretch, draft.gaps(said))
        # If a said left were swapped, an unsaid right could keep the text true.
        for on_side in draft.degrees > 0, draft.degrees < 0:
            needed |= on_side & ~draft.is_first & draft.any_in_route(said & ~on_side)
        missing = draft.turns & needed & ~said
        if not missing.any():
            return said
        said |= missing


def _words_for_turns(draft: Draft, excuses: Ints) -> Ints:
    """Return for each step which of the menu's `turns` words it."""
    size, weights = abs(draft.degrees), []
    is_excused = draft.turns & ~draft.is_first & ((excuses != NO_EXCUSE) | (draft.slope != 0))
    for turn in filter(None, draft.menu.turns):
        entry = draft.menu.book.turn_entries[turn.rightward()]
        low, high = entry.spoken or entry.degrees
        is_usual = (low < size) & (size <= high)
        if not turn.side:  # A shortest path turns around only at its start.
            is_usual &= draft.is_first
        if turn.low < TURN_DEGREES:
            # With "veer" swapped, a small turn could meet it while the real one is excused.
            could_stand_in = ~draft.turns & (size > turn.low)
            is_usual &= ~(draft.any_in_route(could_stand_in) & draft.any_in_route(is_excused))
        # Where none is usual, a plain turn comes before any other that is true.
        weight = is_usual * entry.weight + 1e-6 * is_plain(turn) + 1e-12
        weights.append(turn.fits(draft.degrees) * weight)
    sums = np.array(list(accumulate(weights)))  # Far quicker than `cumsum` along this axis.
    return 1 + (sums <= uniform(draft.keys("words")) * sums[-1]).sum(axis=0)


def _nearest_words_for_turns(draft: Draft) -> Ints:
    """As `_words_for_turns`, but of the true words take those that leave a listener facing most
    nearly the right way, after all the turns so far."""
    heard, penalties = [], []
    for turn in filter(None, draft.menu.turns):
        entry = draft.menu.book.turn_entries[turn.rightward()]
        fits, size = turn.fits(draft.degrees), sum(entry.spoken or entry.degrees) / 2
        if is_about(turn):
            fits, size = fits & (abs(draft.degrees) > U_TURN_DEGREES), 180
        elif any(map(is_about, filter(None, draft.menu.turns))):
            fits &= abs(draft.degrees) <= MOST_SIDED_DEGREES
        heard.append(np.copysign(size, draft.degrees))
        is_last_resort = (abs(heard[-1] - draft.degrees) > MISHEARD_DEGREES) | (entry.weight == 0)
        penalties.append(np.where(fits, 360 * is_last_resort, np.inf))
    degrees, penalty, swerve = np.array(heard), np.array(penalties), draft.routes.step_swerve

    words, still_to_turn = np.zeros(len(swerve), np.intp), np.zeros(len(draft.routes))
    for route, step in draft.steps_by_index:
        still_to_turn[route] += swerve[step]
        misses = abs(turn_between(degrees[:, step], still_to_turn[route]))
        words[step] = np.argmin(misses + penalty[:, step], axis=0)
        still_to_turn[route] -= degrees[words[step], step] * draft.turns[step]
    return 1 + words


def _add_places_of_turns(draft: Draft) -> None:
    """Say where a turn is made: at the top of the stairs, at the end of the hall, at the couch."""
    house, slope = draft.house, draft.slope
    edges = np.where(draft.said & ~draft.is_first, draft.came_by, -1)
    drawn, chance = draft.draw("arrive", edges, "arrive")
    act, kind = drawn[:, Column.ACT], drawn[:, Column.KIND]

    # A place on stairs is at the end of those just taken: the route does not climb on at once.
    coming_slope = np.where(draft.is_last | (slope != 0), slope, at_next_step(slope))
    flight_is_over = (coming_slope != at_previous_step(slope)) | among(act, "landing")
    ends_flight = at_previous_step(draft.on_flight) & flight_is_over
    # Another landmark must be new to the text, and stairs are none on a route that takes some.
    plain_kind, is_new = house.plain_kind[kind], np.zeros_like(draft.said)
    is_new[draft.first_of_each_kind(np.flatnonzero(act), plain_kind)] = True
    is_new &= ~draft.recurs_in(house.plain_kind[draft.claims[:, :, Column.KIND]], plain_kind)
    is_new &= (kind != house.stairs) | ~draft.any_in_route(slope != 0)
    suits = np.where(among(act, *ON_STAIRS), ends_flight, is_new) | among(act, *ENDS)

    # A stretch of which nothing else is said is mostly tied to what ends it.
    is_silent = ~draft.says_a_move()
    ends_silence = at_previous_step(is_silent) & (chance > 0)
    wanted = suits & draft.sometimes(
        "arrives", np.maximum(chance, ends_silence * draft.odds["tie"])
    )
    draft.claims[wanted, Slot.ARRIVE] = drawn[wanted]


def _leave_before_turning(draft: Draft) -> None:
    """A turn in a doorway is "exit the bedroom and turn left", and not the other way round."""
    in_doorway = draft.said & ~draft.is_first & draft.house.in_doorway[draft.edge]
    moved = in_doorway & draft.knows_facing & ~draft.has(Slot.ARRIVE) & ~draft.has(Slot.WALK)
    draft.claims[moved, Slot.ARRIVE] = draft.claims[moved, Slot.LEAVE]
    draft.claims[moved, Slot.LEAVE] = 0


def _merge_turns_into_clauses(draft: Draft) -> None:
    """A left or right may share a clause with its place, or else with its step's first move."""
    turn, stretch = draft.claims[:, Slot.TURN, Column.TURN].copy(), draft.stretch
    odds = np.array([draft.menu.book.odds["with_turn"].get(act, 0) for act in ACTS])
    moves = np.count_nonzero(draft.acts[:, Slot.MOVES], axis=1)
    moves_in_stretch = np.bincount(stretch, moves)[stretch]

    def merge(slot: int, wanted: Bools) -> Bools:
        wanted = wanted & draft.sometimes(f"joins {slot}", odds[draft.acts[:, slot]])
        merged = draft.change(slot, wanted, Column.TURN, turn)
        draft.claims[merged, Slot.TURN] = 0
        return merged

    # "At the couch, turn left" needs some walking to be said before it.
    pending = _sides_of(draft, turn) != 0
    has_walked = at_previous_step(moves_in_stretch > 0)
    at_place = merge(Slot.ARRIVE, pending & has_walked & ~draft.has(Slot.ARRIVE, "leave"))
    unnamed = at_place & draft.has(Slot.ARRIVE, *ON_STAIRS) & draft.sometimes("bare_place")
    draft.change(Slot.ARRIVE, unnamed, Column.NOUN, 0)

    # "Turn left into the hall. Turn right" would say no walking between the turns.
    pending &= ~at_place & ((moves_in_stretch > 1) | draft.any_in(stretch, draft.is_last))
    for slot in Slot.WALK, Slot.LEAVE, Slot.ENTER, Slot.CLIMB:
        merged = merge(slot, pending)
        pending &= ~draft.has(slot)
        if slot == Slot.ENTER:
            _count_doors(draft, merged)


def _sides_of(draft: Draft, turns: Ints) -> Ints:
    return np.array([turn.side if turn else 0 for turn in draft.menu.turns])[turns]


def _count_doors(draft: Draft, turns_into: Bools) -> None:
    """Say "the first door on the left", where nobody could count otherwise."""
    house, counts = draft.house, np.zeros(len(turns_into), np.intp)
    from_hall = (
        turns_into & draft.has(Slot.ENTER, "door") & (house.old[draft.edge] == house.hallway)
    )
    for step in np.flatnonzero(from_hall & draft.sometimes("first_door")).tolist():
        counts[step] = door_count(house, draft.trail.walk_to(step), strictly=True)
    draft.change(Slot.ENTER, counts > 0, Column.NTH, counts)


def _say_again(draft: Draft) -> None:
    """A bare turn to the side of the last one is "left again", if none went unsaid between."""
    steps = np.flatnonzero(draft.turns)
    sides = _sides_of(draft, draft.claims[steps, :, Column.TURN].max(axis=1))  # 0 if unsaid.
    in_same_route = np.diff(draft.route[steps], prepend=-1) == 0
    repeats = np.zeros_like(draft.turns)
    repeats[steps] = (sides * np.roll(sides, 1) > 0) & in_same_route
    # Right after the last one, it always is.
    follows_at_once = at_previous_step(draft.said & ~draft.acts[:, Slot.WALK :].any(axis=1))
    wanted = repeats & (follows_at_once | draft.sometimes("again")) & draft.has(Slot.TURN, TURN)
    draft.change(Slot.TURN, wanted, Column.ACT, ACT[AGAIN])


def _say_first_flight(draft: Draft) -> None:
    """The first of several may be called so. People count the later ones in too many ways."""
    steps = np.flatnonzero(draft.has(Slot.CLIMB, "up", "down"))
    _, first, flights = np.unique(draft.route[steps], return_index=True, return_counts=True)
    wanted = np.zeros_like(draft.turns)
    wanted[steps[first[flights > 1]]] = True
    wanted &= draft.claims[:, Slot.CLIMB, Column.TURN] == 0
    draft.change(Slot.CLIMB, wanted & draft.sometimes("first_flight"), Column.NTH, 1)
