from pathgen.datasets.edits import in_place_of as in_place_of
from pathgen.datasets.write import format_keeping_shape as format_keeping_shape
from pathgen.datasets.write import rewritten_name as rewritten_name
from pathgen.datasets.write import write_in_shape as write_in_own_shape  # noqa: F401  MOVED
