"""The one error and the one warning that pathgen raises on purpose."""

import warnings


class PathgenError(ValueError):
    """Bad input or usage. The message names the file, the record and the remedy."""


class PathgenWarning(UserWarning):
    """The work goes on, but its result may not be what was meant."""


def warn(message: str) -> None:
    warnings.warn(message, PathgenWarning, stacklevel=2)
