from pathgen.agents.senses import CaptionReader as CaptionReader  # noqa: F401  MOVED
