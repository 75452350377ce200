from pathgen.agents.walking import STOP as STOP  # noqa: F401  MOVED
