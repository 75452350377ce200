"""The one error that pathgen raises on purpose."""


class PathgenError(ValueError):
    """Bad input or usage. The message names the file, the record and the remedy."""
