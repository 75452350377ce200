"""The most that pathgen reads. docs/data.md states each limit."""

from pathgen.errors import PathgenError

MAX_WHOLE_BYTES = 1_000_000_000  # Of a file that cannot be streamed.
MAX_RECORD_BYTES = 16_000_000
MAX_GZIP_RATIO = 200
ANY_RATIO_BYTES = 16_000_000  # So much may be unpacked whatever the ratio.
MAX_NESTING = 100
MAX_PATH_VIEWPOINTS = 2_000
MAX_POSES = 20_000_000  # Of a pose log.
MAX_EPISODE_POSES = 200_000  # They fit into one record.
MAX_TEXT_CHARACTERS = 50_000


def too_deep(where: object) -> PathgenError:
    return PathgenError(
        f"{where} nests arrays or objects deeper than the limit of {MAX_NESTING}. Remove that key."
    )


def too_large(where: object) -> PathgenError:
    return PathgenError(
        f"{where} is over the limit of {MAX_RECORD_BYTES // 10**6} MB a record. Remove what is no "
        "part of the episode, or put each record on a separate line."
    )
