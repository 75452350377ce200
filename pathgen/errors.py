"""The one error and the one warning that pathgen raises on purpose."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class PathgenError(ValueError):
    """Bad input or usage. The message names the file, the record and the remedy."""


class PathgenWarning(UserWarning):
    """The work goes on, but its result may not be what was meant."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the file or the record before the message of any PathgenError from the block."""
    try:
        yield
    except PathgenError as error:
        raise PathgenError(f"{place}: {error}") from None


def warn(message: str) -> None:
    warnings.warn(message, PathgenWarning, stacklevel=2)


def require(module: str, extra: str) -> None:
    """Fail with the install command if an optional library is missing."""
    if find_spec(module) is None:
        raise PathgenError(
            f"This needs {module}. In your clone of pathgen, run `pip install '.[{extra}]'`."
        )


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return "1 path" or "1,200 paths", for a message or a report."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
