"""Hiding or changing one class of words, and nothing else."""

from collections.abc import Iterator
from itertools import compress, count

from pathgen.ablation.changes import Changes
from pathgen.ablation.masks import MASKS, WORD_CLASSES, Context, Mask
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.read import Source, read
from pathgen.datasets.worded import AsWorded
from pathgen.registry import check_choice
from pathgen.styles.sides import swapped
from pathgen.styles.style import Style
from pathgen.text.taggers import TAGGERS
from pathgen.text.words import (
    MASK,
    TOKEN,
    hidden,
    is_foreign,
    looks_english,
    looks_foreign,
    opposite,
    replaced,
)


def ablate(
    source: Source,
    mask: str,
    *,
    tagger: str = "nav",
    like: str = "left-right",
    token: str = MASK,
    seed: int = 0,
) -> Dataset:
    """Hide one class of words in every instruction, or swap left and right.

    The masks know English, and the side words of a template that worded the episodes. Text in
    another language is refused. A mask is set between spaces, so that every tokenizer finds it.
    `export(ablated, "same", out)` writes the result in the shape of the source's file, for which
    its records need no heading, path or graph.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        mask: A word class to hide: "nouns", "adjectives", "verbs", "objects", "numerals", "spatial"
            or "left-right". Or "swap", which exchanges left and right; "all", which hides every
            token; or "random", a control. Parts of speech need NLTK's tagger, which is fetched on
            first use.
        tagger: "nav", which knows commands and that "right there" names no side, or "nltk", as in
            the paper.
        like: "random" hides as many tokens of each instruction as this word class has.
        token: What stands for a hidden word.
        seed: Decides which tokens "random" hides.

    Returns:
        A Dataset with the same paths and ids. After a whole pass, `meta["summary"]` counts
        `instructions`, `instructions_changed`, `tokens` and `tokens_changed`.

    Examples:
        >>> episode = next(iter(pathgen.read("demo")))
        >>> episode.instructions = ["Turn left and stop right there."]
        >>> next(iter(pathgen.ablate(episode, "swap"))).instructions
        ['Turn right and stop right there.']
        >>> next(iter(pathgen.ablate(episode, "left-right"))).instructions
        ['Turn [MASK] and stop right there.']
    """
    return _ablate(read(source), mask, Context(tagger, like, int(seed)), token, reports=True)


def ablate_quietly(source: Source, mask: str) -> Dataset:
    """As `ablate`, but it leaves text in another language as it is."""
    return _ablate(read(source), mask, Context("nav"), MASK, reports=False)


def _ablate(dataset: Dataset, mask: str, context: Context, token: str, reports: bool) -> Dataset:
    check_choice("tagger", context.tagger, TAGGERS)
    check_choice("mask", mask, MASKS)
    check_choice("like", context.like, WORD_CLASSES)
    options: dict[str, object] = {
        "source": dataset.name,
        "mask": mask,
        "tagger": context.tagger,
        "token": token,
    }
    options |= {name: getattr(context, name) for name in MASKS[mask].options}
    meta = dataset.provenance.to_meta() | {"command": "ablate", "options": options}
    meta |= {"probe": dataset.meta["probe"]} if "probe" in dataset.meta else {}

    def make(episodes: Dataset) -> Iterator[Episode]:
        as_worded, changes, scans = AsWorded(episodes), Changes(), set()
        for episode in episodes:
            scans.add(episode.scan)
            style = as_worded.own_style(episode)
            each = zip(episode.instr_ids(), episode.languages(), episode.instructions, strict=True)
            texts = []
            for instr_id, language, text in each:
                own = context._replace(instr_id=instr_id, language=language)
                texts.append(_masked(text, MASKS[mask], own, token, style, changes))
            yield episode.edited(texts)
        provenance = dataset.provenance.with_terms(dataset.data, scans)
        meta.update(provenance.to_meta(), summary=dict(changes.counts))
        if reports:
            changes.report(dataset.name, mask)

    return dataset.text_for_text(make, f"{dataset.name} ({mask})", meta)


def _masked(
    text: str, mask: Mask, context: Context, token: str, style: Style | None, changes: Changes
) -> str:
    matches = list(TOKEN.finditer(text))
    words = tuple(match[0] for match in matches)
    if sides := style and style.sides_in(text):
        inside = (any(start <= match.start() < end for start, end, _ in sides) for match in matches)
        context = context._replace(sides=tuple(compress(count(), inside)))
    if not (style or mask.takes_every_token) and is_foreign(words, context.language):
        changes.add(len(words), 0)
        changes.add_foreign(context.instr_id, context.language, is_sure=True)
        return text
    places = mask.pick(words, context)
    understood = mask.takes_every_token or bool(style and not mask.needs_english)
    changes.add(len(words), len(places))
    changes.has_known_text = changes.has_known_text or understood or looks_english(words)
    if not understood and looks_foreign(words):
        changes.add_foreign(context.instr_id, None, is_sure=False)
    if sides and mask.replace is opposite:
        return swapped(text, sides)
    if mask.replace:
        return replaced(text, ((matches[at], mask.replace(words[at])) for at in places))
    return hidden(text, (matches[at] for at in places), token)
