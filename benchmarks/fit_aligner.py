"""Distil the audit's networks, and write `pathgen/text/weights.npz`.

    python benchmarks/fit_aligner.py

Ten *teachers* were fitted on R2R train and pathgen's text: four on all houses, and two without each
fold of them. Each group is distilled into one *student*, which starts as its first teacher and
learns to judge as their mean does. Neither a student nor its teachers see any text or path of the
fold that is left out. Only the students are shipped.

The teachers are read from git's history, where this file's version at TEACHERS_COMMIT fits them.
It needs PyTorch, onnx and R2R, and takes about six minutes on one core. Every draw is seeded.
"""

import io
import random
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from aligner import CODE, OTHER, Aligner, Batch, Judgement
from scipy.optimize import minimize_scalar
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional as F

import pathgen
from pathgen.datasets.grouping import chunks_by_scan
from pathgen.routes.outline import refinements
from pathgen.routes.replay import Driven
from pathgen.routes.routes import Routes
from pathgen.text import lattice, network
from pathgen.text.features import Features, features_of, joined
from pathgen.text.mentions import Text, read_text

TEACHERS_COMMIT = "8eb6b6ab8f68071ac7370f5875c0ffee986721af"
# Their places in that commit's weights, by the fold that they leave out.
TEACHERS = {0: (0, 3), 1: (1, 4), 2: (2, 5), None: (6, 7, 8, 9)}
EPOCHS, BATCH, RATE = 4, 64, 2e-3
GENERATED_TEXTS_AN_EPOCH, OTHER_PATHS = 1100, 1
# Teachers agree on the texts that they were fitted to. Hiding words shows where they differ.
HIDDEN_WORDS = 0.08
# How often a path is shown whole, with no rooms, and as a bare trajectory.
VIEWS, WHOLE = (0.6, 0.12, 0.28), (1, 0, 0)
FIT_WEIGHT, PLACE_WEIGHT = 0.5, 0.2
Ids = dict[int, int]  # By a word's hash.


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
                driven = Driven(walk.layout.positions[walk.nodes], np.radians(walk.facings[0]))
                bare = Routes.along("", [next(refinements(driven, slopes=walk.step_slope))])
                views = features_of(walk), features_of(walk, use_rooms=False), features_of(bare)
                fold = network.fold_of(walk.layout.name)
                found += [Example(read_text(text), fold, views) for text in episode.instructions]
    return found


@cache
def training_examples() -> tuple[list[Example], list[Example]]:
    """People's, and those that pathgen words in the same houses."""
    flags: dict[str, Any] = {"instructions": 1, "min_edges": 2, "balance": "length"}
    sizes = {"paper": 1500, "precise": 1500, "natural": 3000}
    samples = (
        pathgen.sample("train", n, style=style, seed=seed, **flags)
        for seed, (style, n) in enumerate(sizes.items())
    )
    return examples_of("train"), [one for sample in samples for one in examples_of(sample)]


def padded(rows: list[Any]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.as_tensor(row) for row in rows], batch_first=True)


def batch_of(examples: list[Example], ids: Ids, views: Sequence[float] = VIEWS) -> Batch:
    examples = sorted(examples, key=lambda example: -len(example.text.blind))
    words = [
        [ids.get(network.hashed(word), network.RARE) for word in one.text.blind] for one in examples
    ]
    ways = [[0] * len(row) for row in words]
    for row, example in zip(ways, examples, strict=True):
        for direction in example.text.directions:
            row[direction.token] = CODE[direction.way]
    paths = [random.choices(example.views, views)[0] for example in examples]
    columns = [[getattr(path, name) for path in paths] for name in ("angles", "sizes", "rooms")]
    stations = torch.tensor([path.counts[0] for path in paths])
    return Batch(*map(padded, [words, ways, *columns]), stations)


def epoch(left_out: int | None, ids: Ids) -> list[Batch]:
    """Return batches of texts of about one length, none of them from the fold that is left out."""
    people, generated = (
        [example for example in examples if example.fold != left_out]
        for examples in training_examples()
    )
    found = []
    for examples in people, random.sample(generated, GENERATED_TEXTS_AN_EPOCH):
        examples.sort(key=lambda example: len(example.text.blind) * random.uniform(1, 1.15))
        found += [batch_of(examples[at : at + BATCH], ids) for at in range(0, len(examples), BATCH)]
    return random.sample(found, len(found))


@cache
def teachers_weights() -> dict[str, np.ndarray]:
    command = "git", "show", f"{TEACHERS_COMMIT}:pathgen/text/weights.npz"
    shown = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True)
    if shown.returncode:
        raise SystemExit(f"The teachers are in commit {TEACHERS_COMMIT}. Use a full git clone.")
    return dict(np.load(io.BytesIO(shown.stdout)))


def teacher(place: int) -> Aligner:
    stored = teachers_weights()
    net = Aligner(stored["words.weight"].shape[1])
    for name, weights in net.state_dict().items():
        _, layer, kind = name.split(".")
        if layer == "context":
            layer = "backward" if kind.endswith("_reverse") else "onward"
        weights.copy_(torch.tensor(stored[f"{layer}.{kind.removesuffix('_reverse')}"][place]))
    return net


def students_loss(found: Judgement, batch: Batch, taught: Judgement) -> Tensor:
    """The log odds and the places should be the teachers', on a text's own path above all."""

    def apart(ours: Tensor, theirs: Tensor) -> Tensor:
        each = F.huber_loss(ours, theirs, reduction="none")[:, batch.ways > 0].sum(1)
        return each[0] + each[1:].mean()

    astray = -(taught.places[0] * (found.places[0] + 1e-9).log())[batch.words > 0].sum()
    fits = apart(found.said, taught.said)
    return apart(found.margin, taught.margin) + FIT_WEIGHT * fits + PLACE_WEIGHT * astray


@torch.no_grad()
def mean_judgement(nets: list[Aligner], batch: Batch, other_paths: int) -> Judgement:
    each = zip(*(net(batch, other_paths) for net in nets), strict=True)
    return Judgement(*(torch.stack(field).mean(0) for field in each))


def student_without(fold: int | None, ids: Ids) -> Aligner:
    student, teachers = teacher(TEACHERS[fold][0]), [*map(teacher, TEACHERS[fold])]
    torch.manual_seed(0)
    random.seed(0)
    plan = [batch for _ in range(EPOCHS) for batch in epoch(fold, ids)]
    optimizer = torch.optim.AdamW(student.parameters(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, len(plan), pct_start=0.1)
    for batch in plan:
        is_plain = (batch.words > 0) & (batch.ways == 0)
        batch.words[is_plain & (torch.rand(is_plain.shape) < HIDDEN_WORDS)] = network.RARE
        taught = mean_judgement(teachers, batch, OTHER_PATHS)
        optimizer.zero_grad()
        (students_loss(student(batch, OTHER_PATHS), batch, taught) / len(batch.words)).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return student


def margins_of(nets: list[Aligner], batch: Batch) -> Tensor:
    """Of the words that have an opposite, on their own paths."""
    return mean_judgement(nets, batch, 0).margin[0, OTHER[batch.ways] != batch.ways]


def as_onnx(part: nn.Module, inputs: dict[str, Tensor], axes: dict[str, list[int]]) -> Any:
    """Return its graph as bytes. The `axes` of each input are those that may have any length."""
    graph = io.BytesIO()
    options: dict[str, Any] = {"input_names": [*inputs], "dynamic_axes": axes, "opset_version": 17}
    torch.onnx.export(part, tuple(inputs.values()), graph, dynamo=False, **options)
    return np.frombuffer(graph.getvalue(), dtype=np.uint8)


def graphs_of(student: Aligner, name: str, batch: Batch) -> dict[str, Any]:
    text = {"words": batch.words.T, "lengths": batch.words.count_nonzero(1)}
    path = {"angles": batch.angles[0], "sizes": batch.sizes[0], "rooms": batch.rooms[0]}
    return {
        f"{name}.text": as_onnx(student.text, text, {"words": [0, 1], "lengths": [0]}),
        f"{name}.path": as_onnx(student.path, path, {key: [0] for key in path}),
    }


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


def check(fold: int | None, student: Aligner, examples: list[Example], ids: Ids) -> None:
    """The audit must find with the written weights what PyTorch does. The longest text is first."""
    batch, net = batch_of(examples, ids, WHOLE), network.Network(fold)
    said = [(example.text, at) for at, example in enumerate(examples)]
    fits = lattice.fits(net, said, joined([example.views[0] for example in examples]))
    ours = [word.against_opposite for fit in fits for word in fit.directions.values()]
    theirs = mean_judgement([student], batch, 0).margin[0, batch.ways > 0]
    np.testing.assert_allclose(ours, net.scale * theirs, atol=0.01)


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Tiny weights of far states would slow every step.
    hashes = teachers_weights()["hashes"]
    ids = {hashed: at for at, hashed in enumerate(hashes.tolist(), network.RARE + 1)}
    seen = [example for example in examples_of("val_seen") if example.text.directions]
    seen.sort(key=lambda example: -len(example.text.blind))

    students, graphs, held_out = {}, {}, []
    for fold, places in TEACHERS.items():
        student = students[fold] = student_without(fold, ids)
        batch = batch_of([one for one in seen if fold in (None, one.fold)], ids, WHOLE)
        groups = [student], [teacher(places[0])], [*map(teacher, places)]
        after, before, taught = (margins_of(nets, batch) for nets in groups)
        gaps = " to ".join(f"{(it - taught).abs().mean():.3f}" for it in (before, after))
        print(f"{network.name_of(fold)}: the gap to its teachers on val_seen went from {gaps}")
        graphs |= graphs_of(student, network.name_of(fold), batch)
        if fold is not None:
            held_out.append(after)
    np.savez(network.WEIGHTS, hashes=hashes, scale=scale_of(torch.cat(held_out).numpy()), **graphs)

    for fold, student in students.items():
        check(fold, student, seen, ids)
    print(f"Wrote {network.WEIGHTS.stat().st_size:,} bytes, and the audit agrees with PyTorch.")


if __name__ == "__main__":
    main()
