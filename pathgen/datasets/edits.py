"""Changing an episode's texts, or dropping some, so that its file can be written again."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, cycle, islice, repeat
from operator import attrgetter
from typing import Any

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import DERIVED_FROM_WORDS, PER_INSTRUCTION, SPANS, Episode
from pathgen.datasets.records import Record
from pathgen.datasets.shapes.shape import Raw
from pathgen.routes.walks import without_repeats

# Two kinds of edit. Repair has the others, such as "side".
MASKED, DESCRIBED = "masked", "described"
MOST_WORDINGS = 100
# Keys that hold a list with an item for each instruction.
_ONE_AN_INSTRUCTION = DERIVED_FROM_WORDS | {"instr_ids", PER_INSTRUCTION}


class Edit(msgspec.Struct):
    """Put `new` for `old`, which is `text[start:end]`. It is `proved` if no other would do."""

    start: int
    end: int
    old: str
    new: str
    kind: str
    evidence: str = ""
    suspicion: float | None = None
    proved: bool = False
    step: int | None = None  # That of the route as it was logged, which the evidence speaks of.


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Return `text` with these edits made. Insertions at one place keep their order."""
    parts: list[str] = []
    done = 0
    for edit in sorted(edits, key=attrgetter("start", "end")):
        parts += text[done : edit.start], edit.new
        done = edit.end
    return "".join(parts) + text[done:]


def with_edits(episode: Episode, edits: Sequence[Sequence[Edit]]) -> Episode:
    """Return a copy with the edits of each instruction made."""
    each = zip(episode.instructions, edits, strict=True)
    changed = episode.edited([edited(text, of_text) for text, of_text in each])
    if raw := episode.raw:
        kinds = frozenset([edit.kind for of_text in edits for edit in of_text])
        changed.raw = raw._replace(edits=kinds.union(raw.edits or ()))
    return changed


def keeping(episode: Episode, stays: Sequence[int]) -> Episode:
    """Return it with only the instructions that stay, at least one. They keep their ids."""
    if all(stays):
        return episode
    ids = list(compress(episode.instr_ids(), stays))
    kept = episode.changed(
        instructions=list(compress(episode.instructions, stays)),
        extra=_thinned(episode.extra, stays),
    )
    if not any(kept.keys_by_text()):
        kept.extra.pop(PER_INSTRUCTION, None)
    # An id that was a place in the list is stored, if that place has changed.
    stored_ids = {} if kept.instr_ids() == ids else {"instr_ids": ids}
    kept.extra |= stored_ids
    kept.raw = episode.raw and _thinned_raw(episode.raw, stays, stored_ids)
    return kept


def _thinned_raw(raw: Raw, stays: Sequence[int], stored_ids: Record) -> Raw:
    if len(raw.entries) > 1:
        return raw._replace(entries=tuple(compress(raw.entries, stays)))
    (entry,) = raw.entries
    record = _thinned(entry.record, stays, raw.shape.text_key(entry.record)) | stored_ids
    return raw._replace(entries=(entry._replace(record=record),))


def _thinned(record: Record, stays: Sequence[int], text_key: str = "") -> Record:
    def thinned(value: Any) -> Any:
        if isinstance(value, str):  # FGR2R has a list as Python would print it.
            with suppress(ValueError, SyntaxError):
                return repr(thinned(ast.literal_eval(value)))
        is_parallel = isinstance(value, list) and len(value) == len(stays)
        return list(compress(value, stays)) if is_parallel else value

    return {
        key: thinned(value) if key == text_key or key in _ONE_AN_INSTRUCTION else value
        for key, value in record.items()
    }


def in_place_of(source: Dataset, describe: Callable[[int], Dataset]) -> Dataset | None:
    """Return the source with a new text for each old one, so that its file keeps its shape.

    `describe` gives that many wordings of each path, and may leave paths out. The result is None
    where R2R's records will do, or must.
    """
    if not source.reader or source.reader.is_plain_r2r():
        return None
    counts: Counter[tuple[object, ...]] = Counter()
    for episode in source.words_only():
        if not (episode.instructions and _takes_new_texts(episode.raw)):
            return None
        counts[_route(episode)] += len(episode.instructions)
    described = describe(min(max(counts.values(), default=1), MOST_WORDINGS))
    wordings = {_route(episode): _wordings(episode) for episode in described}
    described.meta["summary"]["instructions"] = sum(counts[route] for route in wordings)

    def reworded(episodes: Iterator[Episode]) -> Iterator[Episode]:
        # The records of one path need not be neighbours.
        unused = {route: cycle(texts) for route, texts in wordings.items()}
        for episode in episodes:
            if texts := unused.get(_route(episode)):
                yield _with_new_texts(episode, list(islice(texts, len(episode.instructions))))

    return source.mapped(reworded, source.name, described.meta)


def _takes_new_texts(raw: Raw | None) -> bool:
    """Words for a filled path would not be true of its record. `per_instruction` holds pathgen's
    notes on the old texts, in what is otherwise R2R's record."""
    return raw is not None and not raw.is_filled and PER_INSTRUCTION not in raw.entries[0].record


def _route(episode: Episode) -> tuple[object, ...]:
    viewpoints = without_repeats(episode.path)
    track = hash(tuple(chain.from_iterable(episode.positions or ())))
    return episode.path_id, episode.scan, repr(episode.heading), track, *viewpoints


def _wordings(episode: Episode) -> list[tuple[str, Any]]:
    """Each text, with its spans if it has any."""
    return list(zip(episode.instructions, episode.extra.get(SPANS) or repeat(None), strict=False))


def _with_new_texts(episode: Episode, wordings: list[tuple[str, Any]]) -> Episode:
    each = zip(episode.instructions, wordings, strict=True)
    edits = [[Edit(0, len(old), old, new, DESCRIBED)] for old, (new, _) in each]
    episode = with_edits(episode.unmarked(), edits)
    if any(spans for _, spans in wordings):
        episode.extra[SPANS] = [spans for _, spans in wordings]
    return episode
