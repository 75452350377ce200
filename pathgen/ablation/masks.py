"""The masks: which tokens of an instruction each one picks, and what takes their place.

`--help` imports this module, so it imports numpy only inside a function.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pathgen.text.lexicon import LEFT_RIGHT, OBJECTS, SPATIAL
from pathgen.text.taggers import ADJECTIVE, NOUN, NUMERAL, TAGGERS, VERB
from pathgen.text.words import MASK, opposite

Tokens = tuple[str, ...]
_SPATIAL_BUT_NO_SIDE = SPATIAL - LEFT_RIGHT


class Context(NamedTuple):
    """What a mask may go by besides the tokens. A word class needs only the `tagger`.

    `sides` are the places of the side words, where the text's template names them.
    """

    tagger: str
    like: str = "left-right"
    seed: int = 0
    instr_id: str = ""
    sides: tuple[int, ...] = ()


@dataclass(frozen=True)
class Mask:
    """One ablation.

    Attributes:
        pick: Gives the places of the tokens to change, in order.
        replace: Gives the false word that a picked one becomes. None means the `token=`.
        is_word_class: Whether `stats` gives its density, and `like=` takes it.
        direction_test: What `diagnose` calls it, if it tests whether an agent heeds directions.
        options: The options that it alone uses, which the .meta.json then records.
        needs_english: Whether it misses words of another language, even with their template.
        takes_every_token: Whether it works in any language, with no template.
    """

    pick: Callable[[Tokens, Context], list[int]]
    replace: Callable[[str], str] | None = None
    is_word_class: bool = False
    direction_test: str | None = None
    options: tuple[str, ...] = ()
    needs_english: bool = True
    takes_every_token: bool = False


def _tagged(wanted: str, tokens: Tokens, context: Context) -> list[int]:
    tags = TAGGERS[context.tagger].tags(tokens)
    return [at for at, tag in enumerate(tags) if tag == wanted and tokens[at] != MASK]


def _listed(words: frozenset[str], tokens: Tokens, context: Context) -> list[int]:
    return [at for at, token in enumerate(tokens) if token.lower() in words]


def _sides(tokens: Tokens, context: Context) -> list[int]:
    return list(context.sides) or TAGGERS[context.tagger].sides([token.lower() for token in tokens])


def _spatial(tokens: Tokens, context: Context) -> list[int]:
    return sorted({*_listed(_SPATIAL_BUT_NO_SIDE, tokens, context), *_sides(tokens, context)})


def _at_random(tokens: Tokens, context: Context) -> list[int]:
    """A control: any tokens, as many as the class `like` has."""
    from pathgen.seeding import SeededRandom, key_of

    count = len(MASKS[context.like].pick(tokens, context))
    order = SeededRandom(key_of(context.seed, context.instr_id)).shuffled(range(len(tokens)))
    return sorted(order[:count])


# In the order of reports. The tests of directions get sharper, and `diagnose` goes by the last.
MASKS = {
    "nouns": Mask(partial(_tagged, NOUN), is_word_class=True),
    "adjectives": Mask(partial(_tagged, ADJECTIVE), is_word_class=True),
    "verbs": Mask(partial(_tagged, VERB), is_word_class=True),
    "objects": Mask(partial(_listed, OBJECTS), is_word_class=True),
    "numerals": Mask(partial(_tagged, NUMERAL), is_word_class=True),
    "spatial": Mask(_spatial, is_word_class=True, direction_test="hiding spatial words"),
    "left-right": Mask(
        _sides, is_word_class=True, direction_test="hiding left and right", needs_english=False
    ),
    "swap": Mask(
        _sides, replace=opposite, direction_test="swapping left and right", needs_english=False
    ),
    "all": Mask(lambda tokens, _: list(range(len(tokens))), takes_every_token=True),
    "random": Mask(_at_random, options=("like", "seed"), needs_english=False),
}
WORD_CLASSES = [name for name, mask in MASKS.items() if mask.is_word_class]


def members(tokens: Tokens, word_class: str, tagger: str) -> list[int]:
    """The places of one class's tokens. Only parts of speech need NLTK."""
    return MASKS[word_class].pick(tokens, Context(tagger))
