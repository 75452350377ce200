"""Choose among a follower's beams with a ranker of whole paths, as VLN-BERT and Airbert do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, ClassVar, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pathgen.agents.agent import Agent
from pathgen.agents.examples import UNKNOWN, Corpus, Example, Minibatch
from pathgen.agents.imitation import imitation_loss, imitation_stage
from pathgen.agents.navigator import WORD_SIZE, EncodedPaths, EncodedText, attend
from pathgen.agents.policies import discriminative
from pathgen.agents.policy import Policy, RunOptions, Stage, Walker
from pathgen.agents.senses import Senses
from pathgen.agents.walking import STOP, ActionScorer, Walks, World, beams
from pathgen.errors import PathgenError
from pathgen.routes.wrong_paths import counterfactual_paths, shuffled_path
from pathgen.seeding import SeededRandom
from pathgen.text.lexicon import SPATIAL
from pathgen.world.geometry import SUCCESS_METRES, Bools, Ints

TRAINING_BEAMS = 8
FAILING_BEAMS = 3
EXTRA_NEGATIVES = 2
SCALE = 0.3
# Of the learning rate, so that a ranker keeps what its follower knew.
RANKER_RATE = 0.3
SCRATCH_STEPS = 1000
# A matching update needs no beams, so it takes a fraction of a ranking update's time.
MATCHING_FACTOR = 4
OTHER_TEXTS = 3


class Ranker(discriminative.Follower):
    """It has a follower's layers, so that it can start from one as those models start from
    pre-training."""

    def __init__(self, words: int, senses: int, width: int) -> None:
        super().__init__(words, senses, width)
        self.query = nn.Linear(width, width)
        self.guess = nn.Sequential(
            nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, WORD_SIZE)
        )

    def states(
        self, encoded: EncodedPaths, tokens: Ints, walks: Walks
    ) -> tuple[EncodedText, Tensor]:
        text = self.text(tokens).take(self.paths.tensor(walks.rows))
        return text, self.listener(encoded.history, text)

    def forward(self, senses: Senses, tokens: Ints, walks: Walks) -> Tensor:
        """How well each walk fits its instruction: each of its moves, and its stop."""
        encoded, live = self.paths(senses, walks), self.paths.tensor(walks.live)
        _, wanted = self.states(encoded, tokens, walks)
        moves = (wanted[:, :-1] * encoded.arrival[:, 1:]).sum(dim=2) * live[:, 1:]
        # Against the average way, since a follower's scores have no fixed zero.
        at = encoded.walk * wanted.shape[1] + encoded.step
        scores = encoded.agreement(wanted)
        usual = wanted.new_zeros(len(walks)).index_add(0, encoded.walk, scores / at.bincount()[at])
        stops = scores[encoded.action == STOP][self.paths.tensor(np.cumsum(walks.sizes) - 1)]
        return SCALE * (moves.sum(dim=1) + stops - usual)


def matching_loss(ranker: Ranker, senses: Senses, batch: Minibatch) -> Tensor:
    """Tell each path's text from those of other paths, as VLN-BERT's pre-training tells an
    image's caption. Without it a ranker learns what good paths look like, and hardly reads."""
    size = len(batch.paths)
    path_rows, shift = np.divmod(np.arange(size * (1 + OTHER_TEXTS)), 1 + OTHER_TEXTS)
    walks = batch.starts.take(path_rows).along([batch.paths[row] for row in path_rows])
    scores = ranker(senses, batch.tokens, replace(walks, rows=(path_rows + shift) % size))
    return -scores.view(size, -1).log_softmax(dim=1)[:, 0].mean()


def spatial_loss(
    ranker: Ranker, senses: Senses, batch: Minibatch, spatial: list[int]
) -> Tensor | None:
    """Guess all of a text's spatial words from the rest of it and the true path."""
    hidden = np.isin(batch.tokens, spatial)
    if not hidden.any():
        return None
    return functional.cross_entropy(
        guesses(ranker, senses, batch, hidden), ranker.paths.tensor(batch.tokens[hidden])
    )


def guesses(ranker: Ranker, senses: Senses, batch: Minibatch, hidden: Bools) -> Tensor:
    """Each word's score at each hidden token. As in BERT the words' input vectors give the scores,
    so that those learn what the words mean."""
    walks, tensor = batch.starts.along(batch.paths), ranker.paths.tensor
    text, states = ranker.states(
        ranker.paths(senses, walks), np.where(hidden, UNKNOWN, batch.tokens), walks
    )
    attended = attend(ranker.query(text.states), states, tensor(walks.live))
    wanted = ranker.guess(torch.cat([text.states, attended], dim=2)[tensor(hidden)])
    ahead, back = ranker.text.embed.weight.chunk(2)
    return wanted @ (ahead + back).T


def ranking_loss(
    ranker: Ranker,
    senses: Senses,
    batch: Minibatch,
    scorer: ActionScorer,
    kinds: Sequence[str],
    swapped: Ints,
    rng: SeededRandom,
) -> Tensor | None:
    """Cross-entropy over one beam that succeeds, three that fail, and negatives of these kinds.

    `swapped` has the batch's tokens with left and right exchanged.
    """
    world = senses.world
    found = beams(scorer, world, batch.starts, TRAINING_BEAMS, max(map(len, batch.paths)) + 1)
    succeeds = world.distance(found.ends, batch.goals[found.rows]) < SUCCESS_METRES
    candidates = found.paths()
    groups = {}  # Pairs of a text's row and a path, with the right pair first.
    for row, path in enumerate(batch.paths):
        good = np.flatnonzero((found.rows == row) & succeeds).tolist()
        bad = np.flatnonzero((found.rows == row) & ~succeeds).tolist()
        if good and bad:
            right = candidates[rng.pick(good)]
            failing = [candidates[at] for at in rng.shuffled(bad)[:FAILING_BEAMS]]
            wrong = failing + _negatives(world, path, kinds, rng)
            groups[row] = [(row, walk) for walk in (right, *wrong)]
            if "swapped" in kinds and (swapped[row] != batch.tokens[row]).any():
                groups[row].append((len(swapped) + row, right))
    if not groups:
        return None
    tokens = np.vstack([batch.tokens, swapped]) if "swapped" in kinds else batch.tokens
    sizes = [len(group) for group in groups.values()]
    texts, paths = zip(*chain(*groups.values()), strict=True)
    walks = batch.starts.take(np.repeat(list(groups), sizes)).along(paths)
    scores = ranker(senses, tokens, replace(walks, rows=np.array(texts)))
    table = nn.utils.rnn.pad_sequence(list(scores.split(sizes)), True, -torch.inf)
    return -table.log_softmax(dim=1)[:, 0].mean()


def _negatives(
    world: World, path: list[int], kinds: Sequence[str], rng: SeededRandom
) -> list[list[int]]:
    made = []
    if "shuffled" in kinds:
        shuffled = [shuffled_path(path, "any", rng) for _ in range(EXTRA_NEGATIVES)]
        made += [wrong for wrong in shuffled if wrong]
    if "counterfactual" in kinds:
        scan, first = world.scans[world.scan_at[path[0]]], int(world.first[world.scan_at[path[0]]])
        wrong_ways = counterfactual_paths(scan, [node - first for node in path], rng)
        for wrong, _, _ in islice(wrong_ways, EXTRA_NEGATIVES):
            made.append([node + first for node in wrong])
    return made


class Ranking(Policy):
    models: ClassVar = {"follower": discriminative.Follower, "ranker": Ranker}
    navigator = "follower"
    steps = 300
    pretrain_steps = discriminative.POLICY.steps
    batch = 32
    options = ("negatives", "sll", "scratch", "follower", "beams_from")

    def suited_to(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"steps": SCRATCH_STEPS} if given.get("scratch") else {}

    def stages(self, agent: Agent, senses: Senses, has_follower: bool) -> list[Stage]:
        settings, ranker = agent.settings, cast(Ranker, agent["ranker"])
        spatial_ids = [agent.ids[word] for word in SPATIAL & agent.ids.keys()]

        def match(batch: Minibatch, random: np.random.Generator) -> Tensor:
            return matching_loss(ranker, senses, batch)

        def guess(batch: Minibatch, random: np.random.Generator) -> Tensor | None:
            loss = spatial_loss(ranker, senses, batch, spatial_ids)
            if loss is None:
                return None
            # Alone, it would overwrite what the ranker knew.
            if settings.scratch:
                return loss + match(batch, random)
            return loss + imitation_loss(ranker, senses, batch, settings, random)

        def rank(batch: Minibatch, random: np.random.Generator) -> Tensor | None:
            scorer = agent.navigator.scorer(senses, batch.tokens)
            rng = SeededRandom(int(random.integers(2**63)))
            swapped = agent.batch(batch.examples, ~batch.starts.mirrored).tokens
            return ranking_loss(ranker, senses, batch, scorer, settings.negatives, swapped, rng)

        stages = []
        if not has_follower:
            size = settings.batch * discriminative.POLICY.batch // self.batch
            stages.append(imitation_stage("follower", agent, senses, settings.pretrain_steps, size))
        start_from, rate = (None, 1.0) if settings.scratch else ("follower", RANKER_RATE)
        if settings.scratch:
            steps = MATCHING_FACTOR * settings.steps
            stages.append(Stage("matching", "ranker", steps, settings.batch, match))
        if settings.sll:
            steps = settings.steps // 2 + 1
            stages.append(Stage("sll", "ranker", steps, settings.batch, guess, start_from, rate))
            start_from = None
        stages.append(
            Stage("ranker", "ranker", settings.steps, settings.batch, rank, start_from, rate)
        )
        return stages

    def walker(self, agent: Agent, corpus: Corpus, options: RunOptions) -> Walker:
        # The candidates are found before anything is hidden, as in the published study.
        scorer_for = agent.scorers(corpus, options.features)
        ablated = agent.without(options.without)
        ablated_senses = ablated.senses(corpus, options.features)
        originals = {example.key: example for example in corpus.examples[len(corpus.spans[0]) :]}
        for example in corpus.examples:
            if options.beams_from and example.key not in originals:
                raise PathgenError(
                    f"{options.beams_from.name} lacks instr_id {example.instr_id}. "
                    "Give the original set."
                )

        def walk(examples: list[Example]) -> list[list[int]]:
            scorer = scorer_for([originals.get(example.key, example) for example in examples])
            batch = ablated.batch(examples)
            found = beams(scorer, corpus.world, batch.starts, options.beam_width, agent.step_limit)
            scores = agent["ranker"](ablated_senses, batch.tokens, found).cpu().numpy()
            best_first = np.lexsort((-scores, found.rows))
            _, firsts = np.unique(found.rows, return_index=True)
            return found.take(best_first[firsts]).paths()

        return walk


POLICY = Ranking()
