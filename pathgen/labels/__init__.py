# ruff: noqa: RUF100, I001
from pathgen.world.labels import ROOM_KINDS as ROOM_KINDS  # noqa: F401  MOVED
from pathgen.world.labels import UNKNOWN as UNKNOWN  # noqa: F401  MOVED
from pathgen.world.labels import LabelSource as LabelSource  # noqa: F401  MOVED
from pathgen.world.labels import Sight as Sight  # noqa: F401  MOVED
from pathgen.world.labels import json_documents as json_documents  # noqa: F401  MOVED
from pathgen.world.labels import plain_label as plain_label  # noqa: F401  MOVED
from pathgen.world.labels import sources_of as sources_of  # noqa: F401  MOVED
