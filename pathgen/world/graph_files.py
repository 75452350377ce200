"""Reading a scan from a graph file."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from pathgen.errors import PathgenError, naming
from pathgen.files import decode, read_json, read_text, reading
from pathgen.overwrites import protect
from pathgen.world.geometry import from_habitat
from pathgen.world.scan import Scan, check_size

GRAPH_FILE = re.compile(r"(?P<scan>[^.].*?)(?P<connectivity>_connectivity)?\.json(\.gz)?", re.I)
MATTERPORT_VIEWPOINT = re.compile(r"[0-9a-f]{32}")


class _Viewpoint(msgspec.Struct):
    image_id: str
    pose: Annotated[list[float], msgspec.Meta(min_length=16, max_length=16)]
    included: bool
    unobstructed: msgspec.Raw  # Read a row at a time: the whole table is quadratic.
    height: float | None = None


class _Edge(msgspec.Struct):
    nodes: tuple[str | int, str | int]


class _HabitatGraph(msgspec.Struct):
    """Discrete-Continuous-VLN's."""

    # Decoded one at a time, so that an error can name the record.
    nodes: dict[str, msgspec.Raw]
    edges: dict[str, msgspec.Raw]


def scan_name(path: Path) -> str | None:
    """The scan of a graph file; None for any other file."""
    if path.suffix.lower() == ".graphml":
        return path.stem
    match = GRAPH_FILE.fullmatch(path.name)
    if not match or match["connectivity"]:
        return match["scan"] if match else None
    with reading(path) as stream:
        return (
            match["scan"]
            if re.search(r'"(nodes|links|multigraph)"\s*:', stream.read(2**16))
            else None
        )


def graph_files_in(folder: Path) -> dict[str, Path]:
    """The graph files of a folder, by scan."""
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("*")):
        name = scan_name(path) if path.is_file() else None
        if not name:
            continue
        first = files.setdefault(name, path)
        # A file and its gzipped copy are one graph.
        if path.name.removesuffix(".gz") != first.name.removesuffix(".gz"):
            raise PathgenError(f"{first} and {path} are both scan {name}. Move one away.")
    return files


def up_axis(path: Path) -> str:
    """That of the file's format."""
    return "z" if "_connectivity.json" in path.name.lower() or _is_networkx(path) else "y"


def _is_networkx(path: Path) -> bool:
    """Node-link JSON has lists of nodes and links, where Habitat's graphs have objects."""
    if path.suffix.lower() == ".graphml":
        return True
    with reading(path) as stream:
        return bool(
            re.search(r'"(nodes"\s*:\s*\[\s*{|(links|edges)"\s*:\s*\[)', stream.read(2**16))
        )


def _read_networkx(name: str, path: Path) -> Scan:
    import networkx

    text = read_text(path)
    try:
        if path.suffix.lower() == ".graphml":
            graph = networkx.parse_graphml(text)
        else:
            stored = {"multigraph": False} | decode(text, dict[str, Any], path)
            graph = networkx.node_link_graph(
                stored, edges="links" if "links" in stored else "edges"
            )
    except PathgenError:
        raise
    except (networkx.NetworkXError, SyntaxError, LookupError, TypeError, ValueError) as error:
        raise PathgenError(
            f"{path} is no graph that networkx reads ({error!r}). Correct it."
        ) from None
    with naming(path):
        return Scan.from_networkx(graph, name)


def read_scan(name: str, path: Path, is_matterport: bool) -> Scan:
    protect(path)
    if "_connectivity.json" in path.name.lower():
        return _read_connectivity(name, path, is_matterport)
    if _is_networkx(path):
        return _read_networkx(name, path)
    graph: _HabitatGraph = read_json(path, _HabitatGraph)
    node_of = {viewpoint: node for node, viewpoint in enumerate(graph.nodes)}
    links = []
    for key, record in graph.edges.items():
        edge: _Edge = decode(record, _Edge, f"{path}, edge {key}")
        if unknown := [end for end in edge.nodes if str(end) not in node_of]:
            raise PathgenError(
                f"{path}: edge {key} ends at {unknown[0]}, which `nodes` lacks. Add it."
            )
        links.append([node_of[str(end)] for end in edge.nodes])
    points = [
        decode(record, tuple[float, float, float], f"{path}, node {viewpoint}")
        for viewpoint, record in graph.nodes.items()
    ]
    positions = from_habitat(np.reshape(points, (-1, 3)))
    return _scan(path, name, list(node_of), positions, links)


def _scan(path: Path, *parts: Any) -> Scan:
    with naming(path):
        return Scan(*parts)


def _read_connectivity(name: str, path: Path, is_matterport: bool) -> Scan:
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
    scan = _scan(path, name, ids, [viewpoint.pose[3:12:4] for viewpoint in kept], links, measured)
    scan.is_matterport = is_matterport
    scan.not_included = [viewpoint.image_id for viewpoint in listed if not viewpoint.included]
    return scan
