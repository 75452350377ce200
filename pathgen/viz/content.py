"""What the viewer's page is told. Tuples become arrays, which page/data.js names again."""

from typing import Any

from pathgen.scoring.departures import DEPARTURES
from pathgen.viz import canvas
from pathgen.viz.attempts import Attempt, letter_of
from pathgen.viz.floor_plan import FloorPlan
from pathgen.viz.scene import Reading, Scene, twin_id
from pathgen.world.geometry import SUCCESS_METRES

Attempts = dict[str, dict[str, Attempt]]  # By agent, then instr_id.


def content_of(scenes: list[Scene], attempts: Attempts) -> dict[str, Any]:
    houses = {house: at for at, house in enumerate(dict.fromkeys(own.house for own in scenes))}
    colours = canvas.AGENTS
    return {
        "radius": SUCCESS_METRES,
        "departures": DEPARTURES,
        "look": {
            "room-name": canvas.ROOM_NAME,
            "thing": canvas.THING,
            "treads": canvas.TREADS,
            "elsewhere": canvas.ELSEWHERE,
        },
        "agents": [
            {"name": name, "letter": letter_of(at), "colour": colours[at % len(colours)]}
            for at, name in enumerate(attempts)
        ],
        "map": next((house.picture.for_page() for house in houses if house.picture), None),
        "houses": list(map(_house, houses)),
        "episodes": [_episode(scene, houses[scene.house], attempts) for scene in scenes],
    }


def _house(house: FloorPlan) -> dict[str, Any]:
    return {
        "name": house.scan.name,
        "viewpoints": [
            house.scan.place(node).split(" ", 1)[1] for node in range(len(house.floors))
        ],
        "positions": house.scan.positions[:, :2].round(2).tolist(),
        "floors": house.floors.tolist(),
        "onMap": bool(house.picture),
        "track": house.track.round(2).tolist(),
        "links": house.links.tolist(),
        "stairs": house.stairs.tolist(),
        "areas": [area._asdict() for area in house.areas],
        "things": house.things.all,
    }


def _episode(scene: Scene, house: int, attempts: Attempts) -> dict[str, Any]:
    return {
        "id": str(scene.episode.path_id),
        "twin": twin_id(scene.episode),
        "house": house,
        "path": scene.path,
        "facing": round(scene.pose.facing, 1),
        "turns": scene.turn_count,
        "stairs": scene.stairs,
        "flights": list(scene.flights()),
        "forks": [(turn.step, scene.other_ways(turn)) for turn in scene.turns if turn.alternatives],
        "said": [_instruction(reading, attempts) for reading in scene.readings],
    }


def _instruction(reading: Reading, attempts: Attempts) -> tuple[Any, ...]:
    name, sentences, rooms, room_nodes, estimated, words = reading
    suspects = [(word.word, word.evidence, word.suspicion, word.step) for word in words]
    runs = [own.get(name) for own in attempts.values()]
    return name, sentences, rooms, room_nodes, estimated, suspects, runs
