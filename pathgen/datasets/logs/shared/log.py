# ruff: noqa: RUF100
from pathgen.datasets.logs import LogFormat as LogFormat  # noqa: F401  MOVED
