# ruff: noqa: RUF100, I001
from pathgen.world.labels.table import SOURCE as SOURCE  # noqa: F401  MOVED
