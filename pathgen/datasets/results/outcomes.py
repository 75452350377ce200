"""The records of a results file: viewpoints, positions in Habitat, or an evaluator's measures."""

import math
import sys
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from pathgen.datasets.episode import Episode
from pathgen.datasets.records import WHOLE_FILE
from pathgen.datasets.results.files import Results as Results
from pathgen.datasets.results.files import name_of, records_of
from pathgen.errors import PathgenError
from pathgen.world.geometry import Floats, from_habitat

# Agents take under 1,000 steps, and a search that walks to each candidate a few thousand.
MAX_STEPS = 20_000
Angles = tuple[float, float]
Point = tuple[float, float, float]
_NO_ANGLES = math.nan, math.nan
_ID_KEYS = "instr_id", "episode_id", "instruction_id", "id"
OBJECT_KEYS = "predObjId", "pred_objid"  # REVERIE's own, and DUET's.
# Our names for what evaluators call their measures.
_MEASURES = {
    "sr": ("success",),
    "spl": ("spl",),
    "ndtw": ("ndtw",),
    "sdtw": ("sdtw",),
    "osr": ("oracle_success", "os"),
    "ne": ("distance_to_goal", "ne"),
    "length": ("path_length",),
}
_STREAMVLN_MEANS = "sucs_all"


class _Walk(msgspec.Struct):
    trajectory: Annotated[list[str | list[str | float]], msgspec.Meta(min_length=1)]


class _Triples(msgspec.Struct):
    trajectory: Annotated[list[tuple[str, float, float]], msgspec.Meta(min_length=1)]


class _Lists(msgspec.Struct):
    trajectory: list[list[str]]


class _Place(msgspec.Struct):
    position: Point


class _Positions(msgspec.Struct):
    trajectory: list[_Place | Point]


class Outcome(NamedTuple):
    """What one record tells.

    Attributes:
        angles: Each step's heading and elevation in turn, with NaN where none was given.
        points: Positions on the floor, with z up.
        found: The id of the object that the agent chose, or "" if it chose none.
        others: The record's other keys.
        scene: The house, where an evaluator names it.
    """

    viewpoints: tuple[str, ...] = ()
    angles: Sequence[float] = ()
    points: Floats | None = None
    measures: dict[str, float] | None = None
    found: str | None = None
    others: dict[str, Any] | None = None
    scene: str = ""


class Outcomes(NamedTuple):
    name: str
    id_key: str
    by_id: dict[str, Outcome]


def read_outcomes(results: Results, whole: bool = False) -> Outcomes:
    """`whole` keeps the angles and the other keys, which only a leaderboard's file needs."""
    found: dict[str, Outcome] = {}
    id_key = ""
    for name, place, record in records_of(results):
        keys = record if isinstance(record, Mapping) else {}
        if _STREAMVLN_MEANS in keys:
            continue
        id_key = id_key or next((key for key in _ID_KEYS if key in keys), "")
        if problem := _no_result(name, place, record, id_key):
            raise PathgenError(problem)
        own_id = str(record[id_key])
        if own_id in found:
            raise PathgenError(
                f"{name}, {place}: {id_key} {own_id} repeats. Keep one, or give one run's files."
            )
        try:
            found[own_id] = _outcome(record, f"{name}, {id_key} {own_id}", whole)
        except msgspec.ValidationError as error:
            problem = f"{name}, {place} ({id_key} {own_id}): {error}. Correct that field."
            raise PathgenError(problem) from None
    return Outcomes(name_of(results), id_key, found)


def _no_result(name: str, place: str, record: Any, id_key: str) -> str | None:
    """Say what the record is, where it is of another kind and no field would mend it."""
    if type(record) is dict and "trajectory" in record and type(record.get(id_key)) is str:
        return None
    keys = set(record) if isinstance(record, Mapping) else set()
    if "inst_idx" in keys and id_key not in keys:
        return (
            f"{name} holds results for CVDN's dialogs, since {place} has an `inst_idx`. pathgen "
            "does not measure their progress to the goal. Score them with CVDN's own eval.py."
        )
    if keys.isdisjoint({"trajectory", "success"}):
        if isinstance(record, Episode) or {"scan", "path"} <= keys or "episodes" in keys:
            return (
                f"{name} holds episodes, not an agent's results: {place} has no `trajectory`. "
                "Give the file that the agent wrote as RESULTS, and the episodes as SOURCE."
            )
        if name.endswith(".meta.json"):
            return f"{name} tells how another file was made, and holds no results. Leave it out."
        if id_key not in keys:
            return (
                f"{name}, {place} is no result: it has neither `instr_id` nor `trajectory`. "
                'Give a list of {"instr_id": ..., "trajectory": [...]}, one for each instruction.'
            )
    if id_key not in keys and place == WHOLE_FILE and "success" in keys:
        return (
            f"{name} holds the means over a split. Give the file with each episode's measures, "
            "such as stats_ep_*.json."
        )
    if id_key not in keys or not isinstance(record[id_key], str | int):
        return f"{name}, {place} has no `{id_key or _ID_KEYS[0]}`, as text or a number. Add it."
    return None


def _outcome(record: Mapping[str, Any], where: str, whole: bool) -> Outcome:
    trajectory = record.get("trajectory", record.get("path"))  # RxR's submissions have `path`.
    measures = _measures(record, where) if "success" in record else None
    if trajectory is None and measures:
        return Outcome(measures=measures, scene=str(record.get("scene_id") or ""))
    given = {} if trajectory is None else {"trajectory": trajectory}
    if isinstance(trajectory, list | tuple):
        check_steps(len(trajectory), where)
    if isinstance(trajectory, list | tuple) and trajectory and _is_position(trajectory[0]):
        try:
            places = msgspec.convert(given, _Positions).trajectory
        except msgspec.ValidationError as error:
            raise PathgenError(f"{where}: {error}. Give each position as [x, y, z].") from None
        points = np.array([own.position if isinstance(own, _Place) else own for own in places])
        if not np.isfinite(points).all():
            raise PathgenError(f"{where}: a position is not finite. Correct it.")
        return Outcome(points=from_habitat(points), measures=measures)
    steps = _steps_in(given, where)
    check_steps(len(steps), where)
    # Each viewpoint's id is held once, however often it is visited.
    viewpoints = tuple([sys.intern(str(step[0])) for step in steps])
    chosen = (record[key] for key in OBJECT_KEYS if key in record)
    found = next(("" if own is None else str(own) for own in chosen), None)
    if not whole:
        return Outcome(viewpoints, found=found)
    angles = array("d", (angle for step in steps for angle in step[1:]))
    others = {key: own for key, own in record.items() if key not in ("instr_id", "trajectory")}
    return Outcome(viewpoints, angles, found=found, others=others or None)


def _steps_in(given: dict[str, Any], where: str) -> list[tuple[str, float, float]]:
    """Return each viewpoint with its angles. The two usual layouts need no closer look."""
    with suppress(msgspec.ValidationError):
        if isinstance(_last_of_first(given), str):
            lists = msgspec.convert(given, _Lists).trajectory
            return [(name, math.nan, math.nan) for names in lists for name in names]
        return msgspec.convert(given, _Triples).trajectory
    entries = msgspec.convert(given, _Walk).trajectory
    steps = (step for entry in entries for step in steps_of(entry, where))
    return [(name, *(angles or _NO_ANGLES)) for name, angles in steps]


def _last_of_first(given: dict[str, Any]) -> Any:
    match given:
        case {"trajectory": [[*_, last], *_]}:
            return last


def check_steps(steps: int, where: str) -> None:
    if steps > MAX_STEPS:
        raise PathgenError(
            f"{where}: the trajectory has over {MAX_STEPS:,} steps, which is the limit. "
            "Stop the agent sooner."
        )


def _is_position(entry: Any) -> bool:
    is_point = isinstance(entry, list | tuple) and entry and isinstance(entry[0], Real)
    return bool(is_point) or (isinstance(entry, Mapping) and "position" in entry)


def _measures(record: Mapping[str, Any], where: str) -> dict[str, float]:
    found: dict[str, float] = {}
    record = {str(key).lower(): value for key, value in record.items()}
    for ours, theirs in _MEASURES.items():
        key = next((key for key in theirs if key in record), "")
        value = record.get(key)
        # Habitat gives NaN or infinity where it finds no way to the goal.
        lacking = value is None or (
            isinstance(value, Real) and not -math.inf < float(value) < math.inf
        )
        if lacking and ours != "sr":
            if key and ours in ("spl", "sdtw") and not found["sr"]:
                found[ours] = 0.0  # As for any failure.
            continue
        if ours in ("sr", "osr"):
            sound, meant = value in (0, 1), "0 or 1"
        else:
            most = math.inf if ours in ("ne", "length") else 1.001
            sound = isinstance(value, Real) and 0 <= float(value) < most
            meant = "metres" if most == math.inf else "a share from 0 to 1"
        if not sound:
            raise PathgenError(
                f"{where}: `{key}` is {repr(value)[:40]}. Give {meant}, as a number."
            )
        found[ours] = float(record[key])
    if "ndtw" in found:
        found.setdefault("sdtw", found["sr"] * found["ndtw"])
    return found


def steps_of(entry: Any, where: str) -> list[tuple[str, Angles | None]]:
    """The viewpoints in one entry of a trajectory, with their angles if it has any."""
    match entry:
        case str():
            return [(entry, None)]
        case [str(viewpoint), float() | Real() as heading, float() | Real() as elevation]:
            return [(viewpoint, (float(heading), float(elevation)))]
        case [*viewpoints] if all(isinstance(viewpoint, str) for viewpoint in viewpoints):
            return [(viewpoint, None) for viewpoint in viewpoints]
    raise PathgenError(
        f"{where}: {str(entry)[:80]} is neither [viewpoint, heading, elevation] nor a list of "
        "viewpoints. Correct it."
    )
