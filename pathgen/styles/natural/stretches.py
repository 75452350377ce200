"""What to say between one said turn and the next: some walking, "straight", and sides."""

import numpy as np

from pathgen.styles.natural.claims import ACT, HERE
from pathgen.styles.natural.draft import Draft, Slot, at_next_step
from pathgen.styles.natural.menu import Column
from pathgen.world.geometry import Bools, Gait, Ints

# Two turns may be said with no walk between them if they are this near.
BRIEF_METRES = 1.2


def add_walking(draft: Draft) -> None:
    """Say some walking in each stretch that has none, and wherever two steps would go unsaid."""
    metres, said = draft.house.across[draft.edge], draft.said
    # It is said at the stretch's first step. A last turn needs none, unless the text would be
    # "turn left and wait there" with the goal out of reach.
    stops_far_off = draft.has(Slot.STOP, HERE) & (metres > draft.house.leeway.last_step_metres)
    needed = np.where(said, ~draft.is_last | stops_far_off, draft.is_first & ~draft.turns)
    needed = (needed | draft.shifts) & (draft.gait == Gait.FORWARD) & ~draft.says_a_move()

    # A landmark that ends the stretch is better than its room, and is tied to "go straight" later.
    ends_at_landmark = draft.any_in(draft.stretch, at_next_step(draft.has(Slot.ARRIVE)))
    _walk_through_rooms(draft, needed & draft.knows_facing & ~ends_at_landmark)

    turns_again = said & at_next_step(said) & ~draft.is_first & ~draft.shifts
    is_brief = turns_again & (metres < BRIEF_METRES) & (draft.slope == 0)
    is_brief &= ~draft.is_last
    needed &= ~draft.has(Slot.WALK) & ~is_brief
    draft.acts[needed, Slot.WALK] = ACT["ahead"]
    climbs_on = needed & draft.on_flight & draft.knows_facing
    draft.acts[climbs_on, Slot.WALK] = np.where(draft.slope[climbs_on] > 0, ACT["up"], ACT["down"])
    draft.acts[draft.gaps(said), Slot.WALK] = ACT["ahead"]


def _walk_through_rooms(draft: Draft, wanted: Bools) -> None:
    """Say "down the hall", or "through the kitchen" if that is not said yet."""
    house, kind = draft.house, draft.house.old[draft.edge]
    wanted = wanted & ~house.changes[draft.edge] & (draft.slope == 0)
    crossed = np.where(draft.has(Slot.WALK, "cross"), draft.claims[:, Slot.WALK, Column.KIND], 0)
    in_new_room = wanted & ~house.is_passage(kind) & ~draft.recurs_in(crossed, kind)
    in_rooms = np.flatnonzero(in_new_room & draft.sometimes("through_the_room"))
    in_halls = np.flatnonzero(wanted & (kind == house.hallway) & draft.sometimes("down_the_hall"))
    steps = np.r_[draft.first_of_each_kind(in_rooms, kind), in_halls]
    steps = steps[house.new[draft.edge[steps]] == kind[steps]]  # It may end with no label.

    claims, is_hall = draft.claims[steps, Slot.WALK], kind[steps] == house.hallway
    claims[:, Column.ACT] = np.where(is_hall, ACT["along"], ACT["cross"])
    claims[:, Column.KIND] = kind[steps]
    claims[:, Column.NOUN] = draft.noun(kind[steps], steps, may_be_vague=~is_hall)
    sayable = draft.menu.can_say(claims) & (claims[:, Column.NOUN] > 0)
    draft.claims[steps[sayable], Slot.WALK] = claims[sayable]


def tie_straights(draft: Draft) -> None:
    """Make some claims `straight`, as in "walk straight into the kitchen".

    Such a claim speaks of the steps before and after it, so each "go straight" beside it is
    dropped. No two claims in a row are straight. The arrays here are by claim, and not by step.
    """
    step, slot = draft.in_order()
    route, is_stop, knows_facing = draft.route[step], slot == Slot.STOP, draft.knows_facing[step]
    is_ahead = draft.acts[step, slot] == ACT["ahead"]
    straight = np.zeros(len(step), dtype=bool)

    def shifted(true: Bools, by: int) -> Bools:
        """Whether it is so of the claim that many earlier in the text, or later if negative."""
        source = np.arange(len(step)) - by
        inside = source.clip(0, len(step) - 1)
        return true[inside] & (inside == source) & (route[inside] == route)

    def make_straight(wanted: Bools) -> None:
        at = np.flatnonzero(wanted & ~straight)
        straight[at[draft.menu.can_say(_as_straight(draft.claims[step[at], slot[at]]))]] = True

    # A claim takes over the "go straight" before it, unless the claim before that one has.
    after_ahead = shifted(is_ahead, 1)
    for _ in range(2):  # In "straight, A, straight, B, straight, C", A is tied first, and then C.
        make_straight(after_ahead & shifted(knows_facing, 1) & ~shifted(straight, 2) & ~is_stop)
        straight &= ~(after_ahead & shifted(straight, 2))
    may_tie_stop = is_stop & after_ahead & shifted(knows_facing, 1) & ~shifted(straight, 2)
    make_straight(may_tie_stop & draft.sometimes("tie")[step])

    # A few other moves are called straight too.
    wanted = knows_facing & (~draft.turns & draft.sometimes("straight"))[step]
    wanted &= (slot >= Slot.WALK) & (slot <= Slot.ENTER)
    taken = is_ahead | straight
    make_straight(wanted & ~shifted(taken | wanted, 1) & ~shifted(taken, -1))

    needless = is_ahead & knows_facing & (shifted(straight, 1) | shifted(straight, -1))
    draft.claims[step[needless], slot[needless]] = 0
    draft.claims[step[straight], slot[straight], Column.STRAIGHT] = 1
    # "Go straight and stop by the sink" becomes "go straight to the sink and stop". No stairs are
    # said of that step, so their slot is free.
    last = step[straight & is_stop]
    draft.claims[last, Slot.CLIMB] = _as_straight(draft.claims[last, Slot.STOP])
    draft.claims[last, Slot.STOP] = 0
    draft.acts[last, Slot.STOP], draft.claims[last, Slot.STOP, Column.STOPS] = ACT[HERE], 1


def _as_straight(claims: Ints) -> Ints:
    claims[:, Column.STRAIGHT], claims[:, Column.STOPS] = 1, 0
    return claims


def add_sides(draft: Draft) -> None:
    """Say a landmark's side, where the facing is in no doubt and no like one is on the other."""
    of_step = draft.house.bits[draft.edge]
    of_route = np.bitwise_or.reduceat(of_step, draft.routes.first_step)[draft.route]
    cases = (Slot.WALK, "pass", "side", of_route), (Slot.STOP, "by", "stop_side", of_step)
    for slot, act, choice, facts in cases:
        sides = draft.sides[:, slot]
        wanted = draft.has(slot, act) & draft.knows_facing & ~draft.turns & draft.sometimes(choice)
        wanted &= draft.gait == Gait.FORWARD
        steps = np.flatnonzero(wanted & (sides != 0))
        mirrored = draft.claims[steps, slot]
        mirrored[:, Column.SIDE] = -sides[steps]
        wanted[steps] = (draft.conditions(mirrored).facts & facts[steps]) == 0
        draft.change(slot, wanted, Column.SIDE, sides)
