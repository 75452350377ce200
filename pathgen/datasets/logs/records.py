"""A pose in each record of JSON Lines or parquet, under the names of a CSV's columns."""

from pathlib import Path

from pathgen.datasets.logs import LogFormat, headed_csv
from pathgen.errors import PathgenError
from pathgen.tables import RECORD_TABLES, Table, record_keys

_EPISODE_KEYS = {"instruction", "instructions", "path", "positions", "reference_path", "actions"}


def fits(path: Path) -> bool:
    """Whether it holds poses, since episodes come under the same endings."""
    try:
        keys = record_keys(path, 1) if path.is_file() else []  # A pipe can be read only once.
    except PathgenError:
        return False  # The reader of episodes says what is wrong.
    if _EPISODE_KEYS & {key.split(".")[0] for key in keys}:
        return False
    return {"x", "y"} <= headed_csv.columns_of(Table(path, "", keys)).keys()


FORMAT = LogFormat(RECORD_TABLES, headed_csv.read, fits)
