"""Conversations as Hugging Face's `datasets` and TRL load them: an instruction, then its moves.

The moves are the text's own where it gives degrees, so that a record has one set of numbers.
Else they are whole actions. Either way they fit the route, or the record is left out.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FIRST_POSE, Episode
from pathgen.datasets.grouping import by_scan, in_chunk_order
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.routes.moves import Halt, Numbers, halts_of, moves_along, outline_to_move_along
from pathgen.routes.replay import Motion
from pathgen.trainers.shared.target import Job, Records, Target

NUMBERS_MISS = "instructions were left out, since their numbers alone do not follow the route"
ACTIONS_MISS = "instructions were left out, since no whole actions fit (`turn=`, `stride=`)"
# The motions of one text, where they halt, and the sentence that goes with each halt.
Answer = tuple[list[Motion], list[Halt], list[str]]


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    groups = by_scan(source, episodes, trajectories=True)
    worded = in_chunk_order(groups, map(AsWorded(source).of_group, groups))
    aligned = alignments(episodes, worded)
    for episode, as_worded, found in zip(episodes, worded, aligned, strict=True):
        shared = {"video": str(episode.extra.get("video", ""))} | job.marks(source, episode)
        answers = _answers(job, episode.instructions, as_worded, found)
        for instr_id, text, answer in zip(
            episode.instr_ids(), episode.instructions, answers, strict=True
        ):
            if answer:
                moves = list(_moves(*answer, offset=episode.extra.get(FIRST_POSE, 0)))
                lines = "\n".join(move["move"] for move in moves)
                messages = (
                    {"role": "user", "content": text},
                    {"role": "assistant", "content": lines},
                )
                yield {"id": instr_id, **shared, "messages": messages, "moves": moves}


def _answers(
    job: Job, texts: list[str], worded: Worded, aligned: list[Alignment | None]
) -> Iterator[Answer | None]:
    outline = outline_to_move_along(worded.route)

    @cache
    def in_actions() -> tuple[list[Motion], list[Halt] | None]:
        moves = moves_along(outline, Numbers([job.actions.turn], [job.actions.stride]))
        return (moves.motions, halts_of(moves.motions, outline)) if moves else ([], None)

    for text, alignment in zip(texts, aligned, strict=True):
        if said := worded.reckoned(text):
            motions = said.motions or []
            halts = halts_of(motions, outline) if motions else None
        else:
            motions, halts = in_actions()
        if not halts:
            job.notes[NUMBERS_MISS if said else ACTIONS_MISS] += 1
            yield None
        elif said:
            yield motions, halts, said.sentences + said.sentences[-1:]  # It may lack its stop.
        else:
            steps = map(worded.step_at, halts[:-1])
            sentences = [_sentence(text, alignment, step) for step in [*steps, len(worded.path)]]
            yield motions, halts, sentences


def _moves(
    motions: list[Motion], halts: list[Halt], sentences: list[str], offset: int
) -> Iterator[dict[str, Any]]:
    def move(words: str, index: int, first: int, last: int) -> dict[str, Any]:
        poses = {"first": offset + first, "last": offset + last}
        return {"move": words, "sentence": sentences[index], **poses}

    for index, (degrees, metres, rise, *_) in enumerate(motions):
        here, there = halts[index : index + 2]
        if degrees:
            words = f"turn {'left' if degrees < 0 else 'right'} {abs(degrees):g} degrees"
            yield move(words, index, here.arrives, here.leaves)
        if metres or rise:
            way = (
                "forward" if metres > 0 else "backward" if metres else "up" if rise > 0 else "down"
            )
            words = f"move {way} {100 * abs(metres or rise):.10g} cm"
            yield move(words, index, here.leaves, there.arrives)
    yield move("stop", len(motions), halts[-1].leaves, halts[-1].leaves)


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
