"""NaVILA's records: at each decision the frames so far, and the next move in its words."""

from collections.abc import Iterator
from itertools import groupby

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError
from pathgen.routes.actions import FORWARD, LEFT
from pathgen.trainers.shared.target import Job, Records, Target
from pathgen.world.geometry import ActionSize

# Its evaluator moves in steps of the first size, and snaps what is no multiple to one of these.
DEGREES = 15, 30, 45
METRES = 0.25, 0.5, 0.75


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode, clip in job.clips(source, episodes):
        frames = job.pictures.add(job.video(source, episode), clip)
        marks = job.marks(source, episode)
        for instr_id, text in zip(episode.instr_ids(), episode.instructions, strict=True):
            for step, move in _decisions(clip.actions[1:], job.actions):
                yield {
                    "video_id": f"{instr_id}-{step}",
                    "q": text,
                    "a": f"The next action is {move}.",
                    "frames": frames[: step + 1],
                    **marks,
                }


def _decisions(actions: list[int], size: ActionSize) -> Iterator[tuple[int, str]]:
    """Yield each move, as long as one answer may be, with the number of actions before it."""
    step = 0
    for action, run in groupby(actions):
        left_over = len(list(run))
        most = int(METRES[-1] // size.stride if action == FORWARD else DEGREES[-1] // size.turn)
        while count := min(left_over, most):
            if action == FORWARD:
                yield step, f"move forward {100 * size.stride * count:g} cm"
            else:
                yield (
                    step,
                    f"turn {'left' if action == LEFT else 'right'} {size.turn * count:g} degree",
                )
            step, left_over = step + count, left_over - count
    yield step, "stop"


def check_actions(size: ActionSize) -> None:
    if size.turn not in DEGREES or size.stride not in METRES:
        raise PathgenError(
            f"NaVILA's evaluator would misread {size}. Export the recording with a `turn=` of 15, "
            "30 or 45, and a `stride=` of 0.25, 0.5 or 0.75."
        )


TRAINER = Target(
    name="navila",
    file="{}_navila",
    records_file="navila.jsonl",
    frames="needed",
    finds_frames=True,
    goes="any place where NaVILA can read {file}",
    flag="+{stem}",
    then=(
        "in llava/data/datasets_mixture.py, add beside r2r: add_dataset(Dataset(dataset_name="
        '"{stem}", dataset_type="vlnce", data_path="{folder}/navila.jsonl", '
        'image_path="{folder}"))',
        "add {flag} to --data_mixture in scripts/train/sft_8frames.sh, and run that script",
    ),
    evaluate_with="vln-ce",
    records=records,
    needs_path=True,
    takes_positions=True,
    keeps_routes=False,
    has_actions=True,
    check_actions=check_actions,
)
