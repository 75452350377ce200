"""Several seeds as one agent, and several agents beside each other."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean, stdev

import numpy as np

from pathgen.ablation.suite import ORIGINAL
from pathgen.scoring.diagnosis import Condition, Contrast, Share
from pathgen.scoring.paired import holm, paired_test
from pathgen.scoring.twins import pooled
from pathgen.scoring.verdict import Evidence


def over_seeds(seeds: Mapping[str, Evidence]) -> Evidence:
    """Return the means of an agent's seeds, with intervals that allow for their spread."""
    first, *others = each = list(seeds.values())
    if not others:
        return first
    succeeds = np.any([seed.original.succeeds for seed in each], axis=0)
    successes = {name: np.vstack([seed.successes[name] for seed in each]) for name in first.results}
    agent = Evidence({}, first.original._replace(succeeds=succeeds), successes, first.results)
    sizes = np.bincount(first.original.paths)
    for name in first.conditions:
        mean = agent.conditions[name] = _mean({key: seeds[key].conditions[name] for key in seeds})
        if name != ORIGINAL:
            mean.drop, (low, high), _ = paired_test([agent.drops(name)], sizes)
            mean.interval = max(low, -1.0), min(high, 1.0)
            mean.drop_sd = stdev(seed.conditions[name].drop or 0.0 for seed in each)
    return agent


def _mean(seeds: Mapping[str, Condition]) -> Condition:
    def summed(shares: Sequence[Share]) -> Share:
        return Share.of(sum(share.right for share in shares), sum(share.count for share in shares))

    each = list(seeds.values())
    spls = [seed.spl for seed in each if seed.spl is not None]
    kinds = dict.fromkeys(kind for seed in each for kind in seed.twins_by_kind)
    twins = {
        kind: [seed.twins_by_kind[kind] for seed in each if kind in seed.twins_by_kind]
        for kind in kinds
    }
    return Condition(
        sr=fmean(seed.sr for seed in each),
        spl=fmean(spls) if len(spls) == len(each) else None,
        drop=None,
        interval=None,
        turns=summed([seed.turns for seed in each]),
        twins=summed([seed.twins for seed in each]),
        estimated=list(dict.fromkeys(key for seed in each for key in seed.estimated)),
        twins_by_kind={kind: pooled(scores, same_pairs=True) for kind, scores in twins.items()},
        sr_by_seed={name: seed.sr for name, seed in seeds.items()},
        sr_sd=stdev(seed.sr for seed in each),
    )


def contrasts_of(agents: Mapping[str, Evidence]) -> list[Contrast]:
    """Test each two agents' successes on the original, and their drops under each condition."""
    sizes = np.bincount(next(iter(agents.values())).original.paths)
    contrasts = []
    for name in dict.fromkeys(name for agent in agents.values() for name in agent.conditions):
        terms = {
            key: agent.successes[name] if name == ORIGINAL else agent.drops(name)
            for key, agent in agents.items()
            if name in agent.conditions
        }
        for one, other in combinations(terms, 2):
            tested = paired_test([terms[one], -terms[other]], sizes)
            measure = "sr" if name == ORIGINAL else "drop"
            contrasts.append(Contrast(one, other, name, measure, *tested, p_holm=tested.p))
    for measure in "sr", "drop":
        family = [contrast for contrast in contrasts if contrast.measure == measure]
        for contrast, p in zip(family, holm([contrast.p for contrast in family]), strict=True):
            contrast.p_holm = p
    return contrasts
