# ruff: noqa: RUF100  MOVED
from pathgen.scoring.diagnosis import diagnosis_table as diagnosis_table  # noqa: F401  MOVED
