# ruff: noqa: RUF100  MOVED
from pathgen.agents.walking import STOP as STOP  # noqa: F401  MOVED
