# ruff: noqa: RUF100  MOVED
from pathgen.scoring.runs import DEPARTURES as DEPARTURES  # noqa: F401  MOVED
from pathgen.scoring.runs import departure_of as departure_of  # noqa: F401  MOVED
