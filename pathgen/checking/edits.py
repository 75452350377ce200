from pathgen.datasets.edits import Edit as Edit
