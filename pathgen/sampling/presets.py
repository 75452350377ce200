"""Named sets of `sample`'s arguments. docs/agent-results.md shows what each teaches."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pathgen.registry import TRAINERS, check_choice

PRESETS: dict[str, dict[str, Any]] = {
    "augment": {
        "style": "natural",
        "instructions": 1,
        "min_edges": 3,
        "max_edges": 7,
        "min_distance": 5.0,
        "mid_room": 0.2,
    },
    "motion": {"style": "motion", "instructions": 1, "min_edges": 2, "max_edges": 14},
}
MOTION = "motion"  # This one also has routes of its own.
Arguments = ParamSpec("Arguments")
T = TypeVar("T")


def needs_of(trainer: str | None) -> dict[str, Any]:
    """Return the arguments with which a trainer overrules a preset."""
    needs_three = trainer and trainer in TRAINERS and TRAINERS[trainer].if_under_three
    return {"instructions": 3} if needs_three else {}


def takes_preset(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Only a wrapper can tell an argument that was given from one that is at its default."""

    @wraps(function)
    def call(*args: Any, **given: Any) -> T:
        if (preset := given.get("preset")) is not None:
            check_choice("preset", preset, PRESETS)
            given = PRESETS[preset] | needs_of(given.get("trainer")) | given
        return function(*args, **given)

    return call
