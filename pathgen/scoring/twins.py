"""How often an agent gets both of two twins right, for each kind of twin."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from pathgen.scoring.bootstrap import Interval, exact_interval
from pathgen.scoring.runs import Runs, Table
from pathgen.world.geometry import SUCCESS_METRES

KINDS = "side", "distance", "angle"
# Without the word, one twin is right with some chance p, and the other with 1 - p at most.
CHANCE = 0.25


class TwinScore(msgspec.Struct):
    """Both runs were `right` in so many of `count` pairs, each of which counts once a wording.

    Attributes:
        interval: The share's exact 95% interval, in which a pair's wordings are one trial.
        trials: The pairs of routes that were counted.
        one_right: In how many just one run was right.
        lacking_one: How many have one run only. A robot's are in `count`, as not both right.
        not_run: How many have no run, and are left out.
    """

    right: int
    count: int
    share: float | None
    interval: Interval | None
    trials: int
    one_right: int
    lacking_one: int
    not_run: int


def twin_scores(runs: Runs, table: Table) -> dict[str, TwinScore]:
    """Return the score of each kind. There is none without twins, or without trajectories."""
    is_robot = table.rule == "robot"
    if not (runs.twins and (is_robot or all(run.nodes for run in runs))):
        return {}
    right = {}
    for row, run in runs.house_by_house():
        if twin := runs.twins.get(run.twin_id):
            if is_robot:
                is_right = table.columns["sr"][row]
            else:
                goals = [run.path[-1], run.scan.node_of[twin.goal]]
                to_goal, to_twins = run.scan.distances_from(run.nodes[-1])[goals]
                is_right = to_goal < min(SUCCESS_METRES, to_twins)
            right[run.path_id, run.index] = bool(is_right)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for path_id, this in runs.twins.items():
        if path_id < this.twin and (twin := runs.twins.get(this.twin)):
            tally = tallies[this.kind]
            before = tally["count"]
            for index in range(min(this.instructions, twin.instructions)):
                keys = (path_id, index), (this.twin, index)
                made = [right[key] for key in keys if key in right]
                tally.update(not_run=not made, lacking_one=len(made) == 1)
                # A robot that crashes leaves no log, so its lone run must not flatter it.
                if len(made) == 2 or (made and is_robot):
                    tally.update(count=1, right=sum(made) == 2, one_right=sum(made) == 1)
            tally["trials"] += tally["count"] > before
    return {kind: _score(tallies[kind]) for kind in (*KINDS, *tallies) if kind in tallies}


def pooled(scores: Sequence[TwinScore], same_pairs: bool = False) -> TwinScore:
    """Add up kinds, or else seeds, which ran the `same_pairs` and so add no trials."""
    tally: Counter[str] = Counter()
    for score in scores:
        tally.update({key: getattr(score, key) for key in _COUNTS})
    if same_pairs:
        tally["trials"] = max(score.trials for score in scores)
    return _score(tally)


_COUNTS = "right", "count", "trials", "one_right", "lacking_one", "not_run"


def _score(tally: Counter[str]) -> TwinScore:
    counts = {key: int(tally[key]) for key in _COUNTS}
    if not tally["count"]:
        return TwinScore(share=None, interval=None, **counts)
    share = tally["right"] / tally["count"]
    return TwinScore(share=share, interval=exact_interval(share, tally["trials"]), **counts)


def twins_verdict(scores: dict[str, TwinScore]) -> tuple[bool | None, str]:
    """Return whether the twins alone show that an agent listens, and why."""
    counted = {kind: score.interval for kind, score in scores.items() if score.interval}
    heard = [kind for kind, (low, _) in counted.items() if low > CHANCE]
    others = [kind for kind in counted if kind not in heard]
    whole = pooled(list(scores.values()))
    effect = (
        f"it gets both twins right in {whole.right:,} of {whole.count:,} pairs, and one that "
        f"ignores the word gets {CHANCE:.0%} at most, by luck."
    )
    if heard and not others:
        return True, f"This agent listens to {_listed(heard)}: {effect}"
    if heard:
        return None, (
            f"This agent listens to {_listed(heard)}, but nothing shows that it does to "
            f"{_listed(others, 'or')}: {effect}"
        )
    # One that seldom gets even one twin right may hear the word, and just drive badly.
    if whole.interval and whole.interval[1] < CHANCE and 2 * whole.one_right > whole.count:
        return False, f"This agent does no better than one that ignores directions: {effect}"
    return None, (
        f"It is unclear whether this agent listens to directions: {effect} More pairs of one kind "
        "may settle it."
    )


def _listed(kinds: list[str], word: str = "and") -> str:
    *first, last = (f"{kind}s" for kind in kinds)
    return f"{', '.join(first)} {word} {last}" if first else last
