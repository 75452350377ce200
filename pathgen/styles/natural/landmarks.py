"""Which of the true things to say of each walk: its stairs, its stop, and what it passes."""

import numpy as np

from pathgen.styles.natural.claims import ACT, DEPTHS, ENDS, HERE, ON_STAIRS, STARTED, among
from pathgen.styles.natural.draft import CLIMB, ENTER, LEAVE, STOP, WALK, Draft
from pathgen.styles.natural.history import history_fits
from pathgen.styles.natural.menu import ACT_, KIND, NOUN, OTHER, SIDE, STOPS
from pathgen.world.interior import is_flight

# A draw may not suit its walk, as "the top of the stairs" that were not taken does not.
STOP_DRAWS = 3


def add_landmarks(draft: Draft) -> None:
    _add_stairs(draft)
    _add_stop(draft)
    _add_crossings(draft)
    _add_walking(draft)
    _name_each_once(draft)


def _add_stairs(draft: Draft) -> None:
    """Each flight is said at its first step, unless it is a mere step or slope."""
    house, edge, slope = draft.house, draft.edge, draft.slope
    # A reader might take a landing for the end, so what follows one is said again.
    run = draft.stretches(slope == 0)
    at = np.flatnonzero(slope)
    opens = (np.diff(run[at], prepend=-1) != 0) | (np.diff(slope[at], prepend=0) != 0)
    flight = np.cumsum(opens) - 1
    rise, across, steep = (
        np.bincount(flight, own[edge[at]]).astype(float)
        for own in (house.rise, house.across, house.steep)
    )
    said = (is_flight(rise, across) | (steep > 0))[flight]
    first = at[said & opens]
    draft.acts[first, CLIMB] = np.where(slope[first] > 0, ACT["up"], ACT["down"])
    draft.on_flight[at[said]] = True


def _add_stop(draft: Draft) -> None:
    stops, waiting, on_flight = draft.claims[:, STOP], draft.is_last.copy(), draft.on_flight
    stops[waiting, ACT_], stops[waiting, STOPS] = ACT[HERE], 1
    level, defined = ~draft.anywhere(draft.slope != 0), draft.house.defined
    for attempt in range(STOP_DRAWS):
        drawn, odds = draft.draw("stop", np.where(waiting, draft.edge, -1), f"stop {attempt}")
        if not attempt:
            waiting &= draft.sometimes("place", odds / (odds + draft.odds["plain_stop"] + 1e-9))
        act = drawn[:, ACT_]
        on_them = on_flight & among(act, *ON_STAIRS, "in")
        fits = waiting & (act > 0) & ((drawn[:, KIND] != defined.stairs) | level | on_them)
        visited = draft.among_those(drawn[:, KIND], defined.old[draft.edge])
        fits &= ~(visited & among(act, "by", "facing"))
        fits &= on_flight | ~among(act, "landing", *STARTED)
        for at in np.flatnonzero(fits & among(act, *DEPTHS, *STARTED)).tolist():
            claim, _ = draft.menu.claim(*drawn[at].tolist())
            fits[at] = history_fits(draft.house, claim, draft.steps_to(at))
        stops[fits] = drawn[fits]
        if not (waiting := waiting & ~fits).any():
            break

    # "Enter the bedroom and wait in the doorway", "go up the stairs and stop at the top".
    act, passage = stops[:, ACT_], defined.is_passage(stops[:, KIND])
    just_said = among(act, "entered", "doorway") | (among(act, *ON_STAIRS) & on_flight)
    bare = just_said & draft.sometimes("bare_place") | (among(act, "doorway") & passage)
    draft.change(STOP, bare, NOUN, 0)


def _add_crossings(draft: Draft) -> None:
    defined, odds = draft.house.defined, draft.odds
    old, new, changes = defined.old[draft.edge], defined.new[draft.edge], draft.house.changes
    visit = draft.stretches(np.roll(changes[draft.edge], 1))
    first_room = visit == visit[draft.walks.first_step][draft.walk]
    visit = draft.stretches(changes[draft.edge])
    last_room = draft.anywhere(draft.is_last, visit)

    leaving, chance = draft.draw("leave", draft.edge, "leave")
    leaves = draft.sometimes("leaves", chance * np.where(first_room, 1, odds["later_room"]))
    draft.claims[leaves, LEAVE] = leaving[leaves]
    leaves = draft.acts[:, LEAVE] > 0

    entering, chance = draft.draw("enter", draft.edge, "enter")
    act, stop = entering[:, ACT_], draft.claims[:, STOP]
    chance *= np.where(new == defined.hallway, odds["hallway"], 1)
    chance *= np.where(last_room, odds["last_room"], 1)
    # Between two turns, a door is better than "go straight".
    is_alone = draft.turns & np.roll(draft.turns, -1) & ~draft.is_last & ~leaves & (act > 0)
    chance = np.maximum(chance, is_alone * odds["fill"])
    inside_what = among(stop[:, ACT_], "entered") & (stop[:, NOUN] == 0)
    enters = draft.sometimes("enters", chance) | inside_what
    # "Enter the hall and go up the stairs" would put the hall before the stairs that lead to it.
    climbs = draft.acts[:, CLIMB] > 0
    enters &= ~climbs
    # After "exit the bedroom", a door would be a second one.
    same_noun = (old == new) | (entering[:, NOUN] == leaving[:, NOUN])
    enters &= ~(leaves & (among(act, "door") | (among(act, "enter") & same_noun)))
    in_or_out = draft.house.outdoors[defined.start] != draft.house.outdoors[defined.end]
    only_once = np.bincount(draft.walk, in_or_out[draft.edge])[draft.walk] == 1
    enters &= only_once | ~among(act, "indoors", "outdoors")
    # Not "the room with the piano" where the stop names the piano.
    stop_noun = stop[np.cumsum(draft.walks.steps)[draft.walk] - 1, NOUN]
    enters &= (entering[:, OTHER] == 0) | (entering[:, OTHER] != stop_noun)
    draft.claims[enters, ENTER] = entering[enters]

    noun = draft.noun(new, np.arange(len(new)))
    named = among(draft.acts[:, ENTER], "door") & draft.sometimes("door_to_room") & (old != new)
    draft.change(ENTER, named, NOUN, noun)
    is_next = among(draft.acts[:, ENTER], "enter") & first_room & ~leaves & ~defined.is_passage(new)
    is_next &= ~(draft.house.outdoors[defined.start] | draft.house.outdoors[defined.end])[
        draft.edge
    ]
    draft.change(ENTER, is_next & (old != defined.hallway) & draft.sometimes("next_room"), NOUN, 0)
    draft.change(STOP, inside_what & (draft.acts[:, ENTER] == 0) & (~leaves | climbs), NOUN, noun)


def _add_walking(draft: Draft) -> None:
    defined, edge = draft.house.defined, draft.edge
    claims, chance = draft.draw("walk", edge, "walk")
    act, kind = claims[:, ACT_], claims[:, KIND]
    seen = among(act, "pass", "toward") & ~draft.menu.is_object[kind]
    # A room that is passed is never entered, and one that is walked toward comes next.
    met = draft.among_those(kind, np.c_[defined.old[edge], defined.beyond[edge]])
    comes = ~draft.is_last & (np.roll(defined.beyond[edge], -1) == kind)
    fits = ~seen | np.where(among(act, "pass"), ~met, comes)
    fits &= (act > 0) & (draft.is_first | ~among(act, "away"))

    wanted = fits & draft.sometimes("walks", chance * (1 + draft.thorough))
    stretch = draft.stretches(draft.turns)
    silent = ~draft.anywhere(wanted | draft.acts[:, LEAVE:STOP].any(axis=1), stretch)
    spare = np.flatnonzero(silent & fits & draft.sometimes("fill"))
    wanted[spare[np.diff(stretch[spare], prepend=-1) != 0]] = True
    draft.claims[wanted, WALK] = claims[wanted]
    gaps = fits & draft.gaps(np.zeros_like(fits)) & draft.sometimes("fill")
    draft.claims[gaps, WALK] = claims[gaps]

    # A thing that is passed on the inside of a turn is walked around.
    inside = draft.turns & (claims[:, SIDE] * draft.degrees > 0) & ~draft.is_first
    inside &= ~draft.walks.step_bends
    clear = draft.house.is_clear("around", edge, kind, claims[:, SIDE])
    rounds = (
        inside & clear & ~draft.menu.on_wall[kind] & among(act, "pass") & draft.sometimes("around")
    )
    draft.sides = draft.claims[:, :, SIDE].copy()
    draft.claims[:, :, SIDE] = 0
    draft.change(WALK, rounds, ACT_, ACT["around"])


def _name_each_once(draft: Draft) -> None:
    """A room that is walked through is not also entered and left. The stop has first call."""
    room, defined = draft.house.room, draft.house.defined
    here, there = room[defined.start[draft.edge]], room[defined.end[draft.edge]]
    keys, places = [], []
    for slot, own_room in (STOP, there), (WALK, here), (ENTER, there), (LEAVE, here):
        act, kind, noun = draft.claims[:, slot, : NOUN + 1].T
        at = np.flatnonzero((noun > 0) & ~among(act, *ENDS, "with", *DEPTHS, *ON_STAIRS))
        seen = draft.menu.is_object[kind] | among(act, "pass", "away", "by", "facing")
        own_room = np.where(among(act, "toward"), np.roll(there, -1), own_room)
        thing = np.where(seen, defined.plain_kind[kind], len(defined.kinds) + own_room)
        keys.append((draft.walk * (len(defined.kinds) + len(room)) + thing)[at])
        places.append(at * draft.acts.shape[1] + slot)
    _, first = np.unique(np.concatenate(keys), return_index=True)
    again = np.delete(np.concatenate(places), first)
    draft.claims[np.divmod(again, draft.acts.shape[1])] = 0
