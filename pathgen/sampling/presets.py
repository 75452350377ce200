"""Named sets of `sample`'s arguments. docs/agent-results.md shows what each teaches."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pathgen.registry import check_choice

PRESETS: dict[str, dict[str, Any]] = {
    "augment": {
        "style": "natural",
        "instructions": 1,
        "min_edges": 3,
        "max_edges": 7,
        "min_distance": 5.0,
        "mid_room": 0.2,
    }
}
Arguments = ParamSpec("Arguments")
T = TypeVar("T")


def takes_preset(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Only a wrapper can tell an argument that was given from one that is at its default."""

    @wraps(function)
    def call(*args: Any, **given: Any) -> T:
        if (preset := given.get("preset")) is not None:
            check_choice("preset", preset, PRESETS)
            given = PRESETS[preset] | given
        return function(*args, **given)

    return call
