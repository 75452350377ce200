from pathgen.scoring.runs import DEPARTURES as DEPARTURES
from pathgen.scoring.runs import departure_of as departure_of
