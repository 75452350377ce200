"""One self-contained page for browsing a dataset. Its markup, style and script are in page/."""

import base64
import heapq
import io
import re
from importlib.resources import files
from string import Template
from typing import Any

import msgspec

from pathgen.checking import decisions
from pathgen.checking.repair import groups_to_repair, proposals
from pathgen.datasets.dataset import Dataset, find
from pathgen.datasets.edits import Edit
from pathgen.datasets.episode import Episode
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, check_ending, writing
from pathgen.scoring.runs import DEPARTURES
from pathgen.seeding import key_of
from pathgen.viz.canvas import AGENTS, ELSEWHERE, ROOM_NAME, THING, TREADS
from pathgen.viz.house import DrivenLine, FloorPlan, MapPicture
from pathgen.viz.scene import (
    Agents,
    Attempt,
    Scene,
    Sentence,
    attempts_of,
    letter_of,
    scenes_of,
    twin_id,
)
from pathgen.world.geometry import SUCCESS_METRES

LIMIT = 10_000
# Each imports only from those before it.
MODULES = "dom", "data", "list", "camera", "lettering", "house", "map", "steps", "words", "main"


def view(
    source: Source,
    out: StrPath,
    *,
    id: int | str | None = None,
    results: Agents = (),
    success: str | None = None,
    limit: int = LIMIT,
    style: StrPath | None = None,
    seed: int = 0,
) -> int:
    """Write one HTML page for browsing a dataset offline.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        out: The page's file.
        id: The path_id or instr_id to open at.
        results: Agents' trajectories to add: a results file, a list of them, or a mapping from
            agents' names to files or records.
        success: "r2r" or "reverie", as for `score`.
        limit: The most episodes to show. A larger dataset is sampled, with a warning.
        style: The style by which sentences are matched with steps: a name or a TOML template's
            path. The default is the one that the source remembers, then "paper".
        seed: Decides the sample.

    Returns:
        How many episodes the page holds.

    Examples:
        >>> pathgen.view(pathgen.sample("demo", 20), "demo.html")
        20
    """
    if limit < 1:
        raise PathgenError(f"`limit=` is {limit}. Give 1 or more.")
    source = read(source)
    opening, index = find(source, id)
    episodes, total = _sample(source, limit, seed, None if id is None else opening)
    if len(episodes) < total:
        warn(f"The page shows a sample of {len(episodes):,} of {total:,} episodes. See `limit=`.")
    scenes = scenes_of(source, episodes, style)
    agents = attempts_of(results, source, episodes, success)
    for name, attempts in agents.items():
        if not attempts:
            raise PathgenError(f"The results {name} have no instr_id of {source.name}. Check both.")
    scans = {episode.scan for episode in episodes}
    houses = {house: at for at, house in enumerate(dict.fromkeys(scene.house for scene in scenes))}
    edits = _edits(source, scenes)
    # Tuples become arrays, whose parts page/data.js names again.
    content = {
        "radius": SUCCESS_METRES,
        "departures": DEPARTURES,
        "look": {"room-name": ROOM_NAME, "thing": THING, "treads": TREADS, "elsewhere": ELSEWHERE},
        "agents": [
            {"name": name, "letter": letter_of(at), "colour": AGENTS[at % len(AGENTS)]}
            for at, name in enumerate(agents)
        ],
        "map": next((_picture(house.picture) for house in houses if house.picture), None),
        "houses": list(map(_house, houses)),
        "episodes": [_episode(scene, houses[scene.house], [*agents.values()]) for scene in scenes],
        "edits": edits,
        "review": {"format": decisions.FORMAT, "data": edits and decisions.fingerprint(source)},
        "name": source.name,
        "total": total,
        "open": None if id is None else scenes[episodes.index(opening)].readings[index].id,
        "terms": source.provenance.with_terms(source.data, scans).terms,
    }
    check_ending(out, (".html", ".htm"))
    with writing(out) as stream:
        stream.write(_page(content).encode())
    return len(episodes)


def _edits(source: Dataset, scenes: list[Scene]) -> dict[str, list[Edit]]:
    """Return the corrections that `repair` proposes, by instr_id."""
    suspect = [scene for scene in scenes if any(reading.suspects for reading in scene.readings)]
    found = proposals(groups_to_repair(source, [scene.episode for scene in suspect]))
    return {
        suspect[place].readings[index].id: proposal.corrections
        for (place, index), proposal in found.items()
        if proposal.corrections and suspect[place].readings[index].suspects
    }


def _sample(
    source: Dataset, limit: int, seed: int, opening: Episode | None
) -> tuple[list[Episode], int]:
    """Return a sample in the source's order, with twins kept together, and the source's size."""
    total = 0

    def rank(entry: tuple[int, Episode]) -> int:
        nonlocal total
        total, episode = entry
        names = str(episode.path_id), str(episode.extra.get("twin_id", episode.path_id))
        if opening and str(opening.path_id) in names:
            return -2 if episode == opening else -1
        return key_of(int(seed), min(names))

    chosen = heapq.nsmallest(limit, enumerate(source, start=1), key=rank)
    return [episode for _, episode in sorted(chosen)], total


def _page(content: dict[str, Any]) -> str:
    def part(name: str) -> str:
        return (files("pathgen.viz") / "page" / name).read_text("utf-8")

    # A page on disk cannot import, so the modules become one, with one set of names.
    script = "\n".join(part(f"{module}.js") for module in MODULES)
    script = re.sub(r"^import [^;]*;\n|^export ", "", script, flags=re.MULTILINE)
    # With no "<", nothing in the data can end its element.
    data = msgspec.json.encode(content).decode().replace("<", "\\u003c")
    return Template(part("viewer.html")).substitute(css=part("viewer.css"), js=script, data=data)


def _picture(picture: MapPicture) -> dict[str, Any]:
    from PIL import Image

    Image.fromarray(picture.greys).save(png := io.BytesIO(), "png")
    return {
        "href": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        "width": picture.greys.shape[1],
        "height": picture.greys.shape[0],
        "matrix": picture.matrix,
        "names": picture.names,
    }


def _house(house: FloorPlan) -> dict[str, Any]:
    return {
        "name": house.layout.name,
        "viewpoints": [
            house.layout.place(node).split(" ", 1)[1] for node in range(len(house.floors))
        ],
        "positions": house.spots.round(2).tolist(),
        "floors": house.floors.tolist(),
        "onMap": bool(house.picture),
        "track": house.track and _track(house.track),
        "links": house.links.tolist(),
        "stairs": house.stairs.tolist(),
        "areas": [area._asdict() for area in house.areas],
        "things": house.things,
    }


def _track(track: DrivenLine) -> dict[str, Any]:
    return {
        "ways": [way.round(2).tolist() for way in track.ways],
        "gaits": [gait.name.lower() for gait in track.gaits],
        "facings": [round(point.bearing, 1) for point in track.outline.points],
        "lastFacing": track.last_facing,
    }


def _sentence(sentence: Sentence, scene: Scene) -> tuple[Any, ...]:
    """On a graph the page finds the ways itself."""
    if not sentence.poses:
        return sentence[:-1]
    return *sentence[:-1], [(step, way.round(2).tolist()) for step, way in scene.ways(sentence)]


def _episode(scene: Scene, house: int, agents: list[dict[str, Attempt]]) -> dict[str, Any]:
    said = []
    for reading in scene.readings:
        suspects = [
            (word.word, word.evidence, word.suspicion, word.step) for word in reading.suspects
        ]
        sentences = [_sentence(sentence, scene) for sentence in reading.sentences]
        attempts = [runs.get(reading.id) for runs in agents]
        said.append((reading.id, sentences, *reading[2:-1], suspects, attempts))
    return {
        "id": str(scene.episode.path_id),
        "twin": twin_id(scene.episode),
        "house": house,
        "path": scene.path,
        "facing": round(scene.facing, 1),
        "turns": scene.turn_count,
        "stairs": scene.stairs,
        "flights": list(scene.flights()),
        "forks": scene.forks,
        "said": said,
    }
