"""Tying "go straight" to what ends the stretch, as in "walk straight into the kitchen"."""

import numpy as np

from pathgen.styles.natural.claims import ACT, HERE
from pathgen.styles.natural.draft import CLIMB, ENTER, STOP, WALK, Draft
from pathgen.styles.natural.menu import ACT_, STOPS, STRAIGHT
from pathgen.world.geometry import Bools, Ints


def tie_stretches(draft: Draft, said: Bools) -> None:
    """A claim that is `straight` speaks of the steps before and after it, so no "go straight"
    stands beside it. Nor does a second claim that is."""
    steady = ~draft.anywhere(draft.turns & ~said, draft.stretches(said))
    for _ in range(2):  # In "straight, A, straight, B, straight, C", A is tied first, and then C.
        step, slot, claims = _in_order(draft)
        is_ahead = claims[:, ACT_] == ACT["ahead"]
        wanted = np.roll(is_ahead & steady[step] & ~np.roll(claims[:, STRAIGHT] > 0, 1), 1)
        wanted &= _may_be_straight(draft, claims)
        claims[wanted & ~np.roll(wanted, 2), STRAIGHT] = 1
        straight = claims[:, STRAIGHT] > 0
        claims[is_ahead & steady[step] & (np.roll(straight, 1) | np.roll(straight, -1))] = 0
        draft.claims[step, slot] = claims
    _walk_to_the_stop(draft, steady)

    step, slot, claims = _in_order(draft)
    wanted = (steady & ~draft.turns & draft.sometimes("straight"))[step]
    wanted &= (slot >= WALK) & (slot <= ENTER)
    taken = (claims[:, ACT_] == ACT["ahead"]) | (claims[:, STRAIGHT] > 0)
    wanted &= ~(np.roll(taken | wanted, 1) | np.roll(taken, -1)) & _may_be_straight(draft, claims)
    draft.claims[step[wanted], slot[wanted], STRAIGHT] = 1


def _in_order(draft: Draft) -> tuple[Ints, Ints, Ints]:
    """Return the step, the slot and a copy of every claim. Each walk's last is its stop."""
    step, slot = np.nonzero(draft.acts)
    return step, slot, draft.claims[step, slot]


def _may_be_straight(draft: Draft, claims: Ints) -> Bools:
    straight = claims.copy()
    straight[:, STRAIGHT] = 1
    return draft.menu.can_say(straight)


def _walk_to_the_stop(draft: Draft, steady: Bools) -> None:
    """Reword "go straight and stop by the sink" as "go straight to the sink and stop"."""
    step, slot, claims = _in_order(draft)
    at = np.flatnonzero((slot == STOP) & np.roll(claims[:, ACT_] == ACT["ahead"], 1))
    at = at[(steady & draft.sometimes("tie"))[step[at]]]
    places = claims[at]
    places[:, STOPS], places[:, STRAIGHT] = 0, 1
    moved = draft.menu.can_say(places)
    last, ahead = step[at[moved]], at[moved] - 1
    draft.claims[step[ahead], slot[ahead]] = 0
    # No stairs are said of that step, so their slot is free.
    draft.claims[last, CLIMB], draft.claims[last, STOP] = places[moved], 0
    draft.claims[last, STOP, ACT_], draft.claims[last, STOP, STOPS] = ACT[HERE], 1
