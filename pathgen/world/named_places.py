# ruff: noqa: RUF100, I001
from pathgen.world.occupancy import UNNAMED as UNNAMED  # noqa: F401  MOVED
from pathgen.world.occupancy import NamedPlaces as NamedPlaces  # noqa: F401  MOVED
