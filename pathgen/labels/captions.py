# ruff: noqa: RUF100, I001
from pathgen.world.labels.captions import SECTORS as SECTORS  # noqa: F401  MOVED
from pathgen.world.labels.captions import SOURCE as SOURCE  # noqa: F401  MOVED
