"""Which of the true things to say of each route: its stairs, its stop, and what it passes."""

import numpy as np

from pathgen.styles.natural.claims import ACT, DEPTHS, ENDS, HERE, ON_STAIRS, STARTED, among
from pathgen.styles.natural.draft import Draft, Slot, at_next_step, at_previous_step
from pathgen.styles.natural.history import history_fits
from pathgen.styles.natural.menu import Column
from pathgen.world.geometry import Bools, Ints
from pathgen.world.interior import is_flight

# A draw may not suit its route, as "the top of the stairs" that were not taken does not.
STOP_DRAWS = 3


def add_landmarks(draft: Draft, thorough: bool) -> None:
    _add_stairs(draft)
    _add_stop(draft)
    _add_leaving_and_entering(draft)
    _add_what_is_passed(draft, eagerness=2 if thorough else 1)
    _name_each_once(draft)


def _add_stairs(draft: Draft) -> None:
    """Each flight is said at its first step, unless it is a mere step or slope."""
    house, slope = draft.house, draft.slope
    steps = np.flatnonzero(slope)
    # A reader might take a landing for the end, so what follows one is a new flight.
    opens = (draft.is_first | (slope != at_previous_step(slope)))[steps]
    flight = np.cumsum(opens) - 1
    rise, across, steep_edges = (
        np.bincount(flight, by_edge[draft.edge[steps]]).astype(float)
        for by_edge in (house.rise, house.across, house.steep)
    )
    is_said = (is_flight(rise, across) | (steep_edges > 0))[flight]
    first = steps[is_said & opens]
    draft.acts[first, Slot.CLIMB] = np.where(slope[first] > 0, ACT["up"], ACT["down"])
    draft.on_flight[steps[is_said]] = True


def _add_stop(draft: Draft) -> None:
    stops, wants_place = draft.claims[:, Slot.STOP], draft.is_last.copy()
    stops[draft.is_last, Column.ACT], stops[draft.is_last, Column.STOPS] = ACT[HERE], 1
    for attempt in range(STOP_DRAWS):
        drawn, odds = draft.draw("stop", np.where(wants_place, draft.edge, -1), f"stop {attempt}")
        if attempt == 0:
            wants_place &= draft.sometimes("place", odds / (odds + draft.odds["plain_stop"] + 1e-9))
        suits = _suits_as_stop(draft, drawn, wants_place)
        stops[suits] = drawn[suits]
        wants_place &= ~suits
        if not wants_place.any():
            break

    # "Enter the bedroom and wait in the doorway", "go up the stairs and stop at the top".
    in_doorway = draft.has(Slot.STOP, "doorway")
    on_stairs = draft.has(Slot.STOP, *ON_STAIRS) & draft.on_flight
    is_obvious = in_doorway | on_stairs | draft.has(Slot.STOP, "entered")
    unnamed = is_obvious & draft.sometimes("bare_place")
    unnamed |= in_doorway & draft.house.is_passage(stops[:, Column.KIND])
    draft.change(Slot.STOP, unnamed, Column.NOUN, 0)


def _suits_as_stop(draft: Draft, drawn: Ints, wanted: Bools) -> Bools:
    house, act, kind = draft.house, drawn[:, Column.ACT], drawn[:, Column.KIND]
    suits = wanted & (act > 0)
    # On a route that takes stairs, "the stairs" are those.
    is_on_them = draft.on_flight & among(act, *ON_STAIRS, "in")
    suits &= (kind != house.stairs) | is_on_them | ~draft.any_in_route(draft.slope != 0)
    suits &= draft.on_flight | ~among(act, "landing", *STARTED)
    # Nobody stops "by" a room that they came through.
    suits &= ~(among(act, "by", "facing") & draft.recurs_in(house.old[draft.edge], kind))
    for step in np.flatnonzero(suits & among(act, *DEPTHS, *STARTED)).tolist():
        claim, _ = draft.menu.claim(*drawn[step].tolist())
        suits[step] = history_fits(house, claim, draft.trail.walk_to(step))
    return suits


def _add_leaving_and_entering(draft: Draft) -> None:
    house, edge = draft.house, draft.edge
    old, new = house.old[edge], house.new[edge]
    visit = draft.runs(at_previous_step(house.changes[edge]))
    in_first_room = draft.any_in(visit, draft.is_first)

    leaving, chance = draft.draw("leave", edge, "leave")
    chance *= np.where(in_first_room, 1, draft.odds["later_room"])
    wanted = draft.sometimes("leaves", chance)
    draft.claims[wanted, Slot.LEAVE] = leaving[wanted]
    leaves = draft.has(Slot.LEAVE)

    # "Stop just inside" needs a room to be inside of.
    stop_lacks_room = draft.has(Slot.STOP, "entered")
    stop_lacks_room &= draft.claims[:, Slot.STOP, Column.NOUN] == 0
    _add_entering(draft, required=stop_lacks_room)

    noun = draft.noun(new, np.arange(len(new)))
    names_room = draft.has(Slot.ENTER, "door") & (old != new) & draft.sometimes("door_to_room")
    draft.change(Slot.ENTER, names_room, Column.NOUN, noun)
    is_next_room = draft.has(Slot.ENTER, "enter") & in_first_room & ~leaves
    is_next_room &= (old != house.hallway) & ~house.is_passage(new)
    is_next_room &= not house.layout.names  # On a map, a name may end with no wall there.
    is_next_room &= ~(house.outdoors[house.start] | house.outdoors[house.end])[edge]
    draft.change(Slot.ENTER, is_next_room & draft.sometimes("next_room"), Column.NOUN, 0)
    is_door_said = draft.has(Slot.ENTER) | (leaves & ~draft.has(Slot.CLIMB))
    draft.change(Slot.STOP, stop_lacks_room & ~is_door_said, Column.NOUN, noun)


def _add_entering(draft: Draft, required: Bools) -> None:
    house, edge, odds, leaves = draft.house, draft.edge, draft.odds, draft.has(Slot.LEAVE)
    entering, chance = draft.draw("enter", edge, "enter")
    act, noun, other = (entering[:, column] for column in (Column.ACT, Column.NOUN, Column.OTHER))
    into_last_room = draft.any_in(draft.runs(house.changes[edge]), draft.is_last)
    chance *= np.where(house.new[edge] == house.hallway, odds["hallway"], 1)
    chance *= np.where(into_last_room, odds["last_room"], 1)
    # Between two turns, a door is better than "go straight".
    between_turns = draft.turns & at_next_step(draft.turns) & ~draft.is_last
    chance = np.maximum(chance, (between_turns & ~leaves & (act > 0)) * odds["fill"])
    enters = draft.sometimes("enters", chance) | required

    # "Enter the hall and go up the stairs" would put the hall before the stairs that lead to it.
    enters &= ~draft.has(Slot.CLIMB)
    # After "exit the bedroom", a door would be a second one, and "the bedroom" the same one.
    noun_left = draft.claims[:, Slot.LEAVE, Column.NOUN]
    sounds_alike = (house.old == house.new)[edge] | (noun == noun_left)
    enters &= ~(leaves & (among(act, "door") | (among(act, "enter") & sounds_alike)))
    # "Go outside" is said only on a route that passes in or out just once.
    in_or_out = (house.outdoors[house.start] != house.outdoors[house.end])[edge]
    just_once = np.bincount(draft.route, in_or_out)[draft.route] == 1
    enters &= just_once | ~among(act, "indoors", "outdoors")
    # Not "the room with the piano" where the stop names the piano.
    stop_noun = draft.claims[draft.is_last, Slot.STOP, Column.NOUN][draft.route]
    enters &= (other == 0) | (other != stop_noun)
    draft.claims[enters, Slot.ENTER] = entering[enters]


def _add_what_is_passed(draft: Draft, eagerness: int) -> None:
    house, edge = draft.house, draft.edge
    drawn, chance = draft.draw("walk", edge, "walk")
    act, kind, side = drawn[:, Column.ACT], drawn[:, Column.KIND], drawn[:, Column.SIDE]
    suits = (act > 0) & (draft.is_first | ~among(act, "away"))
    # A room that is passed is never entered, and one that is walked toward comes next.
    is_room = ~draft.menu.is_object[kind]
    is_visited = draft.recurs_in(np.c_[house.old[edge], house.beyond[edge]], kind)
    comes_next = ~draft.is_last & (at_next_step(house.beyond[edge]) == kind)
    suits &= ~(is_room & among(act, "pass") & is_visited)
    suits &= ~(is_room & among(act, "toward") & ~comes_next)

    wanted = suits & draft.sometimes("walks", chance * eagerness)
    # A leg of which nothing is said gets the first that suits it, and then so does each gap.
    leg, may_fill = draft.runs(draft.turns), suits & draft.sometimes("fill")
    crosses_or_climbs = draft.acts[:, Slot.LEAVE : Slot.STOP].any(axis=1)
    spare = np.flatnonzero(may_fill & ~draft.any_in(leg, wanted | crosses_or_climbs))
    wanted[spare[np.diff(leg[spare], prepend=-1) != 0]] = True
    draft.claims[wanted, Slot.WALK] = drawn[wanted]
    fills_gap = may_fill & draft.gaps(said=np.zeros_like(suits))
    draft.claims[fills_gap, Slot.WALK] = drawn[fills_gap]
    draft.sides = draft.claims[:, :, Column.SIDE].copy()
    draft.claims[:, :, Column.SIDE] = 0

    # A thing that is passed on the inside of a turn is walked around.
    turns_here = draft.turns & ~draft.is_first & ~draft.routes.step_bends
    around = among(act, "pass") & turns_here & (side * draft.degrees > 0)
    around &= house.is_clear("around", edge, kind, side) & ~draft.menu.on_wall[kind]
    draft.change(Slot.WALK, around & draft.sometimes("around"), Column.ACT, ACT["around"])


def _name_each_once(draft: Draft) -> None:
    """A room that is walked through is not also entered and left. The stop has first call."""
    house = draft.house
    here, there = house.room[house.start[draft.edge]], house.room[house.end[draft.edge]]
    by_priority = {Slot.STOP: there, Slot.WALK: here, Slot.ENTER: there, Slot.LEAVE: here}
    landmarks, cells = [], []
    for slot, room in by_priority.items():
        kind, noun = draft.claims[:, slot, Column.KIND], draft.claims[:, slot, Column.NOUN]
        steps = np.flatnonzero((noun > 0) & ~draft.has(slot, *ENDS, "with", *DEPTHS, *ON_STAIRS))
        # What is only seen is known by its kind, and a room that is visited by its number.
        is_seen = draft.menu.is_object[kind] | draft.has(slot, "pass", "away", "by", "facing")
        room = np.where(draft.has(slot, "toward"), at_next_step(there), room)
        landmark = np.where(is_seen, house.plain_kind[kind], len(house.kinds) + room)
        landmarks.append((draft.route * (len(house.kinds) + len(house.room)) + landmark)[steps])
        cells.append(steps * len(Slot.ALL) + slot)
    _, first = np.unique(np.concatenate(landmarks), return_index=True)
    repeats = np.delete(np.concatenate(cells), first)
    draft.claims[np.divmod(repeats, len(Slot.ALL))] = 0
