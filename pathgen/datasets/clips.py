"""An episode as a video model takes it: its actions, and the frame that is seen after each."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathgen.datasets.cameras import Camera, frames_in, open_camera
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import ACTIONS, FACES_ASIDE, Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.errors import PathgenError
from pathgen.routes.actions import START, STOP, actions_along, replayed
from pathgen.routes.filming import MOUNTED_DEGREES, Film, film_of
from pathgen.routes.moves import outline_to_move_along
from pathgen.routes.routes import Routes
from pathgen.world.geometry import ActionSize, track_of

NO_ACTIONS = (
    "paths were left out, since no whole actions follow them: none backs up or takes a lift "
    "(`turn=`, `stride=`)"
)
FACING_AWAY = "paths were left out, since the camera does not face the way of travel"
NO_FRAMES = (
    "paths were left out, since an action has no frame that was taken at its pose. `describe` with "
    "`camera=` cuts out only such stretches"
)


class Clip(NamedTuple):
    """`actions` begin with START. For each, `poses` has the episode's pose or viewpoint that it
    reaches, and `frames` the frame of the `camera` that is then seen."""

    actions: list[int]
    poses: list[int]
    frames: list[int] | None = None
    camera: Camera | None = None


def has_camera(source: Dataset, own: bool = False) -> bool:
    """With `own`, a file of StreamVLN's actions counts too, if its frames lie beside it."""
    may_differ = source.in_memory or (own and source.reader)
    return _camera_of(source, next(iter(source), None) if may_differ else None, own) is not None


def clips_of(
    source: Dataset, episodes: list[Episode], size: ActionSize, own: bool = False
) -> Iterator[Clip | str]:
    """Yield each episode's Clip, or why it has none."""
    groups = by_scan(source, episodes, trajectories=True)
    each = ([(group.routes, at) for at in range(len(group.episodes))] for group in groups)
    for episode, (routes, at) in zip(episodes, in_chunk_order(groups, each), strict=True):
        try:
            yield _clip(source, episode, routes.take([at]), size, _camera_of(source, episode, own))
        except PathgenError as error:
            raise source.error(episode, error) from None


def _camera_of(source: Dataset, episode: Episode | None, own: bool) -> str | None:
    """Return the camera's name. That of a StreamVLN folder is the folder."""
    inherited = episode and episode.origin and episode.origin.provenance.camera
    if name := source.provenance.camera or inherited:
        return name
    file = source.reader and source.reader.on_disk
    video = episode and episode.extra.get("video")
    has_frames = own and file and isinstance(video, str) and (file.parent / video).is_dir()
    return str(file.parent) if file and has_frames else None


def _clip(
    source: Dataset, episode: Episode, route: Routes, size: ActionSize, name: str | None
) -> Clip | str:
    logged = logged_actions(episode, size)
    if name is None:
        if logged:
            return Clip(logged, list(range(len(logged))))
        found = next(actions_along(outline_to_move_along(route), size), None)
        return Clip(*found) if found else NO_ACTIONS
    if "video" in episode.extra and "times" not in episode.extra:
        return _with_own_frames(episode, Path(name), logged)
    if not episode.extra.keys() >= {"times", "headings"}:
        raise PathgenError(
            "it has no `times` or no `headings`, so no frame can be matched with it. Start from a "
            "pose log that has times and orientations, or drop `camera=`."
        )
    camera, trajectory = open_camera(name), episode.trajectory()
    if logged and trajectory.times is not None:
        frames = np.searchsorted(camera.times, trajectory.times - 1e-6).clip(
            0, len(camera.times) - 1
        )
        if np.allclose(camera.times[frames], trajectory.times, rtol=0, atol=1e-6):
            return Clip(logged, list(range(len(logged))), frames.tolist(), camera)
    if ACTIONS in episode.extra:
        raise PathgenError(
            "it was cut for another camera, or for another size of action. Describe its log again."
        )
    if camera.is_numbered:
        raise PathgenError(f"the pictures of {name} have no times. Give `describe` the `camera=`.")
    if abs(camera.degrees_aside) > MOUNTED_DEGREES or episode.extra.get(FACES_ASIDE):
        return FACING_AWAY
    film = film_of(trajectory, camera.times, size, source.data_of(episode).map_of(episode.scan))
    return (
        Clip(film.actions, film.poses, film.frames, camera) if isinstance(film, Film) else NO_FRAMES
    )


def logged_actions(episode: Episode, size: ActionSize) -> list[int] | None:
    """Return the episode's own actions, if they are of this size and give just its positions."""
    actions = episode.extra.get(ACTIONS)
    if not (episode.positions and isinstance(actions, list) and {*map(type, actions)} == {int}):
        return None
    actions = actions if actions[0] == START else [START, *actions]
    track = track_of(np.array(episode.positions))
    way, headings = replayed(actions, size, episode.heading)
    if len(way) != len(track) or abs(track_of(way) + track[0] - track).max() > 0.01:
        return None
    if np.cos(headings - episode.extra.get("headings", headings)).min() < 0.9999:
        return None
    while actions[-1] == STOP:
        actions = actions[:-1]
    return None if STOP in actions else actions


def _with_own_frames(episode: Episode, folder: Path, actions: list[int] | None) -> Clip:
    if actions is None:
        raise PathgenError(
            "its frames were taken for its own actions, so those cannot change their size, or "
            "stop on the way. Drop `turn=` and `stride=`."
        )
    video = Path(str(episode.extra["video"]))
    pictures = folder / video / "rgb"
    if video.is_absolute() or ".." in video.parts:
        raise PathgenError(f"its `video` leads out of {folder}. Put its frames in that folder.")
    camera = frames_in(pictures)
    if len(camera.times) - len(actions) not in (0, 1):  # The stop may have a frame too.
        raise PathgenError(
            f"{pictures} has {len(camera.times):,} frames for {len(actions):,} actions. Give each "
            "action a frame, and the leading -1 too."
        )
    return Clip(actions, list(range(len(actions))), list(range(len(actions))), camera)
