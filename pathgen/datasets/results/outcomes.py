from pathgen.scoring.results import Results as Results
