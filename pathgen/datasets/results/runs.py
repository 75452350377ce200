from pathgen.scoring.results import read_runs as read_runs
from pathgen.scoring.results import runs_of as runs_of
from pathgen.scoring.runs import Runs as Runs
