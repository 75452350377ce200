"""What could be done to each instruction: the corrections and the additions."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import msgspec

from pathgen.checking.audit import judge_groups, too_long
from pathgen.checking.corrections import Instruction, corrections
from pathgen.checking.densify import additions, keeping_proof
from pathgen.checking.misread import unless_misread
from pathgen.datasets.dataset import Dataset, in_chunks
from pathgen.datasets.edits import Edit
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.worded import AsWorded
from pathgen.text.align import Apart
from pathgen.text.links import Word

Key = tuple[int, int]  # An episode's place in its chunk, and an instruction's in its episode.


class Proposal(msgspec.Struct):
    """What could be done to one instruction. A text that is `apart` was not judged."""

    is_flagged: bool = False
    apart: Apart | None = None
    suspicion: float = 0.0
    words: list[Word] = []  # Those of a flagged text, whose steps are its route's nodes.
    corrections: list[Edit] = []
    additions: list[Edit] = []


Mapper = Callable[..., Iterable[dict[Key, Proposal]]]


def with_proposals(
    source: Dataset,
    episodes: Iterable[Episode],
    densify: bool = False,
    mapper: Mapper = map,
    refuse_misread: bool = True,
) -> Iterator[tuple[Episode, list[Proposal]]]:
    """Yield each episode with a Proposal for each of its texts. `mapper` may use workers."""
    waiting: deque[list[Episode]] = deque()  # The chunks that workers have.
    as_worded = AsWorded(source)

    def routes() -> Iterator[list[ScanGroup]]:
        for chunk in in_chunks(episodes):
            waiting.append(chunk)
            yield _groups(source, chunk)

    chunks = unless_misread(source, routes()) if refuse_misread else routes()
    for found in mapper(partial(_propose, densify=densify), chunks):
        for place, episode in enumerate(waiting.popleft()):
            proposals = []
            for number, text in enumerate(episode.instructions):
                proposal = found.get((place, number)) or Proposal()
                if proposal.apart == "too_long":
                    raise too_long(source, episode.instr_ids()[number])
                # The audit doubts a few texts that their style proves true.
                if proposal.is_flagged and as_worded(episode).align(text):
                    proposal = Proposal()
                if proposal.additions:
                    proposal.additions = keeping_proof(proposal.additions, text, as_worded(episode))
                proposals.append(proposal)
            yield episode, proposals


def _groups(source: Dataset, chunk: list[Episode]) -> list[ScanGroup]:
    """Group the episodes, but for those of VLN-CE whose paths are on no graph."""
    places = []
    for place, episode in enumerate(chunk):
        if episode.path == NO_PATH and "reference_path" in episode.extra:
            continue
        if episode.path == NO_PATH or math.isnan(episode.heading):
            raise source.error(episode, "it needs a `scan`, a `path` and a `heading`. Add them.")
        places.append(place)
    groups = by_scan(source, [chunk[place] for place in places], trajectories=True)
    for group in groups:
        group.places = [places[at] for at in group.places]
    return groups


def _propose(groups: list[ScanGroup], densify: bool) -> dict[Key, Proposal]:
    found: dict[Key, Proposal] = {}
    flagged, sparse = {}, {}
    for one in judge_groups(groups):
        key, is_flagged = (one.place, one.number), one.guess.is_judged and one.guess.is_suspect
        found[key] = Proposal(is_flagged, one.guess.apart, one.guess.suspicion)
        if is_flagged:
            found[key].words = one.guess.words
            flagged[key] = Instruction(one.text, one.routes.take([one.route])), one.guess
        elif densify and any(turn.step for turn in one.guess.unsaid):
            sparse[key] = Instruction(one.text, one.routes.take([one.route]))
    for key, edits in zip(flagged, corrections(flagged.values()), strict=True):
        found[key].corrections = edits
    for key, edits in zip(sparse, additions(list(sparse.values())), strict=True):
        found[key].additions = edits
    return found
