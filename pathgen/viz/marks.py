"""The words to mark in a text: those that the audit flags, and those in which its twin differs."""

from collections.abc import Iterator

from pathgen.datasets.alignment import Alignment
from pathgen.text.words import TOKEN

SUSPECT, DIFFERS = "suspect", "differs"
Piece = tuple[str, str]  # Some words, and their mark or "".


def pieces_of(text: str, alignment: Alignment, twin: str | None) -> Iterator[list[Piece]]:
    """For each sentence."""
    sentences = [span.text for span in alignment.spans]
    marks: list[dict[tuple[int, int], str]] = [{} for _ in sentences]
    if twin is not None:
        own = [(at, token) for at, words in enumerate(sentences) for token in TOKEN.finditer(words)]
        if len(own) == len(others := TOKEN.findall(twin)):
            for (at, token), other in zip(own, others, strict=True):
                if token[0].lower() != other.lower():
                    marks[at][token.span()] = DIFFERS
    end = 0
    for at, words in enumerate(sentences if alignment.suspects else ()):
        start = text.index(words, end)
        end = start + len(words)
        for word in alignment.suspects:
            if start <= word.start < end:
                marks[at][word.start - start, word.end - start] = SUSPECT
    return map(_cut, sentences, marks)


def _cut(words: str, marks: dict[tuple[int, int], str]) -> list[Piece]:
    pieces, done = [], 0
    for (start, end), mark in sorted(marks.items()):
        if start >= done:
            pieces += [(words[done:start], ""), (words[start:end], mark)]
            done = end
    return [*pieces, (words[done:], "")]
