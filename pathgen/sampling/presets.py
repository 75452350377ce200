"""Named sets of `sample`'s arguments. docs/agent-results.md shows what each teaches."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pathgen.errors import PathgenError
from pathgen.registry import check_choice
from pathgen.world.data import Data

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


def check_labels(preset: str, data: Data, scans: Sequence[str]) -> None:
    """Without them it would make other data than its name promises."""
    lacks = {
        "`rooms=`": not any(any(data.scan(name).rooms or ()) for name in scans),
        "`objects=`": not any(any(data.scan(name).sights or ()) for name in scans),
    }
    if flags := [flag for flag, lacking in lacks.items() if lacking]:
        what = " and ".join(flag.strip("`=") for flag in flags)
        raise PathgenError(
            f"`preset={preset}` needs labels of {what}, and these scans have none. For "
            f"Matterport's, run `pathgen data download`. For others, give {' and '.join(flags)}, "
            "or use `style=natural` in its place."
        )
