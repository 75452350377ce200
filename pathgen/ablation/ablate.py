"""Hiding or changing one class of words, and nothing else."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pathgen.ablation.masks import MASKS, WORD_CLASSES, Context
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import MASKED, Edit, with_edits
from pathgen.datasets.episode import FALSE_TEXT, Episode
from pathgen.datasets.read import Source, read
from pathgen.datasets.runner import Run
from pathgen.datasets.worded import AsWorded
from pathgen.errors import PathgenError, counted, warn
from pathgen.registry import check_choice
from pathgen.styles.style import Style
from pathgen.text.taggers import TAGGERS
from pathgen.text.words import MASK, TOKEN, is_foreign, looks_english, looks_foreign, opposite

# Terse English can look foreign too, so this share of such texts is masked like the rest.
MOST_FOREIGN_SHARE = 0.1
_WHOLE = re.compile(".+", re.DOTALL)
_COUNTS = "instructions", "instructions_changed", "tokens", "tokens_changed"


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
    its records need no heading, path or graph. A swap marks each record with the key `false_text`,
    so that no copy of it passes for training data.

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
    options = {"source": dataset.name, "mask": mask, "tagger": context.tagger, "token": token}
    options |= {name: getattr(context, name) for name in MASKS[mask].options}
    run = Run("ablate", options, dataset.data, dataset.provenance)
    if "probe" in dataset.meta:
        run.meta["probe"] = dataset.meta["probe"]

    def ablated(episodes: Iterator[Episode]) -> Iterator[Episode]:
        as_worded, masker = AsWorded(dataset), _Masker(mask, token)
        for episode in episodes:
            run.scans.add(episode.scan)
            style = as_worded.users_style(episode)
            each = zip(episode.instructions, episode.instr_ids(), episode.languages(), strict=True)
            edits = [
                masker.edits(text, context._replace(instr_id=instr_id), language, style)
                for text, instr_id, language in each
            ]
            episode = with_edits(episode, edits)
            if MASKS[mask].replace:
                episode.extra[FALSE_TEXT] = mask
            yield episode
        run.finish(summary=masker.counts)
        if reports:
            masker.report(dataset.name)

    return dataset.mapped(ablated, f"{dataset.name} ({mask})", run.meta)


class _Masker:
    """Makes one mask's edits on one pass, counts them, and notes text that it cannot read."""

    def __init__(self, mask: str, token: str) -> None:
        self._name, self._mask, self._token = mask, MASKS[mask], token
        self.counts = dict.fromkeys(_COUNTS, 0)
        self._texts = 0  # Those that are not empty.
        self._has_known_text = False
        self._foreign: list[str] = []  # The ids of those that seem to be in another language.
        self._languages: Counter[str] = Counter()  # Of those that surely are.

    def edits(
        self, text: str, context: Context, language: str | None, style: Style | None
    ) -> list[Edit]:
        """`language` is what its record names, and `style` the user's template that worded it."""
        mask, tokens = self._mask, list(TOKEN.finditer(text))
        words = tuple([token[0] for token in tokens])
        self.counts["instructions"] += 1
        self.counts["tokens"] += len(words)
        self._texts += bool(words)
        if not (style or mask.takes_every_token) and is_foreign(words, language):
            self._foreign.append(context.instr_id)
            self._languages[language or "another script"] += 1
            return []
        is_understood = mask.takes_every_token or bool(style and not mask.needs_english)
        self._has_known_text = self._has_known_text or is_understood or looks_english(words)
        if not is_understood and looks_foreign(words):
            self._foreign.append(context.instr_id)

        sides = style.sides_in(text) if style else []
        if sides:
            in_sides = {at for start, end, _ in sides for at in range(start, end)}
            places = tuple(at for at, token in enumerate(tokens) if token.start() in in_sides)
            context = context._replace(sides=places)
        picked = [tokens[at] for at in mask.pick(words, context)]
        self.counts["instructions_changed"] += bool(picked)
        self.counts["tokens_changed"] += len(picked)
        if sides and mask.replace is opposite:
            return [Edit(start, end, text[start:end], new, MASKED) for start, end, new in sides]
        if mask.replace:
            return [Edit(*old.span(), old[0], mask.replace(old[0]), MASKED) for old in picked]
        if sides and mask.direction_test:  # Three masks would give "counter-clockwise" away.
            whole = (_WHOLE.match(text, start, end) for start, end, _ in sides)
            others = [token for token in picked if token.start() not in in_sides]
            picked = sorted([*filter(None, whole), *others], key=re.Match.start)
        return hiding(text, picked, self._token)

    def report(self, source: str) -> None:
        """Refuse text that the mask could not read: an agent would seem to do without its words."""
        remedy = (
            f"`mask={self._name}` knows only English. Give `language=en` or, if a template "
            "worded the texts, keep its .meta.json beside the file."
        )
        if self._languages or len(self._foreign) > MOST_FOREIGN_SHARE * self._texts:
            named = "".join(f" ({name}: {count:,})" for name, count in self._languages.items())
            raise PathgenError(
                f"{source} has {counted(len(self._foreign), 'instruction')} of {self._texts:,} in "
                f"another language, such as {self._foreign[0]}{named}. {remedy}"
            )
        if not self.counts["instructions_changed"]:
            if self._texts and not self._has_known_text:
                raise PathgenError(f"{source} has no everyday English word. {remedy}")
            warn(f"`mask={self._name}` changed no instruction of {source}: none has such a word.")


def hiding(text: str, tokens: Iterable[re.Match[str]], mask: str = MASK) -> list[Edit]:
    """Return the edits that put `mask` for each of these tokens of `text`, which are in order.

    Each stands between spaces: to a tokenizer that splits at those first, "[MASK]," is no mask.
    """
    edits: list[Edit] = []
    last_end = None
    for token in tokens:
        start, end = token.span()
        new = mask
        if text[start - 1 : start].strip() and start != last_end and mask[:1].strip():
            new = " " + new
        if text[end : end + 1].strip() and mask[-1:].strip():
            new += " "
        edits.append(Edit(start, end, token[0], new, MASKED))
        last_end = end
    return edits
