"""A user's own names for rooms and things, which stand in a text in place of their labels."""

import re
from collections.abc import Mapping

_LABEL = re.compile(r"(?i)(\b(?:the|a|this|that) )?\b(qz[a-j]{4})\b")


def _is_proper(name: str) -> bool:
    """As "Room 101" and "Ada's desk" are, which take no article."""
    return bool(re.search(r"\d|['\u2019]s\b|^[Tt]he | [A-Z]$", name))


def with_names(text: str, names: Mapping[str, str]) -> str:
    def spoken(found: re.Match[str]) -> str:
        name = names[found[2].lower()]
        return name if _is_proper(name) else f"the {name}"

    return _LABEL.sub(spoken, text) if names else text


def with_labels(text: str, names: Mapping[str, str]) -> str:
    """Undo `with_names`. The longest goes first, so that "Room 10" is not found in "Room 101"."""
    if not names:
        return text
    labels = {name.lower(): label for label, name in names.items()}
    longest = sorted(labels, key=len, reverse=True)
    pattern = rf"(?i)(?<!\w)(the )?({'|'.join(map(re.escape, longest))})(?!\w)"

    def label(found: re.Match[str]) -> str:
        known = labels[found[2].lower()]
        return f"the {known}" if found[1] or _is_proper(names[known]) else found[0]

    return re.sub(pattern, label, text)
