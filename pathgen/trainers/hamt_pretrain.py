"""HAMT's pre-training: cshizhe/VLN-HAMT. It reads the views and angles of each step."""

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.routes.routes import split
from pathgen.routes.views import nearest_view, step_angles
from pathgen.routes.walks import Walks
from pathgen.trainers.shared.target import Job, Records, Trainer, r2r_records
from pathgen.world.geometry import HEADING_STEP_DEGREES, HEADINGS, turn_between

_VIEW_KEYS = ("path_viewindex", "action_viewindex", "rel_act_angles", "abs_pos_angles")


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    groups = by_scan(source, episodes)
    views = in_chunk_order(groups, (_views(group.walks) for group in groups))
    plain = r2r_records(job, source, episodes)
    for episode, record, path_views in zip(episodes, plain, views, strict=True):
        yield record | {"instr_ids": episode.instr_ids()} | path_views


def _views(walks: Walks) -> Records:
    """For each viewpoint: the view faced there, and the view and the angles of the next move."""
    bearing, elevation = step_angles(walks).T
    action = nearest_view(bearing, elevation)
    faced = np.roll(action, 1)
    faced[walks.first_step] = nearest_view(np.degrees(walks.headings), 0)
    turn = turn_between((faced % HEADINGS).astype(float) * HEADING_STEP_DEGREES, bearing)
    relative = np.radians([turn, elevation]).T.round(6)
    absolute = np.radians([bearing % 360, elevation]).T.round(6)
    columns = (split(column, walks.steps) for column in (faced, action, relative, absolute))
    for views, actions, moves, directions in zip(*columns, strict=True):
        yield {
            "path_viewindex": [*views, actions[-1]],
            "action_viewindex": [*actions, -1],
            "rel_act_angles": [*moves, [0.0, 0.0]],
            "abs_pos_angles": [*directions, [0.0, 0.0]],
        }


TRAINER = Trainer(
    name="hamt-pretrain",
    tokens=100,
    steps=29,
    keys=("scan", "path", "instr_ids", "instr_encodings", *_VIEW_KEYS),
    file="R2R_{}_hamt_pretrain.jsonl",
    goes="datasets/R2R/annotations/pretrain/{file} in VLN-HAMT",
    flag=(
        'add "datasets/R2R/annotations/pretrain/{file}" to train_traj_files in '
        "pretrain_src/config/pretrain_r2r.json"
    ),
    evaluate_with="hamt",
    needs_path=True,
    records=records,
    token_key="instr_encodings",
)
