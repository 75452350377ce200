"""Keeping the instructions of one language."""

from collections import Counter
from collections.abc import Iterator

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import keeping
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError, counted, warn
from pathgen.text.words import TOKEN, is_foreign, looks_foreign

UNNAMED = "not named"


def in_language(source: Dataset, code: str) -> Dataset:
    """Return the source with only its texts in that language. "en" takes "en-US" and "en-IN"."""
    wanted = _subtags(code)

    def is_wanted(language: str) -> bool:
        return _subtags(language)[: len(wanted)] == wanted

    def kept(episodes: Iterator[Episode]) -> Iterator[Episode]:
        for episode in episodes:
            stays = list(map(is_wanted, _languages(episode)))
            if any(stays) or not stays:
                yield keeping(episode, stays)

    counts = Counter(name for episode in source.words_only() for name in _languages(episode))
    others = {name: count for name, count in counts.items() if not is_wanted(name)}
    listed = ", ".join(f"{name}: {count:,}" for name, count in others.items())
    if len(others) == len(counts):
        raise PathgenError(
            f"{source.name} has no instruction in `language={code}` ({listed or 'it has none'}). "
            "Give a language that its records name, or drop that."
        )
    if not others:
        return source
    left_out = counted(sum(others.values()), "instruction")
    warn(f"`language={code}` leaves out {left_out} of {counts.total():,} ({listed}).")
    return source.mapped(kept, source.name, source.meta)


def _subtags(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")


def _languages(episode: Episode) -> list[str]:
    """Where a record names none, its words can show only whether they are English."""
    each = zip(episode.instructions, episode.languages(), strict=True)
    return [named or ("en" if _is_english(text) else UNNAMED) for text, named in each]


def _is_english(text: str) -> bool:
    tokens = TOKEN.findall(text)
    return not (is_foreign(tokens, None) or looks_foreign(tokens))
