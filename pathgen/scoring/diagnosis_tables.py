from pathgen.scoring.diagnosis import diagnosis_table as diagnosis_table
from pathgen.scoring.diagnosis import sheets_of as sheets_of
