"""Conversations as Hugging Face's `datasets` and TRL load them: an instruction, then its moves.

The moves are the text's own where it gives degrees, so that a record has one set of numbers.
Else they are whole actions: the episode's own, or VLN-CE's ground truth, where there are such.
Either way they fit the route, or the record is left out.

With a camera it is a folder with a sample for each decision, whose moves are always whole actions.
"""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import groupby
from typing import Any

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.clips import logged_actions
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FIRST_POSE, Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.datasets.shapes.ground_truth import Stay, ground_truth_of
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.routes.actions import FORWARD, LEFT, STOP
from pathgen.routes.moves import Halt, Numbers, halts_of, moves_along, outline_to_move_along
from pathgen.routes.replay import Motion
from pathgen.styles.style import Reckoned
from pathgen.trainers.shared.target import Job, Records, Target
from pathgen.world.geometry import ActionSize

NUMBERS_MISS = "instructions were left out, since their numbers alone do not follow the route"
ACTIONS_MISS = "instructions were left out, since no whole actions fit (`turn=`, `stride=`)"
FRAMES_MISS = "episodes count poses as `first` and `last`, since their ground truth shows no frames"
HAS_MARK = "instructions were left out, since they hold <image>, <video> or <audio>"
MEDIA_MARKS = "<image>", "<video>", "<audio>"
ACTIONS_PER_DECISION = 4  # As in StreamVLN.
EARLIER_FRAMES = 7  # As in NaVILA.
SAMPLES = "metadata.jsonl"  # Only by this name does `datasets` find the pictures beside it.
Move = dict[str, Any]


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    groups = by_scan(source, episodes, trajectories=True)
    worded = in_chunk_order(groups, map(AsWorded(source).of_group, groups))
    aligned = alignments(episodes, worded)
    for episode, as_worded, found in zip(episodes, worded, aligned, strict=True):
        shared = {"video": str(episode.extra.get("video", ""))} | job.marks(source, episode)
        stays, taken = _ground_truth(job, source, episode)
        in_actions = cache(partial(_in_actions, as_worded, job.actions))
        each = zip(episode.instr_ids(), episode.instructions, found, strict=True)
        for instr_id, text, alignment in each:
            sentence_at = partial(_sentence, text, alignment)
            if said := as_worded.reckoned(text):
                moves = _as_said(said, as_worded, stays)
            elif taken:
                moves = list(_as_taken(taken, job.actions, as_worded, stays, sentence_at))
            else:
                motions, halts = in_actions()
                steps = [*map(as_worded.step_at, halts[:-1]), len(as_worded.path)]
                moves = list(_moves(motions, halts, list(map(sentence_at, steps)), stays))
            if not moves:
                job.notes[NUMBERS_MISS if said else ACTIONS_MISS] += 1
                continue
            lines = "\n".join(move["move"] for move in moves)
            messages = {"role": "user", "content": text}, {"role": "assistant", "content": lines}
            yield {"id": instr_id, **shared, "messages": messages, "moves": moves}


def _ground_truth(job: Job, source: Dataset, episode: Episode) -> tuple[list[Stay], list[int]]:
    """Return the frames at each pose or viewpoint, and the actions that were taken, if known."""
    if truth := ground_truth_of(source, episode):
        if stays := truth.stays(source, episode):
            return stays, truth.actions(episode, job.actions) or []
        job.notes[FRAMES_MISS] += 1
    first, count = episode.extra.get(FIRST_POSE, 0), len(episode.positions or episode.path)
    own = logged_actions(episode, job.actions) or []
    return [Stay(frame, frame) for frame in range(first, first + count)], own[1:]


def _as_said(said: Reckoned, worded: Worded, stays: list[Stay]) -> list[Move]:
    motions = said.motions or []
    halts = halts_of(motions, outline_to_move_along(worded.route)) if motions else None
    sentences = said.sentences + said.sentences[-1:]  # It may lack its stop.
    return list(_moves(motions, halts or [], sentences, stays))


def _as_taken(
    actions: list[int],
    size: ActionSize,
    worded: Worded,
    stays: list[Stay],
    sentence_at: Callable[[int], str],
) -> Iterator[Move]:
    poses = worded.outline.arrives if worded.outline else range(len(stays))
    arrivals, first = [stays[pose].first for pose in poses], stays[0].first
    for action, run in groupby([*actions, STOP]):
        count = len(list(run))
        (words,), last = _said([action] * count, size), first + count * (action != STOP)
        step = len(worded.path) if action == STOP else bisect_right(arrivals, first) - 1
        yield {"move": words, "sentence": sentence_at(step), "first": first, "last": last}
        first = last


def _in_actions(worded: Worded, size: ActionSize) -> tuple[list[Motion], list[Halt]]:
    outline = outline_to_move_along(worded.route)
    moves = moves_along(outline, Numbers([size.turn], [size.stride]))
    return (moves.motions, halts_of(moves.motions, outline) or []) if moves else ([], [])


def _moves(
    motions: list[Motion], halts: list[Halt], sentences: list[str], stays: list[Stay]
) -> Iterator[Move]:
    """Yield nothing if there are no `halts`, which shows that the motions do not fit."""
    if not halts:
        return

    def move(words: str, index: int, first: int, last: int) -> Move:
        return {"move": words, "sentence": sentences[index], "first": first, "last": last}

    for index, (degrees, metres, rise, *_) in enumerate(motions):
        here, there = halts[index : index + 2]
        leaves = stays[here.leaves].last
        if degrees:
            yield move(_turn_words(degrees), index, stays[here.arrives].first, leaves)
        if metres or rise:
            arrives = max(stays[there.arrives].first, leaves)
            yield move(_move_words(metres, rise), index, leaves, arrives)
    goal = stays[halts[-1].leaves].last
    yield move("stop", len(motions), goal, goal)


def _turn_words(degrees: float) -> str:
    return f"turn {'left' if degrees < 0 else 'right'} {abs(degrees):g} degrees"


def _move_words(metres: float, rise: float = 0.0) -> str:
    way = "forward" if metres > 0 else "backward" if metres else "up" if rise > 0 else "down"
    return f"move {way} {100 * abs(metres or rise):.10g} cm"


def _sentence(text: str, alignment: Alignment | None, step: int) -> str:
    """Return the sentence that has the edge from this step, or the last one at the goal."""
    if alignment is None:
        return text
    having = (span for span in alignment.spans if span.first <= step < span.last)
    return next(having, alignment.spans[-1]).text


def decisions(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    """Yield each sample in the columns of TRL, which adds the marks of pictures itself, and in
    that of LLaMA-Factory, which needs them in the text. Each ignores the other's."""
    for episode, clip in job.clips(source, episodes):
        pictures = job.pictures.add(job.video(source, episode), clip)
        actions, marks = [*clip.actions[1:], STOP], job.marks(source, episode)
        for instr_id, text in zip(episode.instr_ids(), episode.instructions, strict=True):
            if any(mark in text for mark in MEDIA_MARKS):
                job.notes[HAS_MARK] += 1
                continue
            for decision, step in enumerate(range(0, len(actions), ACTIONS_PER_DECISION)):
                seen = [pictures[at * ACTIONS_PER_DECISION] for at in _remembered(decision)]
                moves = "\n".join(_said(actions[step : step + ACTIONS_PER_DECISION], job.actions))
                yield {
                    "id": instr_id,
                    "step": step,
                    **marks,
                    "file_names": seen,
                    "prompt": [{"role": "user", "content": text}],
                    "completion": [{"role": "assistant", "content": moves}],
                    "conversations": [
                        {"from": "human", "value": "<image>" * len(seen) + text},
                        {"from": "gpt", "value": moves},
                    ],
                }


def _remembered(decision: int) -> list[int]:
    """Return the decisions whose frames are shown: evenly spread from the first to this one."""
    return sorted({decision * part // EARLIER_FRAMES for part in range(EARLIER_FRAMES + 1)})


def _said(actions: list[int], size: ActionSize) -> Iterator[str]:
    for action, run in groupby(actions):
        count = len(list(run))
        if action == STOP:
            yield "stop"
        elif action == FORWARD:
            yield _move_words(count * size.stride)
        else:
            yield _turn_words(count * size.turn * (-1 if action == LEFT else 1))


def _dataset_info(job: Job) -> dict[str, bytes]:
    """Tell LLaMA-Factory which columns to read."""
    columns = {"messages": "conversations", "images": "file_names"}
    info = {"pathgen": {"file_name": SAMPLES, "formatting": "sharegpt", "columns": columns}}
    return {"dataset_info.json": json.dumps(info, indent=2).encode() + b"\n"}


WITH_CAMERA = Target(
    name="chat",
    file="{}_chat",
    records_file=SAMPLES,
    other_files=_dataset_info,
    frames="needed",
    goes="any place where your training script can read {file}",
    # Given the folder itself, `datasets` would guess splits from the names of the episodes.
    # TRL's default length would cut off the answer, which follows the pictures.
    flag=(
        "SFTTrainer(MODEL, SFTConfig(completion_only_loss=True, max_length=None), "
        'train_dataset=datasets.load_dataset("imagefolder", '
        f'data_files="{{folder}}/{SAMPLES}", split="train")).train()'
    ),
    then=(
        "with TRL: {flag}",
        'or add to llamafactory-cli train: --stage sft --dataset pathgen --dataset_dir "{folder}" '
        "--cutoff_len 8192",
    ),
    evaluate_with="same",
    records=decisions,
    needs_path=True,
    takes_positions=True,
    keeps_routes=False,
    has_actions=True,
)

TRAINER = Target(
    name="chat",
    file="{}_chat.jsonl",
    goes="any place where your training script can read {file}",
    flag='give TRL\'s SFTTrainer datasets.load_dataset("json", data_files="{file}", split="train")',
    evaluate_with="same",
    records=records,
    needs_path=True,
    takes_positions=True,
    keeps_routes=False,
    has_actions=True,
    with_camera=WITH_CAMERA,
)
