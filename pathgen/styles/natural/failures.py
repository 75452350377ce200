"""Why claims do not fit a walk: they are untrue, or the labels to check them are missing."""

from dataclasses import replace

from pathgen.labels import UNKNOWN
from pathgen.styles.natural.claims import AGAIN, CLIMBS, HERE, OBJECT, ON_STAIRS, TURN, Claim
from pathgen.styles.natural.history import door_count
from pathgen.styles.natural.house import House, Step
from pathgen.styles.natural.parse import ParsedClaims
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.truth import Matcher, Reading
from pathgen.styles.style import Match, angle_in_words, turn_in_words
from pathgen.world.interior import STAIRS

_NEED_NO_LABELS = {TURN, AGAIN, HERE, "ahead", *CLIMBS, *ON_STAIRS}


def failure(
    parsed: ParsedClaims, readings: list[Reading], matcher: Matcher, steps: list[Step]
) -> Match:
    """`readings` are those that got furthest."""
    house, met, done = matcher.house, readings[-1][0], len(readings) - 1
    nodes = [int(house.scan.edge_start[steps[0].edge]), *(step.node for step in steps)]
    claim = parsed.route[met] if met < len(parsed.route) else None
    said = f'clause {met + 1} says "{parsed.clauses[met]}"' if claim else "the text ends"
    said = said.replace(" ,", ",")
    turns = not (claim and claim.turn) or any(
        claim.turn.fits(own.turn) for own in steps[: done + 1]
    )
    if claim and turns and (lack := _missing_labels(claim, house, nodes[: done + 2], matcher.book)):
        return Match("unchecked", parsed.route, met, f"{said}, but {lack}")
    label = house.label[nodes[done]] or "no room label"
    place = f"{house.scan.place(nodes[done])} ({label})"
    if done == len(steps):
        found = f"the path ends at {place} without {'that' if claim else 'a stop'}"
    else:
        found = _found(claim, readings[-1], matcher, steps[: done + 1], place)
    return Match("untrue", parsed.route, met, f"{said}, but {found}")


def _missing_labels(claim: Claim, house: House, nodes: list[int], book: Phrasebook) -> str | None:
    kinds = book.kinds_of(claim.other or claim.name) or frozenset()
    if claim.act in _NEED_NO_LABELS or STAIRS in kinds:
        return None
    rooms = {kind for kind in (*book.nouns, *house.kinds) if ":" not in kind}
    if kinds and kinds.isdisjoint(rooms):
        if any(kind.startswith(OBJECT) for kind in house.kinds):
            return None
        return (
            f"{claim.other or claim.name} is no known room, and no objects are loaded. Give "
            "`objects=`, or run `pathgen data download`"
        )
    for node in nodes:
        if house.label[node] == UNKNOWN:
            return f"{house.scan.place(node)} has no room label. Give `rooms=`"
    return None


def _found(
    claim: Claim | None, reading: Reading, matcher: Matcher, walk: list[Step], place: str
) -> str:
    """What the last step of the walk does that the reading cannot."""
    step, (_, lost, _, _) = walk[-1], reading
    angle = angle_in_words(step.turn)
    stuck = step.steep and not matcher.after(reading, walk[:-1], [step])
    if stuck and matcher.after(reading, walk[:-1], [replace(step, steep=False)]):
        way = "up" if step.slope > 0 else "down"
        return f"before that is met, at {place}, the path takes stairs {way} that are not said"
    if claim is None or claim.turn is None:
        return f"before that is met, at {place}, the path takes a turn of {angle} that is not said"
    if not claim.turn.fits(step.turn):
        return f"at {place} the route has {turn_in_words(step.turn)}"
    if lost and claim.needs_facing:
        earlier = next(own for own in reversed(walk[:-1]) if own.turns)
        return (
            f"an earlier turn of {angle_in_words(earlier.turn)} is not said, so a reader who comes "
            f"to {place} faces another way"
        )
    if claim.act == AGAIN:
        return f"the turn before that of {angle} at {place} is not said to be to the same side"
    if claim.nth:
        count = door_count(matcher.house, walk)
        counted = f"door number {count} on that side" if count else "no door that can be counted"
        return f"the turn of {angle} at {place} takes {counted}"
    return f"the turn of {angle} at {place} has no such landmark"
