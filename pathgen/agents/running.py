"""Running a trained agent on a dataset."""

from typing import Any

import torch

from pathgen.agents.agent import load_trained, using_device
from pathgen.agents.examples import Corpus
from pathgen.agents.policy import RunOptions, check_options
from pathgen.agents.senses import Features
from pathgen.datasets.read import Source, read, read_all
from pathgen.datasets.write import Progress
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.parallel import batched

BATCH = 64


@torch.no_grad()
def run(
    agent: StrPath,
    source: Source,
    *,
    combine: StrPath | None = None,
    beta: float = 0.5,
    backtrack: bool = False,
    beam_width: int = 20,
    beams_from: Source | None = None,
    without: str | None = None,
    features: StrPath | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[dict[str, Any]]:
    """Have a trained agent follow each instruction.

    Args:
        agent: The folder that `train` wrote.
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        combine: The folder of a second agent, whose opinion of each action is added. Neither can
            be a ranker.
        beta: With `combine`, the weight of the first agent's log-probabilities, from 0 to 1. The
            second's have the rest.
        backtrack: Back up when the favourite move would close a loop. It is not for a ranker.
        beam_width: How many candidates a ranker chooses among.
        beams_from: A source with the same instr_ids, whose words find a ranker's candidates. Give
            the original of an ablated `source`, to test the ranker and not its follower.
        without: Hide "language" (every word) or "vision" (all but the headings of the ways out).
        features: The image features' file, if the agent was trained with one.
        device: A PyTorch device, or "auto" for a GPU if there is one.
        progress: Called with the number of instructions just finished.

    Returns:
        A record for each instruction, with its `instr_id` and `trajectory`, as `score` reads them.

    Examples:
        >>> from pathgen import agents
        >>> episodes = list(pathgen.read("demo"))[:4]
        >>> _ = agents.train(episodes, "follower", steps=2, batch=4, width=8)
        >>> results = agents.run("follower", episodes)
        >>> len(results), results[0]["instr_id"]
        (12, '1_0')
    """
    if not 0 <= beta <= 1 or beam_width < 1 or without not in (None, "language", "vision"):
        raise PathgenError(
            "Give `beta=` 0 to 1, `beam_width=` 1 or more, `without=` language or vision."
        )
    dataset = read(source)
    with using_device(device) as chosen:
        first = load_trained(agent, chosen)
        second = None if combine is None else load_trained(combine, chosen)
        check_options(
            first.settings.policy,
            combine=second is not None,
            backtrack=backtrack,
            beams_from=beams_from is not None,
        )
        if second is not None:
            check_options(second.settings.policy, combine=True)

        datasets = [dataset]
        if beams_from is not None:
            datasets += read_all([beams_from], dataset.data)
        corpus = Corpus(datasets, need_paths=False)
        examples = corpus.examples[: len(corpus.spans[0])]
        originals = {example.key: example for example in corpus.examples[len(examples) :]}
        for example in examples:
            if originals and example.key not in originals:
                raise PathgenError(
                    f"{datasets[1].name} lacks instr_id {example.instr_id}. Give the original set."
                )
        images = None if features is None else Features(features)
        options = RunOptions(
            images, without, second, beta, backtrack, beam_width, originals or None
        )
        walk = first.policy.walker(first, corpus, options)
        paths: dict[int, list[int]] = {}
        by_length = sorted(range(len(examples)), key=lambda row: len(examples[row].words))
        for rows in batched(by_length, BATCH):
            paths.update(zip(rows, walk([examples[row] for row in rows]), strict=True))
            if progress:
                progress(len(rows))
    viewpoints = corpus.world.viewpoints
    return [
        {"instr_id": example.instr_id, "trajectory": [[viewpoints[node]] for node in paths[row]]}
        for row, example in enumerate(examples)
    ]
