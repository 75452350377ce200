# ruff: noqa: RUF100, I001
from pathgen.world.graph_files import check_units as check_units  # noqa: F401  MOVED
from pathgen.world.graph_files import check_up as check_up  # noqa: F401  MOVED
