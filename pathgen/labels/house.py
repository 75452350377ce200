# ruff: noqa: RUF100, I001
from pathgen.world.labels.house import SOURCE as SOURCE  # noqa: F401  MOVED
