# ruff: noqa: RUF100  MOVED
from pathgen.scoring.score import leaderboard as leaderboard  # noqa: F401  MOVED
