"""Reading a scan from a graph file, and settling its units and the axis that is up."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import msgspec
import numpy as np

from pathgen.errors import PathgenError, naming
from pathgen.files import StrPath, decode, read_json, read_text, reading
from pathgen.overwrites import protect
from pathgen.world.geometry import CAMERA_ONLY_STAIRS_METRES, from_habitat, to_habitat
from pathgen.world.scan import Scan, check_size

GRAPH_FILE = re.compile(r"(?P<scan>[^.].*?)(?P<connectivity>_connectivity)?\.json(\.gz)?", re.I)
MATTERPORT_VIEWPOINT = re.compile(r"[0-9a-f]{32}")

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
UP_AXES = "z", "y"
HOUSE_LINK_METRES = 2.0
USUAL_LINK_METRES = 0.02, 6.0
CITY_VIEWPOINTS, LONGEST_STREET_METRES = 1000, 500  # No house has so many viewpoints.
MOST_STEEP_SHARE = 0.15
# Fewer links may be one long hall, or one ladder, so they are given more room.
FEWEST_LINKS, LONGEST_HALL_METRES, HIGHEST_STEP_METRES = 5, 30.0, 1.0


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

    # Decoded apart, so that an error can name the node or the edge.
    nodes: msgspec.Raw
    edges: msgspec.Raw


def graphs_given(scans: Iterable[StrPath | Scan]) -> dict[str, Scan | Path]:
    """Return the graphs that `scans=` gives, by name. Files are not read yet."""
    graphs: dict[str, Scan | Path] = {}
    for given in scans:
        found = {given.name: given} if isinstance(given, Scan) else _graphs_at(Path(given))
        for name, graph in found.items():
            if (first := graphs.setdefault(name, graph)) != graph:
                raise PathgenError(f"Two scans are named {name}: {first} and {graph}. Rename one.")
    return graphs


def _graphs_at(path: Path) -> dict[str, Path]:
    graphs: dict[str, Path] = {}
    if not path.is_file():
        graphs |= graph_files_in(path) or graph_files_in(path / "connectivity")
    elif name := _scan_name(path):
        graphs[name] = path
    if not graphs:
        raise PathgenError(
            f"`scans=` {path} holds no graph. Give a file named SCAN_connectivity.json, a "
            "SCAN.json with `nodes` and `edges`, a SCAN.graphml, a folder of them, or a ROS "
            "map's .yaml."
        )
    return graphs


def graph_files_in(folder: Path) -> dict[str, Path]:
    """Return the graph files of a folder, by scan."""
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("*")):
        name = _scan_name(path) if path.is_file() else None
        if not name:
            continue
        first = files.setdefault(name, path)
        # A file and its gzipped copy are one graph.
        if path.name.removesuffix(".gz") != first.name.removesuffix(".gz"):
            raise PathgenError(f"{first} and {path} are both scan {name}. Move one away.")
    return files


def _scan_name(path: Path) -> str | None:
    """Return the scan of a graph file, or None for any other file."""
    if path.suffix.lower() == ".graphml":
        return path.stem
    match = GRAPH_FILE.fullmatch(path.name)
    if match and (match["connectivity"] or _opens_with(path, r'"(nodes|links|multigraph)"\s*:')):
        return match["scan"]
    return None


def _opens_with(path: Path, pattern: str) -> bool:
    with reading(path) as stream:
        return re.search(pattern, stream.read(2**16)) is not None


def load_scan(
    name: str,
    graph: Scan | Path,
    units: str | None = None,
    up: str | None = None,
    is_matterport: bool = False,
) -> Scan:
    """Return the scan in metres with z up. If `units` or `up` is not stated, it is checked."""
    scan, read_as_up = (
        (graph, "z") if isinstance(graph, Scan) else _read(name, graph, is_matterport)
    )
    scan = _converted(scan, units, up, read_as_up)
    if units is None:
        check_units(scan)
    if up is None:
        check_up(scan, read_as_up)
    scan.frame_is_checked = True
    return scan


def _read(name: str, path: Path, is_matterport: bool) -> tuple[Scan, str]:
    """Return the scan, and the axis that is up in the file's format."""
    protect(path)
    if "_connectivity.json" in path.name.lower():
        return _read_connectivity(name, path, is_matterport), "z"
    # Node-link JSON has lists of nodes and links, where Habitat's graphs have objects.
    node_link = r'"(nodes"\s*:\s*\[\s*{|(links|edges)"\s*:\s*\[)'
    if path.suffix.lower() == ".graphml" or _opens_with(path, node_link):
        return _read_networkx(name, path), "z"
    return _read_habitat(name, path), "y"


def _read_networkx(name: str, path: Path) -> Scan:
    import networkx

    text = read_text(path)
    try:
        if path.suffix.lower() == ".graphml":
            graph = networkx.parse_graphml(_plain_graphml(text, path))
        else:
            stored = {"multigraph": False} | decode(text, dict[str, Any], path)
            _refuse_repeats(path, "node", (str(it["id"]) for it in stored["nodes"] if "id" in it))
            edges = "links" if "links" in stored else "edges"
            graph = networkx.node_link_graph(stored, edges=edges)
    except PathgenError:
        raise
    except (networkx.NetworkXError, SyntaxError, LookupError, TypeError, ValueError) as error:
        raise PathgenError(
            f"{path} is no graph that networkx reads ({error!r}). Correct it."
        ) from None
    with naming(path):
        return Scan.from_networkx(graph, name)


def _plain_graphml(text: str, path: Path) -> str:
    """Return it without yEd's drawing, and refuse what networkx would misread in silence."""
    root = ElementTree.fromstring(text)
    if len(root.findall(".//{*}graph")) > 1:
        raise PathgenError(f"{path} has several graphs. Give each a file, or merge them into one.")
    nodes, keys = root.findall(".//{*}node"), root.findall("{*}key")
    ids = [node.attrib["id"] for node in nodes]
    _refuse_repeats(path, "node", ids)
    _refuse_repeats(path, "key", (key.attrib["id"] for key in keys))
    ends = {
        edge.attrib[end] for edge in root.iterfind(".//{*}edge") for end in ("source", "target")
    }
    if unknown := ends - set(ids):
        raise PathgenError(f"{path}: an edge ends at {min(unknown)}, which is no node. Add it.")
    for key in keys:
        if key.get("for", "all") == "all":  # networkx would forget its default.
            key.set("for", "node")
    drawings = {key.get("id") for key in keys if key.get("yfiles.type") == "nodegraphics"}
    if drawings and not {"x", "pos", "position"} & {key.get("attr.name") for key in keys}:
        raise PathgenError(
            f"{path} places its nodes only in yEd's drawing, whose y points down, so left and "
            "right would be swapped. Give each node an `x` and a `y` in metres, with y up the page."
        )
    for node in nodes:
        node[:] = [child for child in node if child.get("key") not in drawings]
    return ElementTree.tostring(root, encoding="unicode")


def _refuse_repeats(path: Path, kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise PathgenError(f"{path} lists {kind} {name} twice. Remove or rename one.")


def _read_habitat(name: str, path: Path) -> Scan:
    graph: _HabitatGraph = read_json(path, _HabitatGraph)
    points = decode(graph.nodes, dict[str, tuple[float, float, float]], f"{path}, `nodes`")
    node_of = {viewpoint: node for node, viewpoint in enumerate(points)}
    links = []
    for key, edge in decode(graph.edges, dict[str, _Edge], f"{path}, `edges`").items():
        if unknown := [end for end in edge.nodes if str(end) not in node_of]:
            raise PathgenError(
                f"{path}: edge {key} ends at {unknown[0]}, which `nodes` lacks. Add it."
            )
        links.append([node_of[str(end)] for end in edge.nodes])
    for kind, listed in ("node", graph.nodes), ("edge", graph.edges):
        pairs = json.loads(bytes(listed), object_pairs_hook=list)  # msgspec keeps only the last.
        _refuse_repeats(path, kind, (name for name, _ in pairs))
    positions = from_habitat(np.reshape(list(points.values()), (-1, 3)))
    with naming(path):
        return Scan(name, list(points), positions, links)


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
    with naming(path):
        scan = Scan(name, ids, [viewpoint.pose[3:12:4] for viewpoint in kept], links, measured)
    scan.is_matterport = is_matterport
    scan.not_included = [viewpoint.image_id for viewpoint in listed if not viewpoint.included]
    return scan


def _converted(scan: Scan, units: str | None, up: str | None, read_as_up: str) -> Scan:
    """Correct a scan that was read as if in metres, with the axis `read_as_up` up."""
    scale, positions = METRES_IN[units or "m"], scan.positions
    if up not in (None, read_as_up):
        positions = (from_habitat if up == "y" else to_habitat)(positions)
    elif scale == 1:
        return scan
    links = np.column_stack([scan.edge_start, scan.edge_end])
    heights = None if scan.heights is None else scan.heights * scale
    moved = Scan(scan.name, scan.viewpoints, positions * scale, links, heights, scan.rooms)
    moved.not_included, moved.is_matterport = scan.not_included, scan.is_matterport
    return moved


def check_units(scan: Scan) -> None:
    """Refuse a scan whose links are too long or too short to be in metres."""
    if not len(scan.edge_length):
        return
    median = float(np.median(scan.edge_length))
    shortest, longest = USUAL_LINK_METRES
    if _is_small(scan):
        shortest, longest = 0, LONGEST_HALL_METRES
    elif len(scan) >= CITY_VIEWPOINTS:
        longest = LONGEST_STREET_METRES
    if shortest <= median <= longest:
        return
    remedy = "Convert its positions to metres"
    if median > longest:
        others = ("cm", "mm", "in", "ft")
        likely = min(others, key=lambda it: abs(np.log(median * METRES_IN[it] / HOUSE_LINK_METRES)))
        remedy = (
            f"They may be in {likely}: if so, give `units={likely}`. If they are a picture's "
            "pixels, whose y points down, convert them and negate y"
        )
    raise PathgenError(
        f"The units of scan {scan.name} look wrong: its median link is {median:,.4g} long, where a "
        f"house's is about 2 m. {remedy}. If they are metres, give `units=m`."
    )


def check_up(scan: Scan, read_as_up: str) -> None:
    """Refuse a scan that would be much flatter with another axis up."""
    if not len(scan.edge_length):
        return
    offsets = scan.positions[scan.edge_end] - scan.positions[scan.edge_start]
    # For each link and axis, whether the link would be steeper than 45° if that axis were up.
    is_steep = 2 * offsets**2 > (scan.edge_length**2 + 1e-6)[:, None]
    # A lone low step of a staircase is steep too, on a fine graph.
    climbs = is_steep[:, 2] & (offsets[:, 2] > 0)
    is_lone = ~np.isin(scan.edge_end, scan.edge_start[climbs])
    is_lone &= ~np.isin(scan.edge_start, scan.edge_end[climbs])
    steps = (climbs & is_lone & (offsets[:, 2] <= CAMERA_ONLY_STAIRS_METRES)).mean()
    steep = is_steep.mean(axis=0) - [0, 0, 2 * steps]  # Each link is an edge in both directions.
    has_high_step = (offsets[is_steep[:, 2], 2] > HIGHEST_STEP_METRES).any()
    if _is_small(scan) and (steep[1] or not has_high_step):
        return
    if steep[2] > max(MOST_STEEP_SHARE, 2 * steep.min()):
        (other,) = set(UP_AXES) - {read_as_up}
        remedy = f"It may have {other} up: if so, give `up={other}`"
        if steep[0] < steep[1]:
            remedy = "It may have x up: if so, turn its positions"
        raise PathgenError(
            f"The up axis of scan {scan.name} looks wrong: {steep[2]:.0%} of its links are steeper "
            f"than 45°. {remedy}. If {read_as_up} is up, give `up={read_as_up}`."
        )


def _is_small(scan: Scan) -> bool:
    return len(scan.edge_length) < 2 * FEWEST_LINKS
