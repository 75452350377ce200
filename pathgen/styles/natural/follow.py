"""The search for the walks of which a text's claims are true."""

from collections import deque
from collections.abc import Container, Iterator

from pathgen.routes.walks import Pose
from pathgen.styles.natural.claims import STARTED, Claims
from pathgen.styles.natural.history import foot_of_flight, has_history
from pathgen.styles.natural.house import START, Step, house_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.truth import FIRST, Matcher, Reading
from pathgen.styles.style import Undecided

# A search gives up after this many steps.
MAX_STEPS = 30_000


def follow(
    pose: Pose, claims: Claims, book: Phrasebook, complete: bool, every: bool = False
) -> Iterator[list[int]]:
    """Walks that fit: `every` one that visits no viewpoint twice, or else at least one to each
    end. That search is far quicker, and its walks may cross themselves. Nothing here knows the
    true path. Raises Undecided at the bound.
    """
    house = house_of(pose.scan)
    matcher, last = Matcher(house, book, claims, complete), len(claims) - 1
    histories = {claim.act for claim in filter(has_history, claims)}
    # All that "a few steps up" needs of a walk's past is where its flight began.
    minds_foot = not histories.isdisjoint(STARTED)
    every |= not histories.issubset(STARTED)
    # The readings that have met most claims go first, and of those the earliest found.
    queues: list[deque[tuple[tuple[Step, ...], Reading]]] = [deque() for _ in matcher.tests]
    queues[0].append(((), FIRST))
    level, seen, ended = 0, set[object](), set[object]()
    for _ in range(MAX_STEPS):
        while not queues[level]:
            if (level := level - 1) < 0:
                return
        walk, reading = queues[level].popleft()
        if level == last and matcher.may_stop(reading, walk):
            end = tuple(step.node for step in walk) if every else walk[-1].node
            if end not in ended:
                ended.add(end)
                yield [pose.node, *(step.node for step in walk)]
        if not walk:
            steps = house.steps_from((START, pose.node, pose.facing))
        else:
            steps = house.steps_onward(walk[-1])
            if not walk[-1].turns and len(walk) > 2 and not (walk[-2].turns or pose.as_published):
                # A reader may take a bend for a turn or go straight on round it, so both are tried.
                steps = steps + house.bends_after(walk, steps)
        if every:
            behind = {pose.node, *(step.node for step in walk)}
            steps = [step for step in steps if step.node not in behind]
        for step, own in matcher.after(reading, walk, steps):
            past: object = step.place
            if every or minds_foot:
                past = (*walk, step) if every else (past, foot_of_flight((*walk, step)))
            if (key := (past, own)) not in seen:
                seen.add(key)
                queues[own[0]].append(((*walk, step), own))
                if own[0] > level:
                    level = own[0]
    raise Undecided


def leads_only_to(pose: Pose, claims: Claims, book: Phrasebook, goals: Container[int]) -> bool:
    try:
        return all(walk[-1] in goals for walk in follow(pose, claims, book, book.complete))
    except Undecided:
        return False
