from pathgen.scoring.metrics import CONVENTIONS as CONVENTIONS
