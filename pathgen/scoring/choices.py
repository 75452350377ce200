"""What an agent chose where it could have gone another way, and whether the text named it."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise, repeat

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.worded import Alike, AsWorded
from pathgen.errors import PathgenError, PathgenWarning
from pathgen.routes.turns import Junction, junctions, kind_of_turn, turn_onto
from pathgen.scoring.runs import Run
from pathgen.styles.style import Prover
from pathgen.text.align import estimate
from pathgen.text.links import Word
from pathgen.text.mentions import AROUND
from pathgen.text.pairing import MAY_BE_AROUND_DEGREES


def choices_of(run: Run) -> Iterator[tuple[Junction, bool]]:
    """Yield each counterfactual turn that the agent entered along the path, and whether it left in
    the path's direction. Stopping there is wrong."""
    walk = run.walk
    last_taken = {edge: step for step, edge in enumerate(pairwise(walk))}
    at = 0  # Where in the walk the last choice was made.
    for turn in junctions(run.scan, run.path):
        came_from, here, there = run.path[turn.step - 1 : turn.step + 2]
        if not turn.alternatives or last_taken.get((came_from, here), -1) < at:
            continue
        at += 1
        while (walk[at - 1], walk[at]) != (came_from, here):
            at += 1
        went = walk[at + 1] if at + 1 < len(walk) else None
        if went is None or went in (there, came_from):
            yield turn, went == there
        else:
            bearing = run.scan.exits[here][went].bearing
            yield turn, kind_of_turn(turn_onto(turn.facing, bearing)[0]) == turn.taken


def named_choices(
    groups: list[ScanGroup], worded: list[list[Alike]]
) -> Iterator[tuple[str, dict[int, bool]]]:
    """Yield the instr_id of each text that can be read, and by their steps whether it names each
    counterfactual turn with the right word. Text that its style proves needs no audit."""
    unproved, waiting = [], []
    for group, proofs in zip(groups, worded, strict=True):
        texts: dict[int, list[str]] = defaultdict(list)
        layout, paths = group.routes.layout, group.routes.paths()
        proved = dict(chain.from_iterable(_turns_said(group, alike) for alike in proofs))
        for at, episode in enumerate(group.episodes):
            turns = [turn for turn in junctions(layout, paths[at]) if turn.alternatives]
            each = episode.instr_ids(), episode.instructions, proved.get(at) or repeat(None)
            for instr_id, text, said in zip(*each, strict=False):
                if not turns:
                    yield instr_id, {}
                elif said is not None:
                    yield instr_id, {turn.step: turn.step in said for turn in turns}
                else:
                    texts[at].append(text)
                    waiting.append((instr_id, turns))
        if texts:
            unproved.append((group.routes.take(list(texts)), list(texts.values())))
    for (instr_id, turns), guess in zip(waiting, estimate(unproved), strict=True):
        if guess.apart in (None, "no_directions"):
            yield instr_id, {turn.step: _is_named(turn, guess.words) for turn in turns}


def _turns_said(group: ScanGroup, alike: Alike) -> Iterator[tuple[int, list[set[int] | None]]]:
    """Yield each episode's place, with the steps whose turns each of its true texts names."""
    if isinstance(alike.style, Prover) and alike.can_be_followed:
        texts = [group.episodes[at].instructions for at in alike.places]
        said = iter(alike.style.turns_said(alike.routes, texts))
        for at, of_episode in zip(alike.places, texts, strict=True):
            yield at, list(islice(said, len(of_episode)))


class Proofs:
    """Call it with groups of episodes, for their styles. A group gets none if no style made it."""

    def __init__(self, source: Dataset) -> None:
        made = source.provenance
        self._as_worded = AsWorded(source) if made.style or made.parts else None

    def __call__(self, groups: list[ScanGroup]) -> list[list[Alike]]:
        with suppress(PathgenError), warnings.catch_warnings():  # The audit needs no labels.
            warnings.simplefilter("ignore", PathgenWarning)
            if self._as_worded:
                return list(map(self._as_worded.alike, groups))
        return [[] for _ in groups]


def named_steps(source: Dataset, instr_ids: set[str]) -> dict[str, tuple[int, ...]]:
    """Return the steps of the counterfactual turns that each text names, if it can be read."""
    found, proofs = {}, Proofs(source)
    distinct: dict[tuple[int, ...], tuple[int, ...]] = {}  # Equal tuples are held once.
    for chunk in source.map_chunks(list):
        wanted = [episode for episode in chunk if not instr_ids.isdisjoint(episode.instr_ids())]
        groups = by_scan(source, wanted)
        for instr_id, by_step in named_choices(groups, proofs(groups)):
            steps = tuple(step for step, is_named in by_step.items() if is_named)
            found[instr_id] = distinct.setdefault(steps, steps)
        for group in groups[:-1]:
            group.walks.scan.clear_caches()
    return found


def _is_named(turn: Junction, words: list[Word]) -> bool:
    ways = {turn.taken, AROUND} if abs(turn.degrees) > MAY_BE_AROUND_DEGREES else {turn.taken}
    return any(word.judged and word.step == turn.step and word.way in ways for word in words)
