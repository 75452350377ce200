"""Each action of an episode with its camera's frame, for the viewer."""

import base64
import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from pathgen.datasets.clips import Clip, clips_of, has_camera
from pathgen.datasets.dataset import Dataset
from pathgen.errors import PathgenError, counted, warn
from pathgen.routes.actions import FORWARD, LEFT, RIGHT, STOP, replayed
from pathgen.viz.house import DrivenLine
from pathgen.viz.scene import Scene, Sentence
from pathgen.world.geometry import ActionSize

MEGABYTES = 50  # The most that frames add to a page.
LONGEST_PIXELS = 384
NO_ROOM = f"a page has room for {MEGABYTES} MB of them"


class Moment(NamedTuple):
    """The walker after an action: where the actions have led, and the logged `pose` that is there.

    `next` is the action that follows, on this `step` of the route. `picture` is an index of `jpegs`.
    """

    pose: int
    place: list[float]
    facing: float
    next: int
    step: int
    picture: int


class Film(msgspec.Struct):
    """`begins` has, for each sentence of each instruction, the moment at which it is taken up."""

    moments: list[Moment]
    begins: list[list[int]]
    jpegs: list[str]


def frames_of(source: Dataset, scenes: list[Scene], first: int) -> dict[str, object] | None:
    """Return each scene's Film, or why it has none. Room goes first to `scenes[first]`, and then
    to those after it. A source with no camera gives None."""
    if not has_camera(source, own=True):
        return None
    size, order = source.provenance.actions, [*range(first, len(scenes)), *range(first)]
    films: list[Film | str] = [NO_ROOM] * len(scenes)
    for at, film in zip(order, _films(source, [scenes[at] for at in order], size), strict=False):
        films[at] = film
    for why, count in Counter(film for film in films if isinstance(film, str)).items():
        remedy = " Choose which have them with `id=` or `limit=`." if why == NO_ROOM else ""
        warn(f"The page has no frames for {counted(count, 'episode')}: {why}.{remedy}")
    moves = {
        FORWARD: f"move forward {size.stride:g} m",
        LEFT: f"turn left {size.turn:g}°",
        RIGHT: f"turn right {size.turn:g}°",
        STOP: "stop",
    }
    return {"films": films, "moves": moves, "noRoom": NO_ROOM}


def _films(source: Dataset, scenes: list[Scene], size: ActionSize) -> Iterator[Film | str]:
    """Stop at the first that finds no room. An episode has all its frames or none."""
    room = MEGABYTES * 10**6
    clips = clips_of(source, [scene.episode for scene in scenes], size, own=True)
    for at, (scene, clip) in enumerate(zip(scenes, clips, strict=True)):
        if isinstance(clip, str):
            yield clip
            continue
        if not (clip.camera and clip.frames and scene.house.track):
            yield "no camera saw it"
            continue
        frames, pictures = np.unique(clip.frames, return_inverse=True)
        jpegs, size_so_far = [], 0
        try:
            for jpeg in clip.camera.jpegs(frames.tolist(), longest=LONGEST_PIXELS):
                jpegs.append(base64.b64encode(jpeg).decode())
                if (size_so_far := size_so_far + len(jpegs[-1])) > room:
                    break
        except PathgenError as error:
            yield str(error).rstrip(".")  # The page is still written, since it shows what is amiss.
            continue
        if size_so_far <= room:
            room -= size_so_far
            yield _film(scene, scene.house.track, clip, size, pictures.tolist(), jpegs)
        elif at == 0:
            yield f"they alone take over {MEGABYTES} MB, so cut the recording into segments"
        else:
            return


def _film(
    scene: Scene,
    track: DrivenLine,
    clip: Clip,
    size: ActionSize,
    pictures: list[int],
    jpegs: list[str],
) -> Film:
    # The replay starts at the origin and faces +y, so it is turned and moved onto the map.
    positions, headings = replayed(clip.actions, size)
    cos, sin = math.cos(math.radians(scene.facing)), math.sin(math.radians(scene.facing))
    places = track.outline.logged[0, :2] + positions[:, :2] @ [[cos, -sin], [sin, cos]]
    facings = (scene.facing + np.degrees(headings)) % 360

    # The next action belongs to the step and the sentence in which its middle lies.
    poses, arrives = np.array(clip.poses), track.outline.arrives
    middles = np.append((poses[:-1] + poses[1:]) / 2, np.inf)
    steps = np.searchsorted(arrives, middles, "right") - 1
    begins = [
        np.searchsorted(middles, [_first_pose(one, track) for one in reading.sentences]).tolist()
        for reading in scene.readings
    ]
    walk = poses.tolist(), places.round(2).tolist(), facings.round(1).tolist()
    moments = map(Moment, *walk, chain(clip.actions[1:], [STOP]), steps.tolist(), pictures)
    return Film(list(moments), begins, jpegs)


def _first_pose(sentence: Sentence, track: DrivenLine) -> float:
    """A leg is drawn from the middle of a rounded corner, but its words begin with the turn."""
    if sentence.poses and sentence.poses[0] != track.poses[sentence.first]:
        return sentence.poses[0]
    return track.outline.arrives[sentence.first]
