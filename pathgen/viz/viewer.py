"""One self-contained page for browsing a dataset. Its markup, style and script are in page/."""

import base64
import heapq
import io
import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import zip_longest
from string import Template
from typing import Any

import msgspec

from pathgen.checking import decisions
from pathgen.checking.audit import is_before_v1_3
from pathgen.checking.misread import SAMPLE, unless_misread
from pathgen.checking.proposals import Proposal, with_proposals
from pathgen.datasets.dataset import Dataset, find
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError, counted, warn
from pathgen.files import StrPath, check_ending, writing
from pathgen.scoring.runs import DEPARTURES
from pathgen.seeding import key_of
from pathgen.viz.canvas import AGENTS, ELSEWHERE, ROOM_NAME, THING, TREADS
from pathgen.viz.frames import frames_of
from pathgen.viz.house import DrivenLine, FloorPlan, MapPicture
from pathgen.viz.review import needs_review, review_of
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

LIMIT = 10_000
# Each imports only from those before it.
MODULES = (
    *("dom", "data", "frames", "decisions", "search", "filters", "list"),
    *("camera", "lettering", "house", "map", "play", "steps"),
    *("review", "progress", "words", "keys", "main"),
)
Proposed = tuple[Episode, list[Proposal]]


def view(
    source: Source,
    out: StrPath,
    *,
    id: int | str | None = None,
    results: Agents = (),
    success: str | None = None,
    suspects: bool = False,
    densify: bool = False,
    limit: int = LIMIT,
    style: StrPath | None = None,
    seed: int = 0,
) -> int:
    """Write one HTML page for browsing and reviewing a dataset offline.

    If the source has a camera or is a StreamVLN folder, the page shows each action's frame beside
    the map. It then holds small copies of those pictures, up to 50 MB of them.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        out: The page's file.
        id: The path_id or instr_id to open at. Its episode is the first to get frames.
        results: Agents' trajectories to add: a results file, a list of them, or a mapping from
            agents' names to files or records.
        success: "r2r" or "reverie", as for `score`.
        suspects: Audit the whole source, and show only the episodes with something to review.
            Above `limit`, it shows the most suspect.
        densify: Also propose the turns that `repair` would add, for review.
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
    wanted, left_out = None if id is None else opening, 0
    if suspects:
        proposed, total, left_out = _most_suspect(source, limit, densify, wanted)
        episodes = [episode for episode, _ in proposed]
        scenes, proposals = scenes_of(source, episodes, style), [found for _, found in proposed]
    else:
        episodes, total = _sample(source, limit, seed, wanted)
        scenes = scenes_of(source, episodes, style)
        proposals = _proposals(source, scenes, densify)
    agents = attempts_of(results, source, episodes, success)
    for name, attempts in agents.items():
        if not attempts:
            raise PathgenError(f"The results {name} have no instr_id of {source.name}. Check both.")
    scans = {episode.scan for episode in episodes}
    houses = {house: at for at, house in enumerate(dict.fromkeys(scene.house for scene in scenes))}
    # The checksum takes a pass over the source, and text that is proved true needs no review.
    is_estimated = any(reading.estimated for scene in scenes for reading in scene.readings)
    checksum = decisions.fingerprint(source) if is_estimated or suspects or any(proposals) else None
    # Tuples become arrays, whose parts page/data.js names again.
    content = {
        "departures": DEPARTURES,
        "look": {"room-name": ROOM_NAME, "thing": THING, "treads": TREADS, "elsewhere": ELSEWHERE},
        "agents": [
            {"name": name, "letter": letter_of(at), "colour": AGENTS[at % len(AGENTS)]}
            for at, name in enumerate(agents)
        ],
        "map": next((_picture(house.picture) for house in houses if house.picture), None),
        "houses": [_house(house, source) for house in houses],
        "episodes": [
            _episode(scene, houses[scene.house], [*agents.values()], found)
            for scene, found in zip(scenes, proposals, strict=True)
        ],
        "frames": frames_of(source, scenes, 0 if id is None else episodes.index(opening)),
        "review": {"format": decisions.FORMAT, "data": checksum},
        "onlySuspects": suspects,
        "leftOut": left_out,
        "name": source.name,
        "total": total,
        "open": None if id is None else scenes[episodes.index(opening)].readings[index].id,
        "terms": source.provenance.with_terms(source.data, scans).terms,
    }
    check_ending(out, (".html", ".htm"))
    with writing(out) as stream:
        stream.write(_page(content).encode())
    return len(episodes)


def _proposals(source: Dataset, scenes: list[Scene], densify: bool) -> list[list[Proposal]]:
    """Return those of each scene's texts, or none for a scene in which there can be none."""

    def may_need_review(scene: Scene) -> bool:
        # The audit ignores some headings, and may then flag what the scene does not.
        is_unsure = densify or is_before_v1_3(scene.episode)
        has_suspects = any(reading.suspects for reading in scene.readings)
        return has_suspects or (is_unsure and scene.has_goal)

    if asked := [scene.episode for scene in scenes if may_need_review(scene)]:
        first = [scene.episode for scene in scenes[:SAMPLE] if scene.has_goal]
        try:
            next(unless_misread(source, [by_scan(source, first, trajectories=True)]))
        except PathgenError as error:
            warn(str(error))  # The page is still written, since it shows what is amiss.
    found = with_proposals(source, asked, densify, refuse_misread=False)
    return [next(found)[1] if may_need_review(scene) else [] for scene in scenes]


def _most_suspect(
    source: Dataset, limit: int, densify: bool, opening: Episode | None
) -> tuple[list[Proposed], int, int]:
    """Return the episodes to review in the source's order, its size, and how many found no room."""
    total = waiting = 0

    def is_shown(entry: tuple[int, Proposed]) -> bool:
        nonlocal total, waiting
        total, (episode, proposals) = entry
        is_shown = episode == opening or any(map(needs_review, proposals))
        waiting += is_shown
        return is_shown

    def rank(entry: tuple[int, Proposed]) -> tuple[bool, float]:
        _, (episode, proposals) = entry
        return episode == opening, max((one.suspicion for one in proposals), default=0)

    audited = enumerate(with_proposals(source, source, densify), start=1)
    chosen = heapq.nlargest(limit, filter(is_shown, audited), key=rank)
    if left_out := waiting - len(chosen):
        warn(f"The page lacks {counted(left_out, 'more episode')} to review. Raise `limit=`.")
    return [proposed for _, proposed in sorted(chosen)], total, left_out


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
    if len(chosen) < total:
        warn(
            f"The page shows a sample of {len(chosen):,} of {total:,} episodes. See `limit=`. "
            "To review every suspect, give `suspects=True`."
        )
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


def _house(house: FloorPlan, source: Dataset) -> dict[str, Any]:
    return {
        "name": house.layout.name,
        "viewpoints": [
            house.layout.place(node).split(" ", 1)[1] for node in range(len(house.floors))
        ],
        "positions": house.spots.round(2).tolist(),
        "floors": house.floors.tolist(),
        "onMap": bool(house.picture),
        "isKnown": source.data.has(house.layout.name),
        "track": house.track and _track(house.track),
        "links": house.links.tolist(),
        "stairs": house.stairs.tolist(),
        "areas": [area._asdict() for area in house.areas],
        "things": house.things,
    }


def _track(track: DrivenLine) -> dict[str, Any]:
    return {
        "ways": [way.round(2).tolist() for way in track.ways],
        "poses": track.outline.arrives.tolist(),
        "gaits": [gait.name.lower() for gait in track.gaits],
        "facings": [round(point.bearing, 1) for point in track.outline.points],
        "lastFacing": track.last_facing,
    }


def _sentence(sentence: Sentence, scene: Scene) -> tuple[Any, ...]:
    """On a graph the page finds the ways itself."""
    if not sentence.poses:
        return sentence[:-1]
    return *sentence[:-1], [(step, way.round(2).tolist()) for step, way in scene.ways(sentence)]


def _episode(
    scene: Scene, house: int, agents: list[dict[str, Attempt]], proposals: list[Proposal]
) -> dict[str, Any]:
    said, track = [], scene.house.track
    poses: Sequence[int] = track.outline.arrives.tolist() if track else range(len(scene.path))
    for reading, text, proposal in zip_longest(
        scene.readings, scene.episode.instructions, proposals
    ):
        sentences = [_sentence(sentence, scene) for sentence in reading.sentences]
        attempts = [runs.get(reading.id) for runs in agents]
        # Edits count the characters of the text, so it goes along unless the page can join it.
        joined = " ".join("".join(words for words, _ in one.pieces) for one in reading.sentences)
        spaced = None if not text or text.startswith(joined) else text
        review = proposal and review_of(proposal, poses)
        said.append((reading.id, sentences, *reading[2:-1], attempts, spaced, review))
    return {
        "id": str(scene.episode.path_id),
        "twin": twin_id(scene.episode),
        "house": house,
        "path": scene.path,
        "radius": scene.radius,
        "facing": round(scene.facing, 1),
        "turns": scene.turn_count,
        "stairs": scene.stairs,
        "flights": list(scene.flights()),
        "forks": scene.forks,
        "said": said,
    }
