# ruff: noqa: RUF100  MOVED
from pathgen.agents.senses import CaptionReader as CaptionReader  # noqa: F401  MOVED
