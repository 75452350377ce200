"""Whether a tuned generative agent is still a model of language, and what its 1-TENT points at."""

from pathlib import Path

import numpy as np
import torch

import pathgen
from pathgen import agents
from pathgen.agents.agent import load
from pathgen.agents.examples import PAD, Corpus
from pathgen.parallel import batched


@torch.no_grad()
def losses(folder: Path, on: pathgen.Dataset) -> dict[str, float]:
    """The loss for each token, given the whole path: before tuning and after."""
    agent, corpus = load(folder)[0].eval(), Corpus([on], need_paths=True)
    senses, sums, tokens = (
        agent.senses(corpus, None),
        dict.fromkeys(("speaker", "generative"), 0),
        0,
    )
    for batch in map(agent.batch, batched(corpus.examples, 64)):
        walks, tokens = batch.starts.along(batch.paths), tokens + (batch.tokens != PAD).sum()
        for name in sums:
            encoded = agent[name].encode_taken(senses, walks, walks.sizes - 1)
            sums[name] -= agent[name].scores(agent[name].encode_text(batch.tokens), encoded).sum()
    return {name: round(float(total / tokens), 3) for name, total in sums.items()}


def peaks(folder: Path) -> dict[str, float]:
    """Of natural twins whose walk reaches the fork: how often 1-TENT there is highest at the one
    word in which they differ, or among the three highest, and how often it would be by chance."""
    twins = pathgen.pairs("val_unseen", 200, style="natural", instructions=1)
    by_id = {episode.path_id: episode for episode in twins}
    explained = {walk.instr_id: walk for walk in agents.explain(folder, twins)}
    ranks, chances = [], []
    for episode in by_id.values():
        twin = by_id[episode.extra["twin_id"]]
        walk, other = (explained[it.instr_ids()[0]] for it in (episode, twin))
        word = next(at for at, token in enumerate(walk.tokens) if token != other.tokens[at])
        fork = next(at for at, viewpoint in enumerate(episode.path) if viewpoint != twin.path[at])
        if [step.viewpoint for step in walk.steps[:fork]] == episode.path[:fork]:
            values = np.array(walk.steps[fork - 1].one_minus_tent)
            ranks.append((values >= values[word]).sum())
            chances.append(1 / len(values))
    shares = {"first": np.equal(ranks, 1), "top_3": np.less_equal(ranks, 3), "chance": chances}
    return {"texts": len(ranks)} | {
        key: round(float(np.mean(share)), 3) for key, share in shares.items()
    }
