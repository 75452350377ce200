# ruff: noqa: RUF100, I001
from pathgen.world.labels.captions import SECTORS as SECTORS  # noqa: F401  MOVED
