"""StreamVLN's folder: annotations.json, and a frame for each action. Other video models read it."""

import shlex
from bisect import bisect_left
from pathlib import Path
from typing import Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FIRST_POSE, SPANS, Episode
from pathgen.trainers.shared.target import Job, Records, Target
from pathgen.world.geometry import ActionSize

FEWEST_ACTIONS = 4  # Its loader counts the leading -1 among them.
TOO_SHORT = "episodes were left out, since StreamVLN skips a walk of under four actions"
NOT_PROVED = (
    "episodes have words that were proved of their route, and not of the level actions that follow "
    "it, so `verify` may fault them. `pathgen describe` of the folder words the actions themselves"
)
IN_ITS_PROMPT = ActionSize(15, 0.25)
NO_FRAMES = (
    "it has no frames to train on, since there was no camera. In Habitat, StreamVLN's "
    "streamvln/streamvln_trajectory_generation.py renders them from an export --to vln-ce. That "
    "script finds its own actions, so train on its annotations, and never on these with its frames"
)


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode, clip in job.clips(source, episodes):
        if len(clip.actions) < FEWEST_ACTIONS:
            job.notes[TOO_SHORT] += 1
            continue
        video = job.video(source, episode)
        if clip.camera is not None:
            job.pictures.add(video, clip)
        record: dict[str, Any] = {
            "id": episode.path_id,
            "video": video,
            "instructions": episode.instructions,
            "actions": clip.actions,
        }
        if by_text := episode.extra.get(SPANS):
            poses = [pose + episode.extra.get(FIRST_POSE, 0) for pose in clip.poses]
            record[SPANS] = [_in_frames(spans or [], poses) for spans in by_text]
        if split := job.screening.split_of(source, episode):  # Actions do not show whose they are.
            record["split"] = split
        is_its_actions = clip.poses == list(range(len(clip.actions)))
        if not is_its_actions and source.provenance.of_episode(episode).style:
            job.notes[NOT_PROVED] += 1
        yield record


def _in_frames(spans: list[dict[str, Any]], poses: list[int]) -> list[dict[str, Any]]:
    """Return the spans of one text, counting the frames that were taken at these poses."""
    if not spans:
        return []
    cuts = [0, *(_nearest(poses, span["first"]) for span in spans[1:]), len(poses) - 1]
    return [
        {"start": span["start"], "end": span["end"], "first": cuts[at], "last": cuts[at + 1]}
        for at, span in enumerate(spans)
    ]


def _nearest(poses: list[int], pose: int) -> int:
    """Of frames at the same pose it is the first, so that a sentence has the turn that it names."""
    return bisect_left(poses, min(poses, key=lambda other: abs(other - pose)))


def advice(job: Job) -> list[str]:
    folder = shlex.quote(str(Path(job.out).absolute()))
    train = f"train with --video_folder {folder}, or add that after a comma to VIDEO_FOLDER"
    steps = [train if job.pictures.count else NO_FRAMES]
    if job.actions != IN_ITS_PROMPT:
        steps.append(
            f"its prompt says 15 degrees and 25 centimeters, and these are {job.actions}. Change "
            "that in streamvln/dataset/vln_action_dataset.py and wherever you run the model, and "
            "do not mix them with its released data"
        )
    return steps


TRAINER = Target(
    name="streamvln",
    file="{}_streamvln",
    records_file="annotations.json",
    frames="if any",
    finds_frames=True,
    goes="any place where StreamVLN can read {file}",
    flag="--video_folder {folder}",
    then=(),
    advice=advice,
    evaluate_with="vln-ce",
    records=records,
    needs_path=True,
    takes_positions=True,
    writes_integer_ids=True,
    has_actions=True,
)
