"""Tying "go straight" to what ends the stretch, as in "walk straight into the kitchen"."""

import numpy as np

from pathgen.styles.natural.claims import ACT, HERE
from pathgen.styles.natural.draft import CLIMB, ENTER, STOP, WALK, Draft
from pathgen.styles.natural.menu import ACT_, STOPS, STRAIGHT
from pathgen.world.geometry import Bools, Ints


def tie_stretches(draft: Draft, said: Bools) -> None:
    """Make some claims `straight`, and drop each "go straight" beside one, since it speaks of the
    steps before and after it. No two claims in a row are straight."""
    step, slot = draft.in_order()
    steady = ~draft.anywhere(draft.turns & ~said, draft.stretches(said))[step]
    ahead, straight = draft.acts[step, slot] == ACT["ahead"], np.zeros(len(step), dtype=bool)
    sizes = np.bincount(draft.walk[step])
    size, place = sizes.repeat(sizes), np.arange(len(step)) - (sizes.cumsum() - sizes).repeat(sizes)

    def back(true: Bools, by: int) -> Bools:
        """Whether it is so of the claim that many before, in the same walk."""
        return np.roll(true, by) & (place >= by if by > 0 else place - by < size)

    def make_straight(wanted: Bools) -> None:
        at = np.flatnonzero(wanted & ~straight)
        straight[at[draft.menu.can_say(_as_straight(draft.claims[step[at], slot[at]]))]] = True

    for _ in range(2):  # In "straight, A, straight, B, straight, C", A is tied first, and then C.
        make_straight(back(ahead & steady, 1) & ~back(straight, 2) & (slot != STOP))
        straight &= ~back(straight, 2) | ~back(ahead, 1)
    # "Go straight and stop by the sink" becomes "go straight to the sink and stop".
    at_stop = (slot == STOP) & back(ahead & steady, 1) & ~back(straight, 2)
    make_straight(at_stop & draft.sometimes("tie")[step])

    wanted = steady & (~draft.turns & draft.sometimes("straight"))[step]
    wanted &= (slot >= WALK) & (slot <= ENTER)
    make_straight(wanted & ~back(ahead | straight | wanted, 1) & ~back(ahead | straight, -1))

    needless = ahead & steady & (back(straight, 1) | back(straight, -1))
    draft.claims[step[needless], slot[needless]] = 0
    draft.claims[step[straight], slot[straight], STRAIGHT] = 1
    last = step[straight & (slot == STOP)]
    # No stairs are said of that step, so their slot is free.
    draft.claims[last, CLIMB], draft.claims[last, STOP] = _as_straight(draft.claims[last, STOP]), 0
    draft.claims[last, STOP, ACT_], draft.claims[last, STOP, STOPS] = ACT[HERE], 1


def _as_straight(claims: Ints) -> Ints:
    claims[:, STRAIGHT], claims[:, STOPS] = 1, 0
    return claims
