# ruff: noqa: RUF100  MOVED
from pathgen.scoring.metrics import CONVENTIONS as CONVENTIONS  # noqa: F401  MOVED
