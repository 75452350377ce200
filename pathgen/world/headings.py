"""Telling a heading that was given in degrees."""

import math


def degrees_problem(heading: float) -> str | None:
    """Radians may run past one turn, so up to two turns only a whole number is suspect."""
    size = abs(heading)
    if size > 2 * math.tau or (size > math.tau and size == round(size)):
        return (
            f"the heading {heading:g} looks like degrees. Give every heading in radians, here "
            f"{math.radians(heading):.4f}."
        )
    return None
