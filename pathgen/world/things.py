# ruff: noqa: RUF100, I001
from pathgen.world.labels import OBJECT as OBJECT  # noqa: F401  MOVED
from pathgen.world.reverie import LABEL_OF as LABEL_OF  # noqa: F401  MOVED
