"""Changing the same words in a key that restates a text, such as RxR's `timed_instruction`."""

import ast
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any

from pathgen.text.words import TOKEN, replaced


def restated(stored: Any, old: list[str], new: list[str]) -> Any:
    """`stored` with the changes from the `old` texts to the `new`. It raises ValueError unless
    they are token for token."""
    if isinstance(stored, str) and stored.startswith("[["):  # FGR2R prints its list as Python does.
        return repr(restated(ast.literal_eval(stored), old, new))
    if len(old) > 1:
        each = zip(stored, old, new, strict=True)
        return [restated(own, [was], [now]) for own, was, now in each]
    pieces: list[str] = []
    _each_piece(stored, pieces.append)
    changed = _changed(pieces, old[0], new[0])
    return _each_piece(stored, lambda _: next(changed))


def _each_piece(stored: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(stored, list):
        return [_each_piece(own, change) for own in stored]
    if isinstance(stored, dict):
        if "word" not in stored:
            raise ValueError("no word")
        return stored | {"word": _each_piece(stored["word"], change)}
    return change(stored) if isinstance(stored, str) else stored


def _changed(pieces: list[str], old: str, new: str) -> Iterator[str]:
    """The pieces may be lemmas, in lower case and with no punctuation."""
    tokens = [list(TOKEN.finditer(piece)) for piece in pieces]
    theirs = [token[0].lower() for own in tokens for token in own]
    pairs = list(zip(TOKEN.findall(old), TOKEN.findall(new), strict=True))
    if all(map(_is_word, theirs)):
        pairs = [pair for pair in pairs if _is_word(pair[0])]
    matcher = SequenceMatcher(None, [was.lower() for was, _ in pairs], theirs, autojunk=False)
    now: dict[int, str] = {}
    for _, first, after, start, end in matcher.get_opcodes():
        for at, (was, word) in enumerate(pairs[first:after] if start < end else ()):
            if word != was:
                now[min(start + at, end - 1)] = word
    done = 0
    for piece, own in zip(pieces, tokens, strict=True):
        changes = ((token, now[at]) for at, token in enumerate(own, start=done) if at in now)
        yield replaced(piece, ((token, _cased(word, token[0])) for token, word in changes))
        done += len(own)


def _is_word(token: str) -> bool:
    return bool(re.match(r"\w", token))


def _cased(word: str, like: str) -> str:
    return word.lower() if word.istitle() and like.islower() else word
