"""`pathgen.parse` and `pathgen.follow`: a style's reading of one instruction."""

import math
from typing import NamedTuple

from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.routes import Pose
from pathgen.styles.loader import load_style
from pathgen.styles.style import Clauses, as_prover
from pathgen.world.scan import Scan


class Followed(NamedTuple):
    """If `undecided`, the search reached its bound, and more walks may fit."""

    walks: list[list[str]]
    undecided: bool


def parse(text: str, *, style: StrPath = "paper") -> Clauses:
    """Read what one instruction asks for.

    Args:
        text: An instruction in the style's grammar. Case and spacing do not matter.
        style: "paper", "precise", "natural", "motion" or the path of a TOML template.

    Returns:
        A tuple of clauses. In a metric style each is a leg, with a `turn` (`side`, `low` and `high`
        degrees), a `move` (`slope`, `low` and `high` metres) and a `veer` (as a turn). Left and
        down are -1, a `low` of -inf includes 0, and the stop has no leg. A `slope` of 2 backs
        up, 3 rises, 4 descends, and 5 is a last turn on the spot. In a natural style each is a
        claim, with `act`, `name`, `side`, `nth`, `turn`, `stops` and `straight`. In "motion" each
        has the `degrees` of a turn, and then the `metres` and `stairs` of a move, or a `rise`.

    Raises:
        PathgenError: The text is outside the style's grammar, as people's text is.

    Examples:
        >>> (leg,) = pathgen.parse("Turn left and go forward for 3 meters. Stop.")
        >>> leg.turn.side, leg.move.low, leg.move.high
        (-1, 2.5, 3.5)
    """
    return as_prover(load_style(style)).parse(text)


def follow(
    text: str, scan: Scan, start: str, heading: float, *, style: StrPath = "paper"
) -> Followed:
    """Find every walk that fits one instruction and enters no viewpoint twice.

    Args:
        text: An instruction in the style's grammar.
        scan: The house, as `Data.scan` gives it.
        start: The viewpoint at which the walks begin.
        heading: The direction faced there, in radians: 0 is along +y, and it grows to the right.
        style: "paper", "precise", "natural", "motion" or the path of a TOML template.

    Returns:
        The `walks`, as lists of viewpoints, and whether the search was `undecided`: it reached its
        bound, so more walks may fit.

    Examples:
        >>> episode = next(iter(pathgen.read("demo")))
        >>> scan = pathgen.Data().scan(episode.scan)
        >>> found = pathgen.follow(episode.instructions[0], scan, episode.path[0], episode.heading)
        >>> episode.path in found.walks
        True
    """
    if start not in scan.node_of:
        raise PathgenError(
            f"Scan {scan.name} has no viewpoint {start}. Give one of its viewpoints."
        )
    if not math.isfinite(heading):
        raise PathgenError(f"The heading is {heading}. Give a finite number of radians.")
    reader, pose = as_prover(load_style(style)), Pose.of(scan, scan.node_of[start], heading)
    (found,) = reader.follow_all([pose], [reader.parse(text)], lambda *_: False, every=True)
    walks = [[scan.viewpoints[node] for node in walk] for walk in found.walks]
    return Followed(walks, found.undecided)
