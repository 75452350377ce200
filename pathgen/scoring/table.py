# ruff: noqa: RUF100  MOVED
from pathgen.scoring.runs import table_of as table_of  # noqa: F401  MOVED
