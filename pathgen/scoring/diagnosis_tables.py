from pathgen.scoring.diagnosis import diagnosis_table as diagnosis_table
