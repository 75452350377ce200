"""Conversations as Hugging Face's `datasets` and TRL load them: an instruction, then its moves."""

from collections.abc import Iterator
from dataclasses import replace

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FIRST_POSE, Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.routes.moves import moves_along
from pathgen.trainers.shared.target import Job, Records, Target


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    groups = by_scan(source, episodes, trajectories=True)
    worded = in_chunk_order(groups, map(AsWorded(source).of_group, groups))
    aligned = alignments(episodes, worded)
    for episode, as_worded, found in zip(episodes, worded, aligned, strict=True):
        steps, offset = list(_moves(as_worded)), episode.extra.get(FIRST_POSE, 0)
        answer = {"role": "assistant", "content": "\n".join(words for words, *_ in steps)}
        shared = {"video": str(episode.extra.get("video", ""))} | job.marks(source, episode)
        for instr_id, text, alignment in zip(
            episode.instr_ids(), episode.instructions, found, strict=True
        ):
            moves = [
                {
                    "move": words,
                    "sentence": _sentence(text, alignment, step),
                    "first": offset + first,
                    "last": offset + last,
                }
                for words, step, first, last in steps
            ]
            messages = {"role": "user", "content": text}, answer
            yield {"id": instr_id, **shared, "messages": messages, "moves": moves}


def _moves(worded: Worded) -> Iterator[tuple[str, int, int, int]]:
    """Yield each move's words, its step in the worded path, and its first and last pose."""
    given = worded.route
    route, (steps,) = given.outlined, given.outline_steps()
    arrives, leaves = route.arrives.tolist(), route.leaves.tolist()
    # A move must end at a bend, even where the published rules call that straight.
    corners = replace(route, as_published=False).events.first_step.tolist()
    points, facing = route.layout.positions[route.nodes], float(route.facings[0])
    for degrees, metres, first, last in moves_along(points, facing, corners):
        if degrees:
            words = f"turn {'left' if degrees < 0 else 'right'} {abs(degrees)} degrees"
            yield words, steps[first], arrives[first], leaves[first]
        else:
            yield f"move forward {100 * metres:.0f} cm", steps[first], leaves[first], arrives[last]
    yield "stop", steps[-1], leaves[-1], leaves[-1]


def _sentence(text: str, alignment: Alignment | None, step: int) -> str:
    """Return the sentence that has the edge from this step, or the last one at the goal."""
    if alignment is None:
        return text
    having = (span for span in alignment.spans if span.first <= step < span.last)
    return next(having, alignment.spans[-1]).text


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
)
