"""Tokens, and the direction words that Hahn, Raj and Rehg count."""

import re
from functools import lru_cache

MASK = "[MASK]"
TOKEN = re.compile(r"\[MASK]|\w+|[^\w\s]")
LEFT_RIGHT = frozenset({"left", "right"})
SPATIAL = LEFT_RIGHT | {
    *("straight", "toward", "around", "near", "front", "above"),
    *("through", "down", "up", "between", "past"),
}
# A density is the share of an instruction's tokens, averaged over instructions. These are of R2R's
# train split, and a test measures them again.
R2R_DENSITY = {"left-right": 0.048, "spatial": 0.111}


@lru_cache(maxsize=20_000)
def direction_counts(text: str) -> tuple[int, int, int]:
    """How many tokens are left or right, how many are spatial, and how many there are."""
    tokens = TOKEN.findall(text.lower())
    sides, spatial = (sum(map(words.__contains__, tokens)) for words in (LEFT_RIGHT, SPATIAL))
    return sides, spatial, len(tokens)
