"""A text without its markup: the sentences that its lists, headings, tables and tags stand for."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pathgen.text.lexicon import COMMANDS, NUMBER_WORDS
from pathgen.text.words import TOKEN, sides_in

LONGEST_TITLE = 6  # In words. A longer heading is taken for a sentence.
# Most texts have no markup, and this finds that out quickly. It looks for a rare character, but not
# a mark inside a word, nor a digit unless it counts an item, as "2. " does.
_HINT = re.compile(r"[^a-zA-Z ,.](?<!\w['-])(?:(?<![0-9])|(?<!\w.)\d?\.\s)")
_BLOCK_TAGS = r"p|div|[ou]l|li|h[1-6]|table|thead|tbody|tr|blockquote|pre|hr|br"
_INLINE_TAGS = "a|b|i|u|em|strong|span|code|mark|small|kbd|q|font|html|body"
_TAG = re.compile(
    rf"<(?P<end>/)?(?P<name>{_BLOCK_TAGS}|{_INLINE_TAGS}|t[dh])\b[^<>]{{0,200}}>|&#?\w{{2,8}};",
    re.I,
)
_FIXED_SPACE = re.compile("[\u00a0\u2009\u202f]")
_HEADER_CELL = re.compile(r"<th\b[^<>]{0,200}>.{0,200}?</th>", re.I)
_INLINE = re.compile(
    r"^ {0,8}(?:```|~~~)\w*\s?$"  # A fence, with its language.
    r"|\*(?!(?<=\d\*)\d)|[`\"\u201c\u201d]|~~|(?<!\w)_+|(?<!_)_+(?!\w)"
    r"|(?<!\w)['\u2018](?=\w)|(?<=[\w.!?])['\u2019](?!\w)"
    r"|\[(?=[^][]{1,200}]\()|]\([^()\s]{0,200}\)",  # A link keeps its words.
    re.M,
)
_STAR_BULLET = re.compile(r"^[ \t>]{0,20}\*(?=[ \t])", re.M)
_STEP = rf"(?i:step) ?(?:\d\d?|(?i:{'|'.join(NUMBER_WORDS)}))(?:[:.)]| ?[-\u2013\u2014]|$)(?!\d)"
_LABEL = rf"{_STEP}|(?i:route|directions|instructions?):"
_COUNT = re.compile(r"(?<!\S)\(?(\d\d?)[.)](?= +[^\W\d])")
_LATER_STEP = re.compile(rf"(?<=[.!?;,] )(?={_STEP})")
_MARKER = re.compile(
    r"\s*(?:(?P<heading>#{1,6}(?= ))|>|[-+\u2013\u2014](?= )|[\u2022\u25e6\u25aa\u2023\u00b7]"
    rf"|\[[ xX]]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{2,4}})[.)](?= )|\d\d?:(?= )|{_LABEL})\s*"
)
_RULE = re.compile(r"[-=:|+\s]*")
_CELL = re.compile(r"[^|\s](?:[^|]*[^|\s])?")
_NO_CONTENT = re.compile(r"[-\u2013\u2014]+|n/a", re.I)


class Plain(NamedTuple):
    """A `string`, with where each of its characters `starts` and `ends` in the text that was given.

    A character that was added, such as the full stop of a list's item, takes up no room there.
    """

    string: str
    starts: Sequence[int]
    ends: Sequence[int]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return where `string[start:end]`, which is not empty, lies in the given text."""
        return self.starts[start], self.ends[end - 1]


_Piece = tuple[int, int] | str  # Characters to keep, or to add.


def may_have_markup(string: str) -> bool:
    return bool(_HINT.search(string.rstrip()))


def without_markup(string: str) -> Plain:
    """Return the text as it would be written in plain sentences."""
    plain = Plain(string, range(len(string)), range(1, len(string) + 1))
    plain = _replaced(plain, _FIXED_SPACE, lambda _: " ")
    plain = _replaced(plain, _HEADER_CELL, lambda _: "")
    plain = _replaced(plain, _TAG, _as_markdown)
    plain = _replaced(plain, _STAR_BULLET, lambda _: "-")
    plain = _replaced(plain, _INLINE, lambda _: "")
    plain = _replaced(plain, _LATER_STEP, lambda _: "\n")
    plain = _joined(plain, _counts_on_lines(plain.string))
    return _joined(plain, _sentences(plain.string))


def _joined(plain: Plain, pieces: Iterator[_Piece]) -> Plain:
    parts, starts, ends = [], list[int](), list[int]()
    for piece in pieces:
        if isinstance(piece, str):
            room = (ends[-1:] or [0]) * len(piece)
            parts.append(piece)
            starts += room
            ends += room
        else:
            parts.append(plain.string[slice(*piece)])
            starts += plain.starts[slice(*piece)]
            ends += plain.ends[slice(*piece)]
    return Plain("".join(parts), starts, ends)


def _replaced(plain: Plain, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> Plain:
    def pieces() -> Iterator[_Piece]:
        done = 0
        for found in pattern.finditer(plain.string):
            yield done, found.start()
            yield new(found)
            done = found.end()
        yield done, len(plain.string)

    return _joined(plain, pieces()) if pattern.search(plain.string) else plain


def _as_markdown(tag: re.Match[str]) -> str:
    if not tag["name"]:
        return html.unescape(tag[0]).replace("\xa0", " ")
    name = tag["name"].lower()
    if name == "td":
        return "|"
    if not re.fullmatch(_BLOCK_TAGS, name):
        return ""
    if tag["end"] or name in ("br", "tr"):
        return "\n"
    return "\n# " if name[-1].isdigit() else "\n- "


def _counts_on_lines(string: str) -> Iterator[_Piece]:
    """Give a line to each item of "1. Go on. 2. Stop.", which counts up from 1."""
    done, count = 0, 0
    for found in _COUNT.finditer(string):
        before = string[max(found.start() - 3, 0) : found.start()].rstrip(" ")[-1:]
        if int(found[1]) == count + 1 and (before in ".!?;:,\n" or found[0][-1] == ")"):
            yield done, found.start()
            yield "\n"
            done, count = found.start(), count + 1
    yield done, len(string)


def _sentences(string: str) -> Iterator[_Piece]:
    """Keep each line without its markers, and end each item, heading and row with a full stop."""
    lines = list(re.finditer(r"\S(?:[^\n]*\S)?", string))
    in_item = has_stops = False
    for at, line in enumerate(lines):
        following = lines[at + 1][0] if at + 1 < len(lines) else ""
        is_underlined = len(following) > 2 and bool(_RULE.fullmatch(following))
        start, end = line.span()
        is_heading = is_underlined or (bool(following) and line[0].endswith(":"))
        while marker := _MARKER.match(string, start, end):
            start, is_heading = marker.end(), is_heading or bool(marker["heading"])
        is_row = line[0].count("|") > 1 or ("|" in line[0] and "-|-" in string.replace(" ", ""))
        cells = _cells(string, start, end) if is_row else [(start, end)]
        in_item |= start > line.start() or is_row or is_heading
        if _RULE.fullmatch(string, start, end) or not cells or (is_row and is_underlined):
            continue
        if is_heading and _is_title(string[start:end]):
            continue
        for cell in cells[:-1]:
            yield from [cell, " " if string[cell[1] - 1] in ".!?;:," else ", "]
        yield cells[-1]
        following = following.lstrip("> ")  # A quotation's lines may only be wrapped.
        is_marked = bool(_MARKER.match(following)) or "|" in following
        is_open = string[cells[-1][1] - 1] not in ".!?;:,"
        is_wrapped = following[:1].islower() and not is_marked
        # A list whose items have their own stops may still end without one, as any text may.
        if is_open and not is_wrapped and (is_marked or (in_item and (following or not has_stops))):
            yield "."
        has_stops |= not is_open
        in_item &= is_wrapped
        if following:
            yield " " if is_wrapped or is_marked else "\n"


def _cells(string: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the cells of a table's row, but for its number and those that are empty."""
    cells = list(_CELL.finditer(string, start, end))
    if cells and re.fullmatch(rf"\d+\.?|{_STEP}", cells[0][0]):
        del cells[0]
    return [cell.span() for cell in cells if not _NO_CONTENT.fullmatch(cell[0])]


def _is_title(heading: str) -> bool:
    """As "Route to the kitchen" is, unlike "Turn left"."""
    words = TOKEN.findall(heading.lower())
    is_command = words[0] in COMMANDS and (len(words) > 2 or words[0] in ("stop", "wait", "turn"))
    is_sentence = words[-1] in ".!" or sum(map(str.isalnum, words)) > LONGEST_TITLE
    return not (is_command or is_sentence or sides_in(words))
