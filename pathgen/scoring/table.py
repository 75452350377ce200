from pathgen.scoring.runs import table_of as table_of
