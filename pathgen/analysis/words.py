"""Tokens, and the direction words that Hahn, Raj and Rehg count."""

import re
from collections import Counter
from collections.abc import Mapping

TOKEN = re.compile(r"\w+|[^\w\s]")
LEFT_RIGHT = frozenset({"left", "right"})
SPATIAL = LEFT_RIGHT | {
    *("straight", "toward", "around", "near", "front", "above"),
    *("through", "down", "up", "between", "past"),
}
# Of R2R's train split. A test measures them again.
R2R_DENSITY = {"left-right": 0.048, "spatial": 0.111}


def direction_density(texts: Mapping[str, int]) -> dict[str, float]:
    """The share of tokens that are direction words, given how often each text occurs."""
    tokens: Counter[str] = Counter()
    for text, count in texts.items():
        for token in TOKEN.findall(text.lower()):
            tokens[token] += count
    total = max(tokens.total(), 1)
    classes = {"left-right": LEFT_RIGHT, "spatial": SPATIAL}
    return {name: sum(tokens[word] for word in words) / total for name, words in classes.items()}
