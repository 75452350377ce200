from pathgen.datasets.shapes.r2r import singles_of as singles_of
