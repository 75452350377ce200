"""Doing what a text says. It is true if that follows its route."""

from pathgen.routes.replay import Driven


def fits(text: str, driven: Driven, turns: float = 1.0, moves: float = 1.0) -> bool | None:
    """Whether a text fits with its angles multiplied by `turns`, and its lengths by `moves`.

    It is None if the text gives no numbers to replay.
    """
    return None
