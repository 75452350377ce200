"""VLN-CE's files, which ETPNav reads too: episodes in Habitat's frame, and their ground truth."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.records import read_records, write_encoded, write_object
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.actions import FORWARD, LEFT, RIGHT, STOP
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import Job, Records, SideFile, instruction_number
from pathgen.world.demo import is_demo
from pathgen.world.geometry import (
    ACTION_DEGREES,
    ACTION_METRES,
    SUCCESS_METRES,
    Floats,
    start_facing,
    to_habitat,
    turn_between,
)
from pathgen.world.scan import Scan

PAD, UNKNOWN = "<pad>", "<unk>"
MAX_ACTIONS = 500
# The agent heads for the point this far along the edge. Nearer, it zigzags; further, it strays.
AIM_METRES = 1.0
# Floor points lie further apart than the cameras, between which `geodesic_distance` is measured.
DETOUR_METRES = 1.0
MATTERPORT_MESH = "mp3d/{scan}/{scan}.glb"
HM3D_MESH = "hm3d/{split}/{scan}/{hash}.basis.glb"
_HM3D = re.compile(r"(\d{5})-\w{11}")

Tokenizer = Callable[[Job, str, Dataset, Episode], list[int]]


# Writing episodes


def records(token_ids: Tokenizer, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    """Yield one of Habitat's episodes for each instruction."""
    for episode in episodes:
        scan = source.scan_of(episode)
        nodes = source.nodes_of(episode, scan)
        if scan.heights is None:
            job.notes["paths keep their graph's z, since its floor levels are not known"] += 1
        path = to_habitat(_floor_points(scan, nodes)).round(6).tolist()
        half = math.radians(start_facing(episode.heading)) / 2
        shortest = round(float(scan.distances_from(nodes[-1])[nodes[0]]), 6)
        shared = {
            "trajectory_id": episode.path_id,
            "scene_id": _scene_id(job, scan),
            "start_position": path[0],
            "start_rotation": [0.0, -math.sin(half), 0.0, math.cos(half)],
            # The loader refuses new keys anywhere but here.
            "info": {"geodesic_distance": shortest} | job.marks(source, episode),
            "goals": [{"position": path[-1], "radius": SUCCESS_METRES}],
            "reference_path": path,
        }
        for index, text in enumerate(episode.instructions):
            number = instruction_number(source, episode, index)
            ids = token_ids(job, text, source, episode)
            instruction = {"instruction_text": text, "instruction_tokens": ids}
            yield {"episode_id": number, **shared, "instruction": instruction}


def write(stream: BinaryIO, chunks: Iterable[bytes], words: Iterable[str]) -> None:
    """Write the episodes and then the word list, which may grow while they are made."""
    stream.write(b'{"episodes":')
    write_encoded(stream, chunks, as_lines=False)
    words = list(words)
    ids = {word: index for index, word in enumerate(words)}
    vocabulary = {"word_list": words, "itos": words, "word2idx_dict": ids, "stoi": ids}
    sizes = {"num_vocab": len(words), "UNK_INDEX": ids[UNKNOWN], "PAD_INDEX": 0}
    stream.write(b',"instruction_vocab":' + msgspec.json.encode(vocabulary | sizes) + b"}\n")


def _scene_id(job: Job, scan: Scan) -> str:
    number = _HM3D.fullmatch(scan.name)
    pattern = job.scene or (HM3D_MESH if number else MATTERPORT_MESH)
    if not (job.scene or number or scan.is_matterport or is_demo(scan.name)):
        job.notes["paths are in houses whose mesh is taken to be under mp3d/; see `scene=`"] += 1
    # HM3D numbers its 800 train houses first, and then its 100 of val.
    split = "val" if number and int(number[1]) >= 800 else "train"
    try:
        return pattern.format(scan=scan.name, hash=scan.name.rpartition("-")[2], split=split)
    except (KeyError, IndexError, ValueError, AttributeError, TypeError):
        raise PathgenError(
            f"`scene=` {pattern} may hold only {{scan}}, {{hash}} and {{split}}, as in {HM3D_MESH}."
        ) from None


def _floor_points(scan: Scan, nodes: list[int]) -> Floats:
    points = scan.positions[nodes]
    if scan.heights is not None:
        points[:, 2] -= scan.heights[nodes]
    return points


# Writing the ground truth


def truth_path(episodes: StrPath) -> Path:
    """Return SPLIT_gt.json.gz, beside SPLIT.json.gz."""
    path = Path(episodes)
    return path.with_name(re.sub(r"(?i)(\.json)?(\.gz)?$", "", path.name) + "_gt.json.gz")


def _truths(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        scan, facing = source.scan_of(episode), float(start_facing(episode.heading))
        actions, places = _steer(_floor_points(scan, source.nodes_of(episode, scan)), facing)
        job.notes[f"paths take over its {MAX_ACTIONS} actions"] += int(len(actions) > MAX_ACTIONS)
        locations = to_habitat(places).round(6).tolist()
        truth = {"locations": locations, "actions": actions, "forward_steps": len(places) - 1}
        for index in range(len(episode.instructions)):
            yield {str(instruction_number(source, episode, index)): truth}


def _steer(points: Floats, facing: float) -> tuple[list[int], Floats]:
    """Return the actions that follow the line through `points`, and each place from the start on.

    The places are those to which the actions really lead. Their heights are the edge's.
    """
    corners = points.tolist()
    x, y, _ = corners[0]
    actions, places = [], [corners[0]]
    for (x0, y0, z0), (x1, y1, z1) in pairwise(corners):
        length = math.hypot(x1 - x0, y1 - y0)
        if not length:
            continue
        ux, uy = (x1 - x0) / length, (y1 - y0) / length
        along = (x - x0) * ux + (y - y0) * uy
        while length - along > ACTION_METRES / 2:
            aim = along + AIM_METRES
            bearing = math.degrees(math.atan2(x0 + aim * ux - x, y0 + aim * uy - y))
            # Rounded twice, so that platforms whose sines differ break a tie alike.
            turns = round(round(turn_between(facing, bearing) / ACTION_DEGREES, 6))
            facing += turns * ACTION_DEGREES
            actions += [RIGHT if turns > 0 else LEFT] * abs(turns) + [FORWARD]
            x += ACTION_METRES * math.sin(math.radians(facing))
            y += ACTION_METRES * math.cos(math.radians(facing))
            along = (x - x0) * ux + (y - y0) * uy
            places.append([x, y, z0 + (z1 - z0) * min(max(along / length, 0), 1)])
    return [*actions, STOP], np.array(places)


GROUND_TRUTH = SideFile(
    truth_path, _truths, lambda job, stream, chunks: write_object(stream, chunks), optional=True
)


# Checking


class _Instruction(msgspec.Struct, forbid_unknown_fields=True):
    instruction_text: str
    instruction_tokens: list[int]


class StoredEpisode(msgspec.Struct, forbid_unknown_fields=True):
    episode_id: int | str
    trajectory_id: int | str | None
    scene_id: str
    start_position: tuple[float, float, float]
    start_rotation: tuple[float, float, float, float]
    instruction: _Instruction
    info: dict[str, Any] | None = None
    goals: Any = None
    reference_path: list[tuple[float, float, float]] | None = None
    start_room: Any = None
    shortest_paths: Any = None


class _Vocabulary(msgspec.Struct):
    word_list: list[str]


class Release(msgspec.Struct):
    instruction_vocab: _Vocabulary


def check(
    checker: Checker, embeddings: int, ids_remedy: str
) -> tuple[list[str] | None, list[tuple[StoredEpisode, str]]]:
    """Check a file. Return its word list, and the episodes that Habitat loads with their names."""
    file = checker.source.file
    stored = next((record for _, record in read_records(file)), {}) if file else {}
    # An export would renumber the episodes, so that is no remedy for one of these files.
    gzip_remedy = "Gzip it, as one JSON object with no byte order mark."
    checker.check_packing(gzip_remedy if "episodes" in stored else checker.export_remedy)
    if not isinstance(stored.get("episodes"), list):
        problem = "it reads positions in Habitat, not viewpoints"
        checker.add_for_file("crash", problem, checker.export_remedy)
        return None, []
    checker.record_count = checker.instruction_count = len(stored["episodes"])
    words, loaded = None, []
    try:
        words = msgspec.convert(stored, Release).instruction_vocab.word_list
    except msgspec.ValidationError:
        remedy = "Copy that of a release of VLN-CE."
        checker.add_for_file("crash", "it needs `instruction_vocab` with a `word_list`", remedy)
    for number, record in enumerate(stored["episodes"], start=1):
        try:
            episode = msgspec.convert(record, StoredEpisode)
        except msgspec.ValidationError as error:
            checker.add("crash", str(error), f"episode {number}", "Correct that field.")
            continue
        at = f"episode_id {episode.episode_id}"
        pathless = Episode(
            path_id=episode.episode_id,
            scan=Path(episode.scene_id).stem,
            heading=0.0,
            instructions=[episode.instruction.instruction_text],
            extra=episode.info or {},
        )
        checker.screening.add(checker.source, pathless)
        checker.check_id(episode.episode_id, at, "Give each episode an id of its own.")
        _check_goal(checker, episode, at)
        if (highest := max(episode.instruction.instruction_tokens, default=0)) >= embeddings:
            problem = f"it loads them, but word ids pass its {embeddings:,} embeddings"
            checker.add("crash", problem, f"{at} has {highest}", ids_remedy)
        loaded.append((episode, at))
    return words, loaded


def _check_goal(checker: Checker, episode: StoredEpisode, at: str) -> None:
    shortest = (episode.info or {}).get("geodesic_distance")
    if not episode.goals:
        checker.add("warning", "there is no goal to train on", at, "Use it only to predict.")
    elif shortest == 0:
        problem = "the path is a loop with a `geodesic_distance` of 0, so SPL divides by zero"
        checker.add("crash", problem, at, "Leave out paths that end where they start.")
    elif isinstance(shortest, int | float):
        length = sum(math.dist(*ends) for ends in pairwise(episode.reference_path or ()))
        # Others measure it on the mesh, which cuts the corners of any path on the graph.
        slack = DETOUR_METRES if "export" in checker.source.meta else SUCCESS_METRES
        if length > shortest + slack:
            problem = "its teacher takes the shortest way, not the detour described"
            checker.add("warning", problem, at, "Train it on shortest paths.")
