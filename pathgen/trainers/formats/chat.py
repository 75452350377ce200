"""Conversations as Hugging Face's `datasets` and TRL load them: an instruction, then its moves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FIRST_POSE, Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.routes.moves import moves_along
from pathgen.trainers.shared.target import Job, Records, Target


class Chat(Target):
    file = "{}_chat.jsonl"
    goes = "any place where your training script can read {file}"
    then = (
        'give TRL\'s SFTTrainer datasets.load_dataset("json", data_files="{file}", split="train")'
    )

    results = None

    needs_path = takes_positions = True
    keeps_routes = False

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        groups = by_scan(source, episodes, trajectories=True)
        worded = in_chunk_order(groups, map(AsWorded(source).of_group, groups))
        for episode, as_worded, found in zip(
            episodes, worded, alignments(episodes, worded), strict=True
        ):
            steps = list(_moves(as_worded))
            for instr_id, text, alignment in zip(
                episode.instr_ids(), episode.instructions, found, strict=True
            ):
                offset = episode.extra.get(FIRST_POSE, 0)
                moves = [
                    {
                        "move": words,
                        "sentence": _sentence(text, alignment, step),
                        "first": offset + first,
                        "last": offset + last,
                    }
                    for words, step, first, last in steps
                ]
                answer = "\n".join(words for words, *_ in steps)
                record: dict[str, Any] = {
                    "id": instr_id,
                    "video": str(episode.extra.get("video", "")),
                }
                said = {"role": "user", "content": text}, {"role": "assistant", "content": answer}
                yield record | {"messages": said, "moves": moves}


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


TRAINER = Chat()
