"""The most that pathgen reads. docs/data.md states each limit."""

import numpy as np

from pathgen.errors import PathgenError

MAX_WHOLE_BYTES = 1_000_000_000  # Of a file that cannot be streamed.
MAX_RECORD_BYTES = 16_000_000
MAX_GZIP_RATIO, ANY_RATIO_BYTES = 200, 16_000_000
MAX_NESTING = 100
MAX_PATH_VIEWPOINTS = 2_000
MAX_POSES = 20_000_000  # Of a pose log.
MAX_EPISODE_POSES = 200_000  # They fit into one record.
MAX_TEXT_CHARACTERS = 50_000

_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_DEEPER = np.zeros(256, dtype=np.int8)
_DEEPER[list(b"[{")], _DEEPER[list(b"]}")] = 1, -1


class Nesting:
    """Follows JSON's depth piece by piece, so that no decoder meets more than the limit."""

    def __init__(self, where: object) -> None:
        self._where, self._depth, self._in_string, self._escape = where, 0, False, b""

    def checked(self, piece: bytes) -> bytes:
        plain = self._escape + piece
        if b"\\" in plain:
            plain = plain.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" * plain.endswith(b"\\")
        marks = np.frombuffer(plain.translate(None, _NOT_MARKS), dtype=np.uint8)
        if len(marks):
            in_string = np.logical_xor.accumulate(marks == ord('"')) ^ self._in_string
            depths = self._depth + np.cumsum(_DEEPER[marks] * ~in_string)
            if depths.max() > MAX_NESTING:
                raise too_deep(self._where)
            self._depth, self._in_string = depths[-1], in_string[-1]
        return piece


def check_nesting(text: str, where: object) -> None:
    if text.count("[") + text.count("{") > MAX_NESTING:
        nesting, size = Nesting(where), 2**16
        for start in range(0, len(text), size):
            nesting.checked(text[start : start + size].encode())


def too_deep(where: object) -> PathgenError:
    return PathgenError(
        f"{where} nests arrays or objects deeper than the limit of {MAX_NESTING}. Remove that key."
    )


def too_large(where: object) -> PathgenError:
    return PathgenError(
        f"{where} is over the limit of {MAX_RECORD_BYTES // 10**6} MB a record. Remove what is no "
        "part of the episode, or put each record on a line of its own."
    )
