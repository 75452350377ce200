"""Where a run must end to succeed: near the goal, or for REVERIE in view of its object."""

from functools import lru_cache

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.results.runs import Task
from pathgen.errors import PathgenError, counted
from pathgen.world.reverie import in_view, is_in_view

_in_view = lru_cache(maxsize=1)(in_view)  # Runs are scored house by house.
# In REVERIE's first release, one training path is reported to end where its object is not seen.
MOST_UNSEEN = 0.001
_OR_R2R = "or give `success=r2r` for R2R's rule of 3 m, whose figures are not REVERIE's."


def viewpoints_of_target(task: Task, source: Dataset) -> set[int]:
    """The nodes from which REVERIE's object is in view."""
    where = f"{source.name}, path_id {task.path_id}"
    if task.target is None:
        raise PathgenError(f"{where} has no `objId`, which REVERIE's rule needs. Add it, {_OR_R2R}")
    boxes, _ = source.data.object_files
    if not boxes:
        raise PathgenError(
            f"{source.name} is REVERIE's, where success means that the object is in view, and "
            f"{source.data.folder} has no boxes to tell that. Run `pathgen data download`, or put "
            f"DUET's BBoxes.json there, {_OR_R2R}"
        )
    if not (nodes := _in_view(boxes, task.scan).get(task.target)):
        raise PathgenError(
            f"{where}: {boxes[0]} shows object {task.target} from no viewpoint of scan "
            f"{task.scan.name}. Give the boxes of this release of REVERIE, {_OR_R2R}"
        )
    return nodes


def check_boxes(source: Dataset) -> None:
    """No file names its release of REVERIE, but each path ends in view of its object."""
    boxes, _ = source.data.object_files
    ends = [
        (own.path_id, is_in_view(boxes, own.scan, own.path[-1], str(own.extra["objId"])))
        for own in (source if boxes else ())
        if own.extra.get("objId") is not None
    ]
    unseen = [path_id for path_id, seen in ends if not seen]
    if len(unseen) > MOST_UNSEEN * len(ends):
        raise PathgenError(
            f"{source.name} does not fit the boxes in {boxes[-1]}: they show no object at the goal "
            f"of {counted(len(unseen), 'episode')}, such as path_id {unseen[0]}. REVERIE's two "
            "releases have different boxes, and `pathgen data download` gets the first's. Give "
            f"`data=` a folder with this release's in labels/BBox, {_OR_R2R}"
        )
