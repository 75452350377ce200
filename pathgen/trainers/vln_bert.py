"""VLN-BERT and Airbert: arjunmajum/vln-bert. They rank the true path among wrong ways."""

import re
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import msgspec
import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.files import StrPath, is_json_lines, read_json
from pathgen.routes.views import edge_angles
from pathgen.routes.wrong_paths import wrong_walk
from pathgen.seeding import SeededRandom, key_of
from pathgen.text.words import MASK, TOKEN, is_foreign
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import Job, Records, SideFile, Trainer
from pathgen.world.scan import Scan

BEAMS = 30
MIN_BEAMS = 4
VIEWPOINTS = 8
_MAX_EDGES = VIEWPOINTS - 1
# Its tokenizer splits at spaces first, and keeps a mask whole only if nothing touches it.
_TOUCHES_MASK = re.compile(r"(?<=\S)(?=\[MASK])|(?<=\[MASK])(?=\S)")


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        # It makes the ids itself, so BERT's vocabulary is fetched only for text in doubt.
        for text in episode.instructions:
            if not text.isascii() and is_foreign(TOKEN.findall(text), None):
                job.bert_ids(text, source, episode)
        texts = [_spaced(text) for text in episode.instructions]
        yield (episode if texts == episode.instructions else episode.edited(texts)).to_record()


def _spaced(text: str) -> str:
    return _TOUCHES_MASK.sub(" ", text) if MASK in text else text


def beams_path(episodes: StrPath) -> Path:
    """beams_SPLIT.json, beside R2R_SPLIT.json."""
    path = Path(episodes)
    return path.with_name("beams_" + path.name.removeprefix("R2R_"))


def beams(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        scan = source.scan_of(episode)
        path = source.nodes_of(episode, scan)
        rng = SeededRandom(key_of("beams", episode.scan, *episode.path))
        wrong = _wrong_ways(scan, path, rng)
        if not wrong:
            job.notes["paths have no wrong way to rank, so VLN-BERT will skip them"] += 1
        elif len(wrong) < BEAMS - 1:
            job.notes[f"paths repeat candidates to reach {BEAMS}"] += 1
        # In random order, or a ranker that scores them all alike would be right every time.
        walks = rng.shuffled([tuple(path), *islice(cycle(wrong), BEAMS - 1)])
        ranked = _triples(scan, walks, episode.heading)
        for index in range(len(episode.instructions)):
            yield {"instr_id": f"{episode.path_id}_{index}", "ranked_paths": ranked}


def _wrong_ways(scan: Scan, path: list[int], rng: SeededRandom) -> list[tuple[int, ...]]:
    """They branch off the path and are about as long, so that length does not give them away."""
    found: dict[tuple[int, ...], None] = {}
    edges = min(len(path) - 1, _MAX_EDGES)
    for _ in range(2 * BEAMS):
        shortest = rng.pick(range(max(edges - 1, 1), min(edges + 1, _MAX_EDGES) + 1))
        start = path[: rng.pick(range(min(shortest, edges))) + 1]
        if walk := wrong_walk(scan, start, path[-1], range(shortest, _MAX_EDGES + 1), rng):
            found[tuple(walk)] = None
        if len(found) == BEAMS - 1:
            break
    if not found and (walk := wrong_walk(scan, path[:1], path[-1], range(_MAX_EDGES + 1), rng)):
        found[tuple(walk)] = None  # In a house of a few viewpoints, any length must do.
    return list(found)


def _triples(
    scan: Scan, walks: Sequence[Sequence[int]], heading: float
) -> list[list[tuple[str, float, float]]]:
    """Each viewpoint with the heading on arriving there."""
    starts = np.array([node for walk in walks for node in walk[:-1]], dtype=np.intp)
    ends = np.array([node for walk in walks for node in walk[1:]])
    bearings = edge_angles(scan, scan.edges_between(starts, ends))[:, 0]
    arrivals = iter(np.radians(bearings % 360).round(3).tolist())
    names = scan.viewpoints
    return [
        [(names[walk[0]], heading, 0.0), *((names[node], next(arrivals), 0.0) for node in walk[1:])]
        for walk in walks
    ]


class _Beams(msgspec.Struct):
    instr_id: str
    ranked_paths: list[msgspec.Raw]


def check(checker: Checker) -> None:
    file, remedy = checker.source.file, checker.export_remedy
    beams_file, beam_counts = beams_path(file or checker.source.name), None
    if not beams_file.is_file():
        checker.add_for_file("crash", "it has no file of beams", remedy, str(beams_file))
    elif not is_json_lines(beams_file):  # It cannot read those at all, as is reported.
        entries = read_json(beams_file, list[_Beams])
        beam_counts = {entry.instr_id: len(entry.ranked_paths) for entry in entries}
    for cache in file.parent.glob(f"{file.stem}_tokenized_*") if file else ():
        checker.add_for_file("drop", "it reads a cache instead", "Delete it.", cache.name)
    for _, episode, at in checker.records():
        for index, text in enumerate(episode.instructions):
            if _TOUCHES_MASK.search(text):
                problem = "it splits a [MASK] that touches another character"
                checker.add("unknown_words", problem, at, remedy, "instructions")
            instr_id = f"{episode.path_id}_{index}"
            if beam_counts is not None and beam_counts.get(instr_id, 0) < MIN_BEAMS:
                checker.add("drop", f"it needs {MIN_BEAMS} beams", at, remedy, "instructions")


TRAINER = Trainer(
    name="vln-bert",
    tokens=60,
    steps=VIEWPOINTS,
    teacher=None,
    needs_integer_ids=True,
    if_under_three="warning",
    check=check,
    file="R2R_{}_vln_bert.json",
    split_file_name="R2R_{}.json",
    goes="data/task/{file} in vln-bert, and its beams as data/beamsearch/{side}",
    flag="--training_mode provided, after deleting data/task/*_tokenized_60.json",
    then=(
        'in train.py, under "provided", set vln_path = "data/task/{file}" and '
        'beam_path = "data/beamsearch/{side}"',
        "run train.py with {flag}",
    ),
    # It loads only the official splits, and caches their tokens beside them. So it runs in a
    # scratch folder that links to all else in the checkout.
    evaluation=(
        '(root=$PWD; tmp=$(mktemp -d) && trap \'rm -rf "$tmp"\' EXIT && mkdir "$tmp/data" && '
        'ln -s "$root"/data/* "$tmp/data" && cd "$tmp" && rm -f data/task data/beamsearch && '
        "mkdir data/task data/beamsearch && for split in {each}; do rm -f data/task/* && "
        "cp {folder}/R2R_$split.json data/task/R2R_val_unseen.json && "
        "cp {folder}/beams_$split.json data/beamsearch/beams_val_unseen.json && "
        'python "$root/test.py" --split val_unseen --output_dir ablations --save_name $split '
        "--from_pretrained /ABSOLUTE/PATH/OF/YOUR_CHECKPOINT && "
        'mv ablations/run-$split/results_val_unseen.json "$root/results_$split.json" '
        "|| exit; done)",
    ),
    records=records,
    side_file=SideFile(beams_path, beams),
    needs_path=True,
    writes_integer_ids=True,
)
