"""Each action of an episode with its camera's frame, for the viewer."""

import base64
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from pathgen.datasets.clips import clips_of, has_camera
from pathgen.datasets.dataset import Dataset
from pathgen.errors import PathgenError, counted, warn
from pathgen.routes.actions import FORWARD, LEFT, RIGHT, STOP, replayed
from pathgen.viz.house import DrivenLine
from pathgen.viz.scene import Scene, Sentence
from pathgen.world.geometry import ActionSize

MEGABYTES = 50  # The most that frames add to a page.
LONGEST_PIXELS = 384
NO_ROOM = f"It has room for only {MEGABYTES} MB of them."
TOO_LONG = (
    f"its frames take over {MEGABYTES} MB. Cut its log into shorter episodes with `segment=`."
)
UNMATCHED = (
    "not all of it has actions and frames that match. `describe` with `camera=` cuts out the "
    "stretches that do not."
)


class Moment(NamedTuple):
    """The walker after an action: where the actions have led, and the logged `pose` that is there.

    `next` is the action that follows, on this `step` of the route. It sees `jpegs[picture]`.
    """

    pose: int
    place: list[float]
    facing: float
    next: int
    step: int
    picture: int


class Video(msgspec.Struct):
    """`begins` has, for each sentence of each instruction, the moment at which it is taken up."""

    moments: list[Moment]
    begins: list[list[int]]
    jpegs: list[str]


def frames_of(source: Dataset, scenes: list[Scene], first: int) -> dict[str, object] | None:
    """Return each scene's Video, or why it has none. A source with no camera gives None.

    Room goes to `scenes[first]`, and then to those after it. Each has all its frames or none.
    """
    if not has_camera(source, own=True):
        return None
    size, room = source.provenance.actions, MEGABYTES * 10**6
    videos: list[Video | str] = [NO_ROOM] * len(scenes)
    for at in chain(range(first, len(scenes)), range(first)):
        try:
            video = _video(source, scenes[at], size, room)
        except PathgenError as error:
            videos[at] = str(error)  # The page is still written, since it shows what is amiss.
            continue
        if video is None:
            break
        videos[at] = video
        room -= sum(map(len, video.jpegs))
    reasons = [video for video in videos if isinstance(video, str)]
    if faults := [reason for reason in reasons if reason != NO_ROOM]:
        warn(f"The page has no frames for {counted(len(faults), 'episode')}. {faults[0]}")
    if crowded := reasons.count(NO_ROOM):
        warn(
            f"The page has no frames for {counted(crowded, 'episode')}. {NO_ROOM} Choose the "
            "first to get them with `id=`, or show fewer with `limit=`."
        )
    moves = {
        FORWARD: f"move forward {size.stride:g} m",
        LEFT: f"turn left {size.turn:g}°",
        RIGHT: f"turn right {size.turn:g}°",
        STOP: "stop",
    }
    return {"videos": videos, "moves": moves, "noRoom": NO_ROOM}


def _video(source: Dataset, scene: Scene, size: ActionSize, room: int) -> Video | None:
    """Return None if its frames take more than `room` bytes."""
    episode, track = scene.episode, scene.house.track
    (clip,) = clips_of(source, [episode], size, own=True)
    if isinstance(clip, str) or not (clip.camera and clip.frames and track):
        raise source.error(episode, UNMATCHED)
    frames, pictures = np.unique(clip.frames, return_inverse=True)
    jpegs, taken = [], 0
    for jpeg in clip.camera.jpegs(frames.tolist(), longest=LONGEST_PIXELS):
        jpegs.append(base64.b64encode(jpeg).decode())
        taken += len(jpegs[-1])
        if taken > MEGABYTES * 10**6:
            raise source.error(episode, TOO_LONG)
    if taken > room:
        return None

    positions, headings = replayed(clip.actions, size, episode.heading)
    places, facings = (track.outline.logged[0] + positions)[:, :2], np.degrees(headings)
    # The next action belongs to the step and the sentence in which its middle lies.
    poses, arrives = np.array(clip.poses), track.outline.arrives
    middles = np.append((poses[:-1] + poses[1:]) / 2, np.inf)
    steps = np.searchsorted(arrives, middles, "right") - 1
    begins = [
        np.searchsorted(middles, [_first_pose(one, track) for one in reading.sentences]).tolist()
        for reading in scene.readings
    ]
    walk = poses.tolist(), places.round(2).tolist(), facings.round(1).tolist()
    moments = map(Moment, *walk, chain(clip.actions[1:], [STOP]), steps.tolist(), pictures.tolist())
    return Video(list(moments), begins, jpegs)


def _first_pose(sentence: Sentence, track: DrivenLine) -> float:
    """A leg is drawn from the middle of a rounded corner, but its words begin with the turn."""
    if sentence.poses and sentence.poses[0] != track.poses[sentence.first]:
        return sentence.poses[0]
    return track.outline.arrives[sentence.first]
