"""Reading a scan from a graph file."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from pathgen.errors import PathgenError
from pathgen.files import read_json
from pathgen.world.scan import Scan, check_size

GRAPH_FILE = re.compile(r"(?P<scan>[^.].*)_connectivity\.json(\.gz)?")
MATTERPORT_VIEWPOINT = re.compile(r"[0-9a-f]{32}")


class _Viewpoint(msgspec.Struct):
    image_id: str
    pose: Annotated[list[float], msgspec.Meta(min_length=16, max_length=16)]
    included: bool
    unobstructed: msgspec.Raw  # Read a row at a time: the whole table is quadratic.
    height: float | None = None


def graph_files_in(folder: Path) -> dict[str, Path]:
    """The graph files of a folder, by scan."""
    matches = ((GRAPH_FILE.fullmatch(path.name), path) for path in sorted(folder.glob("*")))
    return {match["scan"]: path for match, path in matches if match}


def read_scan(name: str, path: Path, is_matterport: bool) -> Scan:
    """Heights count only on Matterport's scans, which their ids give away wherever they lie."""
    listed: list[_Viewpoint] = read_json(path, list[_Viewpoint])
    included = np.flatnonzero([viewpoint.included for viewpoint in listed])
    check_size(len(included), path)
    kept = [listed[index] for index in included]
    linked = np.zeros((len(kept), len(kept)), dtype=bool)
    for node, viewpoint in enumerate(kept):
        # Of each true and false only the first letter is left: far quicker than decoding them.
        flags = bytes(viewpoint.unobstructed).translate(None, b"[], \t\nrueals")
        if len(flags) != len(listed) or flags.translate(None, b"tf"):
            raise PathgenError(
                f"{path}: `unobstructed` of viewpoint {viewpoint.image_id} must be a list of "
                f"{len(listed)} values, true or false, one for each viewpoint. Correct it."
            )
        linked[node] = np.frombuffer(flags, dtype=np.uint8)[included] == ord("t")

    links = np.argwhere(linked)
    one_way = links[~linked[links[:, 1], links[:, 0]]]
    if len(one_way):
        a, b = (kept[node].image_id for node in one_way[0])
        raise PathgenError(
            f"{path} is asymmetric: viewpoint {a} is linked to {b}, but not the other way. "
            "Make their `unobstructed` flags agree."
        )

    ids = [viewpoint.image_id for viewpoint in kept]
    heights = [viewpoint.height for viewpoint in kept]
    is_matterport = is_matterport or all(map(MATTERPORT_VIEWPOINT.fullmatch, ids))
    measured = np.array(heights) if is_matterport and None not in heights else None
    try:
        return Scan(name, ids, [viewpoint.pose[3:12:4] for viewpoint in kept], links, measured)
    except PathgenError as error:
        raise PathgenError(f"{path}: {error}") from None
