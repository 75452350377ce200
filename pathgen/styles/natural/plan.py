"""From walks to claims: their landmarks, and the turns that must or might be said among them."""

from itertools import accumulate

import numpy as np

from pathgen.routes.turns import way_of
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys, uniform
from pathgen.styles.natural.claims import ACT, ACTS, AGAIN, ENDS, HERE, ON_STAIRS, TURN, among
from pathgen.styles.natural.draft import ARRIVE, CLIMB, ENTER, LEAVE, STOP, TURNING, WALK, Draft
from pathgen.styles.natural.history import door_count
from pathgen.styles.natural.house import house_of
from pathgen.styles.natural.landmarks import add_landmarks
from pathgen.styles.natural.menu import (
    ACT_,
    KIND,
    NOUN,
    NTH,
    SIDE,
    TURN_,
    menu_of,
    unique_rows,
)
from pathgen.styles.natural.phrasebook import WAY_DEGREES, Phrasebook
from pathgen.styles.natural.speak import ClaimRoutes
from pathgen.styles.natural.straight import tie_stretches
from pathgen.styles.natural.truth import Test, tests_of
from pathgen.world.geometry import SUCCESS_METRES, TURN_DEGREES, Bools, Ints

SLIGHT_DEGREES, ABOUT_DEGREES, U_TURN_DEGREES = 45, 120, 135
# Two turns may be said with no walk between them if they are this near.
BRIEF_METRES = 1.2
# So many claims after a turn are tried for one that settles it.
LOOK_AHEAD = 3


def plan(book: Phrasebook, walks: Walks, keys: Keys, thorough: bool = False) -> ClaimRoutes:
    """One choice of claims for each walk. A `thorough` one leaves out no turn."""
    draft = Draft(menu_of(house_of(walks.scan), book), walks, keys, thorough)
    add_landmarks(draft)
    excuse = _excuses(draft)
    said = draft.turns if thorough else _turns_to_say(draft, excuse)
    draft.acts[said, TURNING] = ACT[TURN]
    needless = draft.turns & ~draft.is_first & ((excuse >= 0) | (draft.slope != 0))
    draft.claims[said, TURNING, TURN_] = _turn_words(draft, needless)[said]
    _add_arrivals(draft, said)
    _add_going(draft, said)
    tie_stretches(draft, said)
    _add_sides(draft, said)
    _join_turns(draft, said)
    _say_again(draft, said)
    _count_flights(draft)
    return draft.routes()


def _tests(draft: Draft, claims: Ints) -> tuple[list[Test], Ints]:
    distinct, index = unique_rows(claims)
    tests = tests_of(draft.house, draft.menu.book)
    return [tests[draft.menu.claim(*row)[0]] for row in distinct], index


def _excuses(draft: Draft) -> Ints:
    """For each turn, the step of the claim that lets it go unsaid, or -1. That is the next claim
    if the turn has no counterfactual, and else one that settles it."""
    house = draft.house
    step, slot = draft.in_order()
    tests, test = _tests(draft, draft.claims[step, slot])
    signs = np.array([own.signs for own in tests], dtype=object)[test]
    is_last = np.array([own.is_last for own in tests])[test]
    at = np.flatnonzero(draft.turns)
    following = np.searchsorted(step, at)
    choice = draft.came_by[at], way_of(draft.degrees[at])
    free = draft.is_first[at] | house.free[choice]
    excuse, looking = np.where(free, step[following], -1), np.flatnonzero(~free)
    for ahead in range(LOOK_AHEAD):
        claim, own = following[looking] + ahead, (choice[0][looking], choice[1][looking])
        settles = (signs[claim] & house.toward[own] != 0) & (signs[claim] & house.against[own] == 0)
        excuse[looking[settles]] = step[claim[settles]]
        looking = looking[~settles & ~is_last[claim]]
    found = np.full(len(draft.turns), -1)
    # "Walk through the room" does not tell a reader to turn around first.
    behind = (abs(draft.degrees[at]) > ABOUT_DEGREES) & among(
        draft.acts[step, slot][following], "cross", "along"
    )
    found[at] = np.where(draft.is_first[at] & (behind | (slot[following] == STOP)), -1, excuse)
    found[draft.walks.step_bends] = -1
    return found


def _turns_to_say(draft: Draft, excuse: Ints) -> Bools:
    """Those that people would, and then those without which the text would be untrue."""
    odds, slight = draft.odds, abs(draft.degrees) <= SLIGHT_DEGREES
    usual = np.where(slight, odds["slight_turn"], odds["turn"])
    chance = np.where(draft.is_first, ~slight * odds["first_turn"], usual)
    said = draft.turns & draft.sometimes("turn", chance)
    while True:
        stretch, unsaid = draft.stretches(said), draft.turns & ~said & ~draft.is_first
        needed = draft.turns & ((excuse < 0) | (stretch[excuse] != stretch))
        # A stop that names no place must follow its last turn.
        needed |= draft.turns & draft.is_last & (draft.acts.sum(axis=1) == ACT[HERE])
        # "Go straight" needs the reader to know which way that is.
        needed |= draft.turns & draft.anywhere(draft.gaps(said), stretch)
        # Else a said left could be swapped for an unsaid right, and the text stay true.
        for side in draft.degrees > 0, draft.degrees < 0:
            needed |= unsaid & side & draft.anywhere(said & ~side)
        if not (needed & ~said).any():
            return said
        said |= needed


def _turn_words(draft: Draft, needless: Bools) -> Ints:
    """Which of the menu's turns words each step."""
    degrees, weights = draft.degrees, []
    for turn in filter(None, draft.menu.turns):
        low, high, odds = draft.menu.book.spoken[turn.rightward()]
        usual = (low < abs(degrees)) & (abs(degrees) <= high)
        if draft.walks.scan.shows_other_ways:
            usual &= draft.is_first | (turn.side != 0)
        else:  # A trajectory may turn back in mid-route, as a shortest path never does.
            usual &= (abs(degrees) > U_TURN_DEGREES) == (turn.side == 0)
        if turn.low < TURN_DEGREES:
            # A bend could stand in for it, and a needless turn drop out: then a swap stays true.
            bends = ~draft.turns & (abs(degrees) > turn.low)
            usual &= ~(draft.anywhere(bends) & draft.anywhere(needless))
        plain = turn[1:] == WAY_DEGREES
        # Where none is usual, a plain turn comes before any other that is true.
        weights.append(turn.fits(degrees) * (usual * odds + 1e-6 * plain + 1e-12))
    sums = np.array(list(accumulate(weights)))  # Far quicker than `cumsum` along this axis.
    return 1 + (sums <= uniform(draft.keys("words")) * sums[-1]).sum(axis=0)


def _add_arrivals(draft: Draft, said: Bools) -> None:
    """Where a turn is made: at the end of the hall, at the couch, or just out of the bedroom."""
    defined, at_turn = draft.house.defined, said & ~draft.is_first
    claims, odds = draft.draw("arrive", np.where(at_turn, draft.came_by, -1), "arrive")
    act, kind = claims[:, ACT_], claims[:, KIND]
    # It is no top or bottom if the walk climbs on at once.
    soon = np.where(draft.is_last | (draft.slope != 0), draft.slope, np.roll(draft.slope, -1))
    ends = (soon != np.roll(draft.slope, 1)) | among(act, "landing")
    # A landmark must be new to the text, and stairs be those just taken, or the walk's only ones.
    plain, at = defined.plain_kind[kind], np.flatnonzero(act)
    new = ~draft.among_those(plain, defined.plain_kind[draft.claims[:, :, KIND]])
    new[np.delete(at, np.unique(draft.in_walk(plain)[at], return_index=True)[1])] = False
    new &= (kind != defined.stairs) | ~draft.anywhere(draft.slope != 0)
    fits = np.where(among(act, *ON_STAIRS), np.roll(draft.on_flight, 1) & ends, new)
    # A stretch of which nothing else is said is tied to what ends it.
    is_silent = ~draft.anywhere(np.any(draft.acts[:, WALK:STOP], axis=1), draft.stretches(said))
    odds = np.maximum(odds, np.roll(is_silent, 1) * (odds > 0) * draft.odds["tie"])
    wanted = (fits | among(act, *ENDS)) & draft.sometimes("arrives", odds)
    draft.claims[wanted, ARRIVE] = claims[wanted]

    in_door = at_turn & defined.in_doorway[draft.edge] & ~draft.acts[:, [ARRIVE, WALK]].any(axis=1)
    in_door &= ~draft.anywhere(draft.turns & ~said, draft.stretches(said))
    draft.claims[in_door, ARRIVE] = draft.claims[in_door, LEAVE]
    draft.claims[in_door, LEAVE] = 0


def _add_going(draft: Draft, said: Bools) -> None:
    """Say some walking between two turns that lie apart, and wherever two steps would go unsaid."""
    moves = draft.acts[:, WALK:STOP].sum(axis=1) > 0
    silent = ~draft.anywhere(moves, draft.stretches(said))
    # "Turn left and wait there" must end within reach of the goal.
    is_far = among(draft.acts[:, STOP], HERE) & (draft.house.across[draft.edge] > SUCCESS_METRES)
    silent &= np.where(said, ~draft.is_last | is_far, draft.is_first & ~draft.turns)
    all_said = ~draft.anywhere(draft.turns & ~said, draft.stretches(said))
    # A landmark that ends the stretch is better than either, and is tied to it later.
    ends_well = draft.anywhere(np.roll(draft.acts[:, ARRIVE] > 0, -1), draft.stretches(said))
    _add_room_walks(draft, silent & all_said & ~ends_well)
    is_brief = said & np.roll(said, -1) & (draft.house.across[draft.edge] < BRIEF_METRES)
    silent &= (draft.acts[:, WALK] == 0) & ~(is_brief & ~draft.is_first & (draft.slope == 0))
    draft.acts[silent, WALK] = ACT["ahead"]
    climbing = silent & draft.on_flight & all_said
    draft.acts[climbing, WALK] = np.where(draft.slope > 0, ACT["up"], ACT["down"])[climbing]
    draft.acts[draft.gaps(said), WALK] = ACT["ahead"]


def _add_room_walks(draft: Draft, wanted: Bools) -> None:
    """Say "down the hall", or "through the kitchen" if that is not said yet."""
    defined, kind = draft.house.defined, draft.house.defined.old[draft.edge]
    in_hall, inside = kind == defined.hallway, ~draft.house.changes[draft.edge] & (draft.slope == 0)
    crossed = np.where(among(draft.acts[:, WALK], "cross"), draft.claims[:, WALK, KIND], 0)
    crosses = wanted & inside & ~defined.is_passage(kind) & ~draft.among_those(kind, crossed)
    at = np.flatnonzero(crosses & draft.sometimes("through_the_room"))
    at = at[np.unique(draft.in_walk(kind)[at], return_index=True)[1]]
    at = np.r_[at, np.flatnonzero(wanted & inside & in_hall & draft.sometimes("down_the_hall"))]
    at = at[defined.new[draft.edge[at]] == kind[at]]
    claims = draft.claims[at, WALK]
    claims[:, ACT_], claims[:, KIND] = np.where(in_hall[at], ACT["along"], ACT["cross"]), kind[at]
    claims[:, NOUN] = draft.noun(kind[at], at, vague=~in_hall[at])
    fits = draft.menu.can_say(claims) & (claims[:, NOUN] > 0)
    draft.claims[at[fits], WALK] = claims[fits]


def _add_sides(draft: Draft, said: Bools) -> None:
    """Say a landmark's side, where no turn leaves the facing in doubt."""
    steady = ~draft.turns & ~draft.anywhere(draft.turns & ~said, draft.stretches(said))
    facts = np.bitwise_or.reduceat(draft.house.bits[draft.edge], draft.walks.first_step)
    for slot, act, odds in (WALK, "pass", "side"), (STOP, "by", "stop_side"):
        wanted = steady & among(draft.acts[:, slot], act) & draft.sometimes(odds)
        at = np.flatnonzero(wanted & (draft.sides[:, slot] != 0))
        mirrored = draft.claims[at, slot]
        mirrored[:, SIDE] = -draft.sides[at, slot]
        tests, test = _tests(draft, mirrored)
        other_side = np.array([own.facts for own in tests], dtype=object)[test]
        near = facts[draft.walk[at]] if slot == WALK else draft.house.bits[draft.edge[at]]
        wanted[at] = other_side & near == 0
        draft.change(slot, wanted, SIDE, draft.sides[:, slot])


def _join_turns(draft: Draft, said: Bools) -> None:
    """A turn may share a clause with its place or its move, as in "turn left into the kitchen"."""
    menu, turn = draft.menu, draft.claims[:, TURNING, TURN_].copy()
    odds = np.array([menu.book.odds["with_turn"].get(act, 0) for act in ACTS])
    alone = said & (turn > 0) & np.array([bool(own and own.side) for own in menu.turns])[turn]
    stretch, moves = draft.stretches(said), np.count_nonzero(draft.acts[:, WALK:STOP], axis=1)
    # "Turn left into the hall. Turn right" would say no walk between them.
    walks_on = (np.bincount(stretch, moves)[stretch] > 1) | draft.anywhere(draft.is_last, stretch)
    walked = np.roll(draft.anywhere(moves > 0, stretch), 1)
    for slot in ARRIVE, WALK, LEAVE, ENTER, CLIMB:
        wanted = alone & draft.sometimes(f"joins {slot}", odds[draft.acts[:, slot]])
        wanted &= walked & ~among(draft.acts[:, slot], "leave") if slot == ARRIVE else walks_on
        joined = draft.change(slot, wanted, TURN_, turn)
        draft.claims[joined, TURNING] = 0
        alone &= ~joined & ((draft.acts[:, slot] == 0) | (slot == ARRIVE))
        if slot == ENTER:
            _count_doors(draft, joined)
        elif slot == ARRIVE:
            bare = joined & among(draft.acts[:, slot], *ON_STAIRS) & draft.sometimes("bare_place")
            draft.change(slot, bare, NOUN, 0)


def _say_again(draft: Draft, said: Bools) -> None:
    """A bare turn to the side of the last one is "left again", if none went unsaid between."""
    at = np.flatnonzero(draft.turns)
    side = np.array([own.side if own else 0 for own in draft.menu.turns])
    sides = side[draft.claims[at, :, TURN_].max(axis=1)] * said[at]
    repeats = (sides * np.roll(sides, 1) > 0) & (np.diff(draft.walk[at], prepend=-1) == 0)
    wanted = draft.sometimes("again") | ~np.roll(draft.acts[:, WALK:].any(axis=1), 1) & np.roll(
        said, 1
    )
    wanted[at[~repeats]] = False
    draft.change(TURNING, wanted & said, ACT_, ACT[AGAIN])


def _count_flights(draft: Draft) -> None:
    """The first of several may be called so. People count the later ones in too many ways."""
    at = np.flatnonzero(among(draft.acts[:, CLIMB], "up", "down"))
    _, first, flights = np.unique(draft.walk[at], return_index=True, return_counts=True)
    wanted = np.zeros_like(draft.turns)
    wanted[at[first[flights > 1]]] = True
    wanted &= draft.claims[:, CLIMB, TURN_] == 0
    draft.change(CLIMB, wanted & draft.sometimes("first_flight"), NTH, 1)


def _count_doors(draft: Draft, joined: Bools) -> None:
    defined, counts = draft.house.defined, np.zeros(len(joined), np.intp)
    doors = joined & among(draft.acts[:, ENTER], "door") & draft.sometimes("first_door")
    for at in np.flatnonzero(doors & (defined.old[draft.edge] == defined.hallway)).tolist():
        counts[at] = door_count(draft.house, draft.steps_to(at), strictly=True)
    draft.change(ENTER, counts > 0, NTH, counts)
