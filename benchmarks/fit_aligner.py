"""Fit the audit's network on R2R train and pathgen's text, and write its weights.

    python benchmarks/fit_aligner.py

It needs PyTorch and R2R, and takes about sixteen minutes on two cores. `pathgen/text/network.py`
and `lattice.py` are the same computation in NumPy, and the last step checks that the two agree.
"""

import random
from collections import Counter
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from joblib import Parallel, delayed
from scipy.optimize import minimize_scalar
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional as F

import pathgen
from pathgen.datasets.grouping import chunks_by_scan
from pathgen.routes.outline import outline_of
from pathgen.routes.routes import Routes
from pathgen.text import lattice, network
from pathgen.text.features import FIRST, LAST, ROOMS, Features, features_of, joined
from pathgen.text.mentions import AROUND, LEFT, OPPOSITE, RIGHT, WAYS, Text, read_text

# Chosen on val_seen and a seventh of train's paths.
WORD, HIDDEN, KEY, LINK = 64, 96, 32, network.LINK
EPOCHS, BATCH, RATE = 9, 64, 3e-3
FEWEST_USES, GENERATED_TEXTS_AN_EPOCH, OTHER_PATHS = 4, 1100, 2
# How often a path is shown whole, with no rooms, and as a bare trajectory.
VIEWS = 0.6, 0.12, 0.28
# The share of direction words that the loss expects to be wrong, and so does not learn from.
PEOPLES_NOISE, GENERATED_NOISE = 0.035, 0.001
PATH_WEIGHT = WORD_WEIGHT = 0.5
# A token's way is 0, or its place in WAYS from 1.
CODE = {way: code for code, way in enumerate(WAYS, start=1)}
OTHER = torch.tensor([0, *(CODE[OPPOSITE.get(way, way)] for way in WAYS)])


class Example(NamedTuple):
    text: Text
    fold: int | None
    views: tuple[Features, Features, Features]


def examples_of(source: Any) -> list[Example]:
    found = []
    for groups in chunks_by_scan(pathgen.read(source)):
        for group in groups:
            for at, episode in enumerate(group.episodes):
                walk = group.walks.take([at])
                outline = outline_of(walk.layout.positions[walk.nodes], 1, walk.step_slope)
                bare = Routes.along("", [outline], np.radians(walk.facings))
                views = features_of(walk), features_of(walk, use_rooms=False), features_of(bare)
                fold = network.fold_of(walk.layout.name)
                found += [Example(read_text(text), fold, views) for text in episode.instructions]
    return found


def generated_examples() -> list[Example]:
    flags: dict[str, Any] = {"instructions": 1, "min_edges": 2, "balance": "length"}
    sizes = {"paper": 1500, "precise": 1500, "natural": 3000}
    samples = (
        pathgen.sample("train", n, style=style, seed=seed, **flags)
        for seed, (style, n) in enumerate(sizes.items())
    )
    return [example for sample in samples for example in examples_of(sample)]


def padded(rows: list[Any]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.as_tensor(row) for row in rows], batch_first=True)


def tensors(batch: list[Example], ids: dict[int, int], odds: tuple[float, ...]) -> list[Tensor]:
    """Word ids, ways, angles, sizes, rooms and the number of stations."""
    words = [[ids.get(network.hashed(word), 1) for word in one.text.blind] for one in batch]
    ways = [[0] * len(row) for row in words]
    for row, example in zip(ways, batch, strict=True):
        for direction in example.text.directions:
            row[direction.token] = CODE[direction.way]
    paths = [random.choices(example.views, odds)[0] for example in batch]
    columns = [[getattr(path, name) for path in paths] for name in ("angles", "sizes", "rooms")]
    return [*map(padded, [words, ways, *columns]), torch.tensor([path.counts[0] for path in paths])]


class Network(nn.Module):
    def __init__(self, words: int, path: Features) -> None:
        super().__init__()
        self.words, self.rooms = nn.Embedding(words, WORD), nn.Embedding(3 * ROOMS, HIDDEN)
        nn.init.normal_(self.words.weight, std=0.3)
        nn.init.normal_(self.rooms.weight, std=0.1)
        self.onward = nn.GRU(WORD, HIDDEN // 2, batch_first=True)
        self.backward = nn.GRU(WORD, HIDDEN // 2, batch_first=True)
        self.token = nn.Linear(HIDDEN + WORD, HIDDEN)
        self.query = nn.Linear(HIDDEN, KEY + 2 + 2 * LINK)
        self.angles = nn.Linear(path.angles[0].size, HIDDEN)
        self.sizes = nn.Linear(path.sizes[0].size, HIDDEN)
        self.station = nn.Linear(3 * HIDDEN, HIDDEN)
        self.even, self.side = nn.Linear(HIDDEN, 2 * (4 * KEY + 2)), nn.Linear(HIDDEN, 2 * KEY)

    def dropped(self, values: Tensor, share: float, like: Tensor | None = None) -> Tensor:
        return values * F.dropout(
            torch.ones_like(values if like is None else like), share, self.training
        )

    def queries(self, words: Tensor) -> Tensor:
        place, length = torch.arange(words.shape[1]), (words > 0).sum(1, keepdim=True)
        if self.training:
            words = torch.where(torch.rand(words.shape) < 0.05, 1, words)
        vectors = self.dropped(self.words(words), 0.25)
        turned = torch.where(place < length, length - 1 - place, place)[..., None]
        back = self.backward(vectors.take_along_dim(turned, 1))[0].take_along_dim(turned, 1)
        context = self.dropped(torch.cat([self.onward(vectors)[0], back], -1), 0.25)
        return self.query(self.token(torch.cat([context, vectors], -1)).relu())

    def keys(self, angles: Tensor, sizes: Tensor, rooms: Tensor) -> list[Tensor]:
        """For each state: keys for plain words and each way; the costs to skip and enter it."""
        if self.training:
            blur = 0.2 * torch.rand_like(angles[..., :1])
            angles = angles.lerp(angles.roll(random.choice([-1, 1]), -1), blur)
        angles = self.dropped(angles, 0.1, angles[..., :1])
        vectors = self.rooms(rooms + torch.arange(3) * ROOMS)
        base = self.sizes(sizes) + self.dropped(vectors, 0.1, vectors[..., :1]).sum(2)
        hidden = (base + self.angles(torch.stack([angles, angles.flip(-1)]).flatten(-2))).relu()
        before = hidden.roll(1, 2) * (1 - sizes[..., FIRST, None])
        after = hidden.roll(-1, 2) * (1 - sizes[..., LAST, None])
        hidden = hidden + self.station(torch.cat([before, hidden, after], -1)).relu()
        hidden = self.dropped(hidden, 0.12, hidden[0])
        even = self.even(hidden.mean(0)).view(len(sizes), -1, 4 * KEY + 2)
        right, left = self.side(hidden).view(2, len(sizes), -1, KEY)
        plain, up, down, around, costs = even.split(KEY, -1)
        return [torch.stack([plain, left, right, up, down, around], 1), *costs.unbind(-1)]


def sum_over_alignments(
    queries: Tensor,
    ways: Tensor,
    real: Tensor,
    keys: Tensor,
    skip: Tensor,
    enter: Tensor,
    n: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """The log score of each text, and each token's log fit as it is and as its opposite."""
    state = torch.arange(skip.shape[1])
    exists = state < (2 * n - 1)[:, None]
    turns = torch.isin(ways, torch.tensor([CODE[LEFT], CODE[RIGHT], CODE[AROUND]]))
    allowed = exists[:, None] & ~(turns[..., None] & (state % 2 == 1))
    scores = torch.einsum("btk,bwsk->btws", queries[..., :KEY], keys) / KEY**0.5
    scores = network.BOUND * (scores / network.BOUND).tanh()
    in_text = torch.arange(real.shape[1]) / (real.sum(1, keepdim=True) - 1).clamp(min=1)
    apart = in_text[..., None] - (state / (2 * n[:, None] - 2))[:, None]
    pace = (-network.PACE * F.softplus(queries[..., KEY + 1, None] - 1) * apart.square()).clamp(-30)
    said, other = (
        (scores.take_along_dim(codes[..., None, None], 2)[:, :, 0] + pace).exp() * allowed
        for codes in (ways, OTHER[ways])
    )
    skipped = (-F.softplus(skip)).cumsum(1)
    ahead = F.pad(skipped, (1, 0))[:, :-1]
    moves = (ahead + enter)[:, None] - skipped[..., None]
    moves = moves.masked_fill(state[:, None] >= state, -1e4).exp() * exists[:, None]
    gates = (queries[..., KEY].sigmoid() * real)[..., None].unbind(1)
    fits = torch.where(real[..., None], said, 1.0).unbind(1)

    now, before, total = ahead.exp() * exists, [], 0
    for at, (fit, gate) in enumerate(zip(fits, gates, strict=True)):
        before.append(now.lerp((now[:, None] @ moves)[:, 0], gate) if at else now)
        size = (now := before[-1] * fit).sum(1, keepdim=True) + 1e-30
        now, total = now / size, total + size[:, 0].log()
    rest, after = (skipped.gather(1, 2 * n[:, None] - 2) - skipped).clamp(max=0).exp() * exists, []
    total = total + ((now * rest).sum(1) + 1e-30).log()
    for fit, gate in zip(fits[::-1], gates[::-1], strict=True):
        after.append(rest)
        rest = (rest := rest * fit).lerp((moves @ rest[..., None])[..., 0], gate)
        rest = rest / (rest.sum(1, keepdim=True) + 1e-30)
    where = F.normalize(
        (torch.stack(before, 1) * torch.stack(after[::-1], 1) + 1e-30) * allowed, 1, 2, 0
    )
    return total, (where * said).sum(2).log(), (where * other).sum(2).log()


def agreement(queries: Tensor, ways: Tensor) -> Tensor:
    """For each side word, how well it goes with the side words before and after it."""
    row, at = ((ways == CODE[LEFT]) | (ways == CODE[RIGHT])).nonzero(as_tuple=True)
    first, second = queries[row, at, KEY + 2 :].split(LINK, -1)
    same = (first[:-1] * second[1:]).sum(1) + first[:-1, 0] + second[1:, 0]
    signs = torch.where(ways[row, at].diff() == 0, 1, -1) * (row.diff() == 0)
    links = same * signs / (1 + at.diff().clamp(min=0) / network.LINK_TOKENS)
    both = (F.pad(links, (1, 0)) + F.pad(links, (0, 1)))[: len(row)]
    return torch.zeros(ways.shape).index_put((row, at), both)


def loss_of(net: Network, noise: float, words: Tensor, ways: Tensor, *path: Tensor) -> Tensor:
    """A word should fit better than its opposite; it and its text should fit no other path."""

    def noisy(margin: Tensor) -> Tensor:
        return -(noise + (1 - 2 * noise) * margin.sigmoid()).log().sum()

    queries, rows = net.queries(words), torch.arange(len(words))
    texts = rows.repeat(1 + OTHER_PATHS)
    paths = torch.cat([rows.roll(shift) for shift in range(1 + OTHER_PATHS)])
    of_paths = (column[paths] for column in (*net.keys(*path[:3]), path[3]))
    results = sum_over_alignments(queries[texts], ways[texts], words[texts] > 0, *of_paths)
    total, said, other = (result.unflatten(0, (-1, len(words))) for result in results)
    sides = noisy((said[0] - other[0] + agreement(queries, ways))[OTHER[ways] != ways])
    founded = noisy(said[0, ways > 0]) + F.softplus(said[1:, ways > 0]).mean(0).sum()
    return (sides + WORD_WEIGHT * founded - PATH_WEIGHT * total.log_softmax(0)[0].sum()) / len(
        words
    )


def batches(examples: list[Example]) -> list[list[Example]]:
    """Of about equal lengths."""
    ordered = sorted(
        examples, key=lambda example: len(example.text.blind) * random.uniform(1, 1.15)
    )
    return [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]


@cache
def training_examples() -> tuple[list[Example], list[Example]]:
    return examples_of("train"), generated_examples()


def fit(seed: int, ids: dict[int, int]) -> Network:
    """The seed is the member's number, and so decides which houses it does not see."""
    left_out = seed % network.FOLDS if seed < network.CROSS_FITTED else None
    people, generated = (
        [example for example in examples if example.fold != left_out]
        for examples in training_examples()
    )
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random.seed(seed)
    net, plan = Network(len(ids) + 2, people[0].views[0]), []
    for _ in range(EPOCHS):
        epoch = [(PEOPLES_NOISE, batch) for batch in batches(people)]
        epoch += [
            (GENERATED_NOISE, batch)
            for batch in batches(random.sample(generated, GENERATED_TEXTS_AN_EPOCH))
        ]
        plan += random.sample(epoch, len(epoch))
    optimizer = torch.optim.AdamW(net.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, len(plan), pct_start=0.1)
    for noise, batch in plan:
        optimizer.zero_grad()
        loss_of(net, noise, *tensors(batch, ids, VIEWS)).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return net.half().float().eval()  # As it is stored.


@torch.no_grad()
def margins(nets: list[Network], batch: list[Example], ids: dict[int, int]) -> np.ndarray:
    """For each direction word: the log odds of it against its opposite."""
    (words, ways, *path), each = tensors(batch, ids, (1, 0, 0)), []
    for net in nets:
        queries = net.queries(words)
        _, said, other = sum_over_alignments(
            queries, ways, words > 0, *net.keys(*path[:3]), path[3]
        )
        each.append((said - other + agreement(queries, ways))[ways > 0])
    return torch.stack(each).mean(0).numpy()


def scale_of(margins: np.ndarray) -> float:
    """The factor that makes margins into log odds of the truth, and not of what people say.

    Where the network is surest, a word that it contradicts is taken for people's mistake. They are
    taken to err as often everywhere else.
    """
    wrong = np.mean(margins[abs(margins) >= np.median(abs(margins))] < 0)

    def surprise(scale: float) -> float:
        return -np.log(wrong + (1 - 2 * wrong) * expit(scale * margins)).mean()

    scale = minimize_scalar(surprise, bounds=(0.1, 3)).x
    print(f"val_seen: scale {scale:.3f}, with {wrong:.1%} of words taken for mistakes")
    return float(scale)


def main() -> None:
    uses = Counter(word for example in chain(*training_examples()) for word in example.text.blind)
    hashes = sorted({network.hashed(word) for word, count in uses.items() if count >= FEWEST_USES})
    ids = {hashed: at for at, hashed in enumerate(hashes, start=2)}
    nets = Parallel(2, backend="multiprocessing")(
        delayed(fit)(seed, ids) for seed in range(network.MEMBERS)
    )

    held_out = [example for example in examples_of("val_seen") if example.text.directions]
    held_out.sort(key=lambda example: example.fold or 0)
    folds = [[one for one in held_out if one.fold == fold] for fold in range(network.FOLDS)]
    by_fold = [
        margins(nets[fold : network.CROSS_FITTED : network.FOLDS], examples, ids)
        for fold, examples in enumerate(folds)
    ]
    found = np.concatenate(by_fold)
    has_opposite = [word.way in OPPOSITE for one in held_out for word in one.text.directions]
    weights = {
        name: np.stack([net.state_dict()[name].numpy() for net in nets]).astype(np.float16)
        for name in nets[0].state_dict()
    }
    scale = scale_of(found[has_opposite])
    np.savez_compressed(network.WEIGHTS, hashes=np.uint32(hashes), scale=scale, **weights)

    features = joined([example.views[0] for example in folds[0]])
    net = network.network(tuple(range(0, network.CROSS_FITTED, network.FOLDS)))
    fits = lattice.fits(net, [(example.text, at) for at, example in enumerate(folds[0])], features)
    ours = [word.against_opposite for fit in fits for word in fit.directions.values()]
    np.testing.assert_allclose(ours, scale * by_fold[0], atol=0.01)
    print(f"Wrote {network.WEIGHTS.stat().st_size:,} bytes, and NumPy agrees with PyTorch.")


if __name__ == "__main__":
    main()
