"""A reader and follower of `paper` and `precise` on networkx graphs, from the docs alone."""

import math
import re
from typing import NamedTuple

SENTENCE = re.compile(
    r"(?:turn (?P<turn>around|(?:slightly |sharply |\d+ degrees )?(?:left|right))(?: and|, then) )?"
    r"(?:go straight|go forward|continue straight|go (?P<slope>up|down) the stairs)"
    r"(?: for (?P<length>(?:exactly )?\d+(?:\.\d)?) meters?)?"
    r"(?: (?P<steady>without) veering|, veering (?P<veer>(?:\d+ degrees )?(?:left|right)))?"
)
TURNS = {"": (30, 120), "slightly": (30, 60), "sharply": (110, 160)}


class Angle(NamedTuple):
    """Over `low` and at most `high` degrees, to one side or (0) either."""

    side: int
    low: float
    high: float

    def holds(self, angle):
        angle = round(angle, 8)
        on_side = not self.side or (self.side * angle > 0 and abs(angle) < 180)
        return on_side and self.low < abs(angle) <= self.high


class Leg(NamedTuple):
    turn: Angle
    slope: str
    shortest: float
    longest: float
    veer: Angle

    def opens(self, turn, slope):
        return slope == self.slope and self.turn.holds(turn)

    def closes(self, length, veer):
        return self.shortest <= round(length, 8) < self.longest and self.veer.holds(veer)


def sided(words, named, step, floor):
    side = -1 if words.endswith("left") else 1
    size = words.rpartition(" ")[0]
    if size in named:
        return Angle(side, *named[size])
    degrees = int(size.split()[0])
    return Angle(side, max(floor, degrees - step / 2), degrees + step / 2)


def lengths(words):
    if words is None:
        return 0, math.inf
    step = 0.1 if "exactly" in words else 0.5 if "." in words else 1
    number = float(words.split()[-1])
    return 0 if number == step else round(number - step / 2, 8), round(number + step / 2, 8)


def sentences(text):
    """The regex match of each leg's sentence."""
    *moves, stop, rest = map(str.strip, re.split(r"\.(?!\d)", " ".join(text.lower().split())))
    matches = [SENTENCE.fullmatch(move) for move in moves]
    if rest or stop not in ("stop", "wait here") or not all(matches):
        raise ValueError(f"unreadable: {text}")
    return matches


def read(text):
    legs = []
    for said in sentences(text):
        turn, veer = Angle(0, -1, 30), Angle(0, -1, 10 if said["steady"] else math.inf)
        if said["turn"] == "around":
            turn = Angle(0, 120, 180)
        elif said["turn"]:
            turn = sided(said["turn"], TURNS, 15, 30)
        if said["veer"]:
            veer = sided(said["veer"], {"": (10, 180)}, 5, 10)
        legs.append(Leg(turn, said["slope"] or "level", *lengths(said["length"]), veer))
    return legs


def edge(graph, a, b, facing):
    """The turn, slope and length of an edge, and the facing after it."""
    start, end = graph.nodes[a], graph.nodes[b]
    dx, dy, dz = (q - p for p, q in zip(start["position"], end["position"], strict=True))
    bearing = math.degrees(math.atan2(dx, dy)) if math.hypot(dx, dy) >= 0.05 else facing
    rises, limit = [dz], 0.3
    if graph.graph["measured_heights"]:
        rises, limit = [dz, dz - end["height"] + start["height"]], 0.2
    slope = "up" if min(rises) > limit else "down" if max(rises) < -limit else "level"
    return round((bearing - facing + 180) % 360 - 180, 8), slope, math.hypot(dx, dy, dz), bearing


def search(graph, start, heading, text, onward, round_bends):
    """Each walk that fits, among those that `onward(walk)` extends by a viewpoint."""
    legs = read(text)
    snapped = math.floor(math.degrees(heading % math.tau) / 30 + 0.5) * 30
    stack = [((start,), snapped, -1, 0, 0, (0,))]
    while stack:
        walk, facing, at, length, veer, bearings = stack.pop()
        closed = at < 0 or legs[at].closes(length, veer)
        if closed and at == len(legs) - 1:
            yield walk
        for node in onward(walk):
            turn, slope, metres, bearing = edge(graph, walk[-1], node, facing)
            goes_on = at >= 0 and abs(turn) <= 30 and slope == legs[at].slope
            swung = (*bearings, bearings[-1] + turn)  # Of the leg's edges, from that of its first.
            widest = round(max((swung[-1] - earlier for earlier in swung), key=abs), 6)
            bends = goes_on and slope == "level" and abs(widest) > 60
            if goes_on and (round_bends or not bends) and length < legs[at].longest:
                stack.append(((*walk, node), bearing, at, length + metres, veer + turn, swung))
            if goes_on and not bends:
                continue
            turn = widest if bends else turn
            if closed and at + 1 < len(legs) and legs[at + 1].opens(turn, slope):
                small = turn if abs(turn) <= 30 else 0
                stack.append(((*walk, node), bearing, at + 1, metres, small, (0,)))


def fits(graph, path, heading, text):
    """Whether the text is true of the path, which may loop."""
    path = tuple(path)
    return path in search(graph, path[0], heading, text, lambda walk: path[len(walk) :][:1], False)


def walks(graph, start, heading, text):
    """Every loop-free walk that fits, whether a bend is taken for a turn or for straight on."""
    return set(
        search(graph, start, heading, text, lambda walk: set(graph[walk[-1]]) - set(walk), True)
    )
