"""When the natural style may say each thing, stated again from docs/natural.md in plain Python.

It reads the claims of `pathgen.parse`, and shares no other code with the style. Places are complex
numbers, turned so that the walker faces along the real axis and the right hand is positive.
"""

import cmath
import math
from functools import cache
from itertools import groupby, pairwise

from tests.reference import slope_of

OPEN = {"hallway", "entryway", "living room", "family room", "dining room", "kitchen", "lounge"}
OPEN |= {"game room", "bar", "dining booth", "stairs", "porch", "balcony", "outdoor"}
OUTSIDE = {"porch", "balcony", "outdoor"}


class House:
    def __init__(self, scan, template):
        self.graph = scan.to_networkx()
        self.label = dict(self.graph.nodes(data="room"))
        self.region = dict(zip(scan.viewpoints, scan.regions, strict=True))
        self.sights = dict(zip(scan.viewpoints, scan.sights, strict=True))
        self.rooms, self.objects = template["rooms"], template["objects"]
        self.slope = cache(lambda a, b: slope_of(self.graph, a, b))

    def offset(self, a, b):
        (ax, ay, _), (bx, by, _) = (self.graph.nodes[it]["position"] for it in (a, b))
        return complex(by - ay, bx - ax)

    def rise(self, a, b):
        return self.graph.nodes[b]["position"][2] - self.graph.nodes[a]["position"][2]

    def is_room(self, noun, viewpoint):
        return not noun or noun in self.rooms.get(self.label[viewpoint], ())

    def changes(self, a, b):
        if not (self.label[a] and self.label[b]):
            return False
        apart = self.label[a] not in OPEN and self.region[a] != self.region[b]
        return self.label[a] != self.label[b] or apart

    def door(self, a, b):
        both = {self.label[a], self.label[b]}
        wall = both - OPEN or (self.label[a] in OUTSIDE) != (self.label[b] in OUTSIDE)
        return self.changes(a, b) and self.slope(a, b) == "level" and bool(wall)

    def ways(self, at, facing):
        return {it: self.offset(at, it) / facing for it in self.graph[at]}

    def things(self, noun, at, facing):
        """Where those of that noun lie: objects in sight, or the ways to a room or stairs."""
        found = []
        for label, degrees, metres in self.sights[at]:
            words = self.objects.get(label, {})
            if noun in words.get("one", [label]) or noun in words.get("several", ()):
                found.append(cmath.rect(metres, math.radians(degrees)) / facing)
        for there, spot in self.ways(at, facing).items():
            level = self.slope(at, there) == "level"
            if noun in self.rooms["stairs"] if not level else self.is_room(noun, there):
                found += [spot] * (not level or self.changes(at, there))
        return found


def angle(spot):
    return math.degrees(cmath.phase(spot))


def beside(house, noun, a, b, side):
    ahead = house.offset(a, b)
    spots = house.things(noun, a, ahead / abs(ahead))
    near = (it for it in spots if -1.5 <= it.real <= abs(ahead) + 2 and 0.2 < abs(it.imag) <= 2.5)
    return any(it.imag * side >= 0 for it in near)


def true_of_step(house, claim, a, b, turn):
    act, noun, ahead = claim.act, claim.name, house.offset(a, b)
    facing, level = ahead / abs(ahead), house.slope(a, b) == "level"
    out = house.label[a] in OUTSIDE, house.label[b] in OUTSIDE
    enters = house.changes(a, b) and house.is_room(noun, b)
    rules = {
        "turn": lambda: True,
        "again": lambda: True,  # `is_true` looks at the turn before.
        "ahead": lambda: True,
        "away": lambda: any(abs(angle(it)) >= 135 for it in house.things(noun, a, facing)),
        "up": lambda: house.slope(a, b) == "up",
        "down": lambda: house.slope(a, b) == "down",
        "leave": lambda: house.changes(a, b) and house.is_room(noun, a),
        "enter": lambda: enters,
        "door": lambda: enters and house.door(a, b),
        "with": lambda: enters and any(it.real >= 0 for it in house.things(claim.other, b, facing)),
        "outdoors": lambda: out == (False, True),
        "indoors": lambda: out == (True, False),
        "cross": lambda: level and house.is_room(noun, a),
        "along": lambda: level and house.label[a] == house.label[b] == "hallway",
        "toward": lambda: any(abs(angle(it)) <= 40 for it in house.things(noun, b, facing)),
        "pass": lambda: level and beside(house, noun, a, b, claim.side),
        "around": lambda: abs(turn) > 30 and beside(house, noun, a, b, turn),
        "between": lambda: any(
            beside(house, noun, a, b, side) and beside(house, claim.other or noun, a, b, -side)
            for side in (-1, 1)
        ),
    }
    return act in rules and rules[act]()


def true_of_place(house, claim, a, b):
    act, noun, ahead = claim.act, claim.name, house.offset(a, b)
    ways = house.ways(b, ahead / abs(ahead))
    near = [it for it in house.things(noun, b, ahead / abs(ahead)) if noun and abs(it) <= 2.201]
    slopes = {house.slope(b, it) for it in ways if it == a or abs(ways[it]) <= 2.5}
    short = {house.slope(b, it) for it in ways if it == a or house.graph[b][it]["weight"] <= 2.5}
    enters = house.changes(a, b) and house.is_room(noun, b)
    midway = {"up", "down"} <= slopes
    rules = {
        "here": lambda: True,
        "in": lambda: enters or (midway and noun in house.rooms["stairs"]),
        "entered": lambda: enters,
        "reach": lambda: enters or bool(near),
        "by": lambda: any(it.imag * claim.side >= 0 for it in near),
        "facing": lambda: any(abs(angle(it)) <= 45 for it in near),
        "doorway": lambda: any(
            house.door(b, it) and (house.is_room(noun, it) or house.is_room(noun, b)) for it in ways
        ),
        "end": lambda: (
            house.label[b] == "hallway"
            and not any(house.label[it] == "hallway" and abs(angle(ways[it])) <= 60 for it in ways)
        ),
        "corner": lambda: all(
            house.label[it] == house.label[b] == "hallway" and 60 < abs(angle(ways[it])) <= 135
            for it in ways.keys() - {a}
        ),
        "across": lambda: (
            house.is_room(noun, b)
            and not house.changes(a, b)
            and all(
                house.changes(b, it) or not house.label[it] or abs(angle(ways[it])) > 75
                for it in ways
            )
        ),
        "top": lambda: "down" in slopes and "up" not in short and house.slope(a, b) != "down",
        "bottom": lambda: "up" in slopes and "down" not in short and house.slope(a, b) != "up",
        "landing": lambda: house.slope(a, b) != "level" and house.slope(a, b) not in short,
        "halfway": lambda: midway,
        "started_up": lambda: midway and house.slope(a, b) == "up",
        "started_down": lambda: midway and house.slope(a, b) == "down",
    }
    return act in rules and rules[act]()


def is_true(house, claims, path, heading):
    """Whether the claims are met in order, each turn by a turn of its own, and the stop last."""
    snapped = math.radians(math.floor(math.degrees(heading) / 30 + 0.5) * 30)
    edges = list(pairwise(path))
    facings = [cmath.rect(1, snapped)]
    for edge in edges:  # One that is too short to point anywhere leaves the facing as it was.
        facings.append(offset if abs(offset := house.offset(*edge)) >= 0.05 else facings[-1])
    turns = [round(angle(after / before), 6) for before, after in pairwise(facings)]

    def fits(claim, at):
        side, low, high = claim.turn
        earlier = [turn for turn in turns[:at] if abs(turn) > 30]
        if claim.act == "again" and not (earlier and earlier[-1] * side > 0):
            return False
        return low < (side * turns[at] if side else abs(turns[at])) <= high

    def meets(rest, time):
        """Step k has three moments: its turn at 3k, its move, and its arrival."""
        claim, *rest = rest
        if claim.stops:
            return true_of_place(house, claim, *edges[-1])
        for at, edge in enumerate(edges):
            moving = true_of_step(house, claim, *edge, turns[at])
            leaves = moving and claim.act == "leave"  # From its doorway, before the turn.
            moving &= not claim.straight or abs(turns[at]) <= 30
            if claim.turn:
                placed = at and true_of_place(house, claim, *edges[at - 1])
                moments = [3 * at + 1] * (time <= 3 * at and fits(claim, at) and (moving or placed))
            else:
                moments = [3 * at + 1] * moving + [3 * at + 2] * true_of_place(house, claim, *edge)
                moments += [3 * at] * leaves
            if any(moment >= time and meets(rest, moment) for moment in moments):
                return True
        return False

    return meets(claims, 0)


def climbs(house, path):
    """The rise of each run of stairs, over any level edges between them."""
    sloped = (edge for edge in pairwise(path) if house.slope(*edge) != "level")
    runs = groupby(sloped, lambda edge: house.slope(*edge))
    return [sum(house.rise(*edge) for edge in edges) for _, edges in runs]
