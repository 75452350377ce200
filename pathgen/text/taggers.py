"""Parts of speech: NLTK's as they come, or mended for navigation instructions."""

import io
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pathgen.errors import PathgenError
from pathgen.text.lexicon import (
    ALSO_NOUNS,
    COMMANDS,
    DETERMINERS,
    DIRECTIONS,
    FUNCTION_WORDS,
    LEFT_RIGHT,
    NUMERALS,
    OBJECTS,
    PLACES,
    SIDES,
    SPATIAL,
)
from pathgen.text.words import sides_in

MODEL = "averaged_perceptron_tagger_eng"
NOUN, ADJECTIVE, VERB, NUMERAL, OTHER = "NN", "JJ", "VB", "CD", ""


class Tagger(NamedTuple):
    """`tags` gives each token's part of speech, and `sides` the places of the lower-case tokens
    that count as left or right. `help` describes it for `tagger=`."""

    tags: Callable[[tuple[str, ...]], Sequence[str]]
    sides: Callable[[Sequence[str]], list[int]]
    help: str


@cache
def _perceptron() -> Any:
    import nltk
    from nltk.tag import PerceptronTagger

    from pathgen.world.data import Data  # `--help` imports this module.

    beside_data = Data().folder.absolute() / "nltk_data"
    if os.path.isdir(beside_data) and str(beside_data) not in nltk.data.path:
        nltk.data.path.append(str(beside_data))
    with suppress(LookupError):
        return PerceptronTagger()
    try:
        nltk.download(MODEL, quiet=True, raise_on_error=True, print_error_to=io.StringIO())
        return PerceptronTagger()
    except (OSError, ValueError, LookupError) as error:
        raise PathgenError(
            "NLTK's tagger is not on this machine, and could not be fetched. NLTK says: "
            f'"{" ".join(str(error).split())}" Mend that, or run `python -m nltk.downloader -d '
            f"nltk_data {MODEL}` elsewhere and copy that folder to {beside_data}."
        ) from None


@lru_cache(maxsize=1)
def _quickened(plain: Any) -> Callable[[Sequence[str]], list[str]]:
    """Return NLTK's tagger in a fraction of its time, since weights are looked up once for a word.

    The features have the names of its model's file. They are added in NLTK's order, so that even a
    tie falls the same way.
    """
    import numpy as np  # `--help` imports this module.

    tags = sorted(plain.classes, reverse=True)  # Of equals, NLTK takes the last.
    kept = lru_cache(10_000)

    @kept
    def weights_of(feature: str) -> bytes:  # Bytes are joined faster than arrays.
        weights = plain.model.weights.get(feature, {})
        return np.array([weights.get(tag, 0.0) for tag in tags], dtype=float).tobytes()

    def weights(*features: str) -> bytes:
        return b"".join(map(weights_of, features))

    of_token = kept(lambda it: weights("bias", f"i suffix {it[-3:]}", f"i pref1 {it[:1]}"))
    of_tags = kept(lambda a, b: weights(f"i-1 tag {b}", f"i-2 tag {a}", f"i tag+i-2 tag {b} {a}"))
    of_word = kept(lambda tag, it: weights(f"i word {it}", f"i-1 tag+i word {tag} {it}"))
    of_near = kept(lambda by, it: weights(f"i{by} word {it}", f"i{by} suffix {it[-3:]}"))
    of_far = kept(lambda by, it: weights(f"i{by} word {it}"))

    @lru_cache(50_000)
    def predict(token: str, earlier: str, last: str, *words: str) -> str:
        """`words` are the five around the token, and `earlier` and `last` the tags before."""
        parts = of_token(token), of_tags(earlier, last), of_word(last, words[2])
        before = of_near("-1", words[1]), of_far("-2", words[0])
        after = of_near("+1", words[3]), of_far("+2", words[4])
        rows = np.frombuffer(b"".join(parts + before + after)).reshape(-1, len(tags))
        return tags[np.add.reduce(rows).argmax()]

    normalize = kept(plain.normalize)

    def tags_of(tokens: Sequence[str]) -> list[str]:
        words, found = [*plain.START, *map(normalize, tokens), *plain.END], plain.START[::-1]
        for at, token in enumerate(tokens):
            known = plain.tagdict.get(token)
            found.append(known or predict(token, found[-2], found[-1], *words[at : at + 5]))
        return found[2:]

    return tags_of


@lru_cache(maxsize=16)
def nltk_tags(tokens: tuple[str, ...]) -> tuple[str, ...]:
    """Return the first two letters of each token's Penn Treebank tag."""
    return tuple([tag[:2] for tag in _quickened(_perceptron())(tokens)])


def nav_tags(tokens: tuple[str, ...]) -> list[str]:
    """NLTK learned from news, which has few commands. This overrules it where words are known."""
    words, tags = [token.lower() for token in tokens], list(nltk_tags(tokens))
    sides = set(sides_in(words))
    for at, word in enumerate(words):
        if word in SIDES:
            tags[at] = VERB if word == "left" and at not in sides else OTHER
        elif word in SPATIAL or word in DIRECTIONS or word in FUNCTION_WORDS:
            tags[at] = OTHER
        elif word in NUMERALS or word[0].isdigit():
            tags[at] = NUMERAL
        elif word in COMMANDS:
            tags[at] = NOUN if _is_noun(words, tags, at) else VERB
        elif word in OBJECTS or word in PLACES:
            tags[at] = NOUN
        elif not word[0].isalnum() or tags[at] == NUMERAL:
            tags[at] = OTHER
        elif tags[at] == VERB and words[at + 1 : at + 2] in (["room"], ["area"], ["table"]):
            tags[at] = NOUN if word in ("dining", "living", "sitting", "seating") else VERB
    return tags


def _is_noun(words: Sequence[str], tags: Sequence[str], at: int) -> bool:
    """As in "the exit", "the top step" and "a left turn", but not "on your left turn right"."""
    if not at or words[at] not in ALSO_NOUNS:
        return False
    before, after = words[at - 1], words[at + 1] if at + 1 < len(words) else ""
    if before in DETERMINERS or before in ("top", "bottom", "last", "next", "other", "u"):
        return True
    if words[at] == "turn":
        modified = before in ("left", "right", "hand", "degree", "-") or tags[at - 1] == ADJECTIVE
        return modified and after not in SIDES and "your" not in words[max(at - 2, 0) : at]
    return tags[at - 1] in (ADJECTIVE, NUMERAL)


def _every_left_and_right(words: Sequence[str]) -> list[int]:
    return [at for at, word in enumerate(words) if word in LEFT_RIGHT]


TAGGERS = {
    "nltk": Tagger(nltk_tags, _every_left_and_right, help="as in the paper"),
    "nav": Tagger(nav_tags, sides_in, help="which knows commands and directions"),
}
