# ruff: noqa: RUF100  MOVED
from pathgen.scoring.results import Results as Results  # noqa: F401  MOVED
