from pathgen.scoring.runs import table_of as table_of
from pathgen.scoring.runs import why_no_score as why_no_score
