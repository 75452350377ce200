# ruff: noqa: RUF100  MOVED
from pathgen.scoring.results import read_runs as read_runs  # noqa: F401  MOVED
from pathgen.scoring.results import runs_of as runs_of  # noqa: F401  MOVED
from pathgen.scoring.runs import Runs as Runs  # noqa: F401  MOVED
