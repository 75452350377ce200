"""VLN-CE: jacobkrantz/VLN-CE. Its episodes are positions in Habitat's frame."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.records import read_records, write_encoded, write_object
from pathgen.datasets.tokens import WHOLE_WORD_MASK, habitat_words
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, read_json
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.steering import steer
from pathgen.trainers.shared.target import (
    Job,
    Records,
    SideFile,
    instruction_number,
    refuse_unknown,
)
from pathgen.trainers.shared.trainer import Trainer
from pathgen.world.demo import is_demo
from pathgen.world.geometry import SUCCESS_METRES, Floats, start_facing, to_habitat
from pathgen.world.scan import Scan

PAD, UNKNOWN = "<pad>", "<unk>"
TOKENS = 200
STEPS = 500
EMBEDDING_ROWS = 2504
# Floor points lie further apart than the cameras, between which `geodesic_distance` is measured.
DETOUR_METRES = 1.0
PREPROCESSED = "data/datasets/R2R_VLNCE_v1-3_preprocessed/train/train.json.gz"
MATTERPORT_MESH = "mp3d/{scan}/{scan}.glb"
HM3D_MESH = "hm3d/{split}/{scan}/{hash}.basis.glb"
_HM3D = re.compile(r"(\d{5})-\w{11}")
_CONFIG = "vlnce_baselines/config/r2r_baselines/cma.yaml"
_PREPROCESSED_REMEDY = (
    "Use VLN-CE's preprocessed release, or export the episodes that this file was made from with "
    f"`vocab=` {PREPROCESSED}."
)
_TRUTH_REMEDY = (
    "Keep the _gt.json.gz that came with it beside it, or take NDTW out of "
    "TASK_CONFIG.TASK.MEASUREMENTS."
)


class _Vocabulary(msgspec.Struct):
    word_list: list[str]


class _Release(msgspec.Struct):
    instruction_vocab: _Vocabulary


def read_words(release: StrPath) -> list[str]:
    words: list[str] = read_json(release, _Release).instruction_vocab.word_list
    if words[:1] != [PAD] or UNKNOWN not in words:
        raise PathgenError(
            f"The word_list of {release} must start with {PAD} and hold {UNKNOWN}. "
            "Give `vocab=` one of VLN-CE's .json.gz files."
        )
    return words


def _instruction(job: Job, text: str, source: Dataset, episode: Episode) -> dict[str, Any]:
    known, words = job.word_ids, habitat_words(text)
    if job.vocab:
        ids = [known.get(word, known[UNKNOWN]) for word in words]
        unmasked = [
            id for id, word in zip(ids, words, strict=True) if word != WHOLE_WORD_MASK.strip()
        ]
        refuse_unknown(unmasked.count(known[UNKNOWN]), len(ids), source, episode)
    else:
        ids = [known.setdefault(word, len(known)) for word in words]
    # Adding zeros keeps the notes in this order, whichever case comes first.
    job.notes["instructions have a word that `vocab=` lacks"] += int(known[UNKNOWN] in ids)
    job.notes[f"instructions were cut to {TOKENS} tokens"] += int(len(ids) > TOKENS)
    return {"instruction_text": text, "instruction_tokens": (ids + [0] * TOKENS)[:TOKENS]}


def _scene_id(job: Job, scan: Scan) -> str:
    number = _HM3D.fullmatch(scan.name)
    pattern = job.scene or (HM3D_MESH if number else MATTERPORT_MESH)
    if not (job.scene or number or scan.is_matterport or is_demo(scan.name)):
        job.notes["paths are in houses whose mesh is taken to be under mp3d/; see `scene=`"] += 1
    # HM3D numbers its 800 train houses first, and then its 100 of val.
    split = "val" if number and int(number[1]) >= 800 else "train"
    try:
        return pattern.format(scan=scan.name, hash=scan.name.rpartition("-")[2], split=split)
    except (KeyError, IndexError, ValueError, AttributeError, TypeError):
        raise PathgenError(
            f"`scene=` {pattern} may hold only {{scan}}, {{hash}} and {{split}}, as in {HM3D_MESH}."
        ) from None


def _floor_points(source: Dataset, episode: Episode) -> Floats:
    scan = source.scan_of(episode)
    nodes = source.nodes_of(episode, scan)
    points = scan.positions[nodes]
    if scan.heights is not None:
        points[:, 2] -= scan.heights[nodes]
    return points


def truth_path(episodes: StrPath) -> Path:
    """SPLIT_gt.json.gz, beside SPLIT.json.gz."""
    path = Path(episodes)
    return path.with_name(re.sub(r"(?i)(\.json)?(\.gz)?$", "", path.name) + "_gt.json.gz")


def truths(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        facing = float(start_facing(episode.heading))
        actions, places = steer(_floor_points(source, episode), facing)
        job.notes[f"paths take over its {STEPS} actions"] += int(len(actions) > STEPS)
        locations = to_habitat(places).round(6).tolist()
        truth = {"locations": locations, "actions": actions, "forward_steps": len(places) - 1}
        for index in range(len(episode.instructions)):
            yield {str(instruction_number(source, episode, index)): truth}


def write_truths(job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
    write_object(stream, chunks)


class _Instruction(msgspec.Struct, forbid_unknown_fields=True):
    instruction_text: str
    instruction_tokens: list[int]


class _Episode(msgspec.Struct, forbid_unknown_fields=True):
    episode_id: int | str
    trajectory_id: int | str | None
    scene_id: str
    start_position: tuple[float, float, float]
    start_rotation: tuple[float, float, float, float]
    instruction: _Instruction
    info: dict[str, Any] | None = None
    goals: Any = None
    reference_path: list[tuple[float, float, float]] | None = None
    start_room: Any = None
    shortest_paths: Any = None


class VlnCeChecker(Checker):
    """An export would renumber these episodes, so no remedy may export one of these files."""

    @cached_property
    def _stored(self) -> dict[str, Any]:
        records = read_records(self.source.file) if self.source.file else ()
        return next((record for _, record in records), {})

    def check_file(self, file: Path) -> None:
        if "episodes" in self._stored:
            self.export_remedy = "Gzip it, as one JSON object with no byte order mark."
        super().check_file(file)

    def check_contents(self) -> None:
        name, records = self.source.name, self._stored.get("episodes")
        if not isinstance(records, list):
            problem = "it reads positions in Habitat, not viewpoints"
            self.add("crash", problem, name, self.export_remedy, "files")
            return
        self.records = self.instructions = len(records)
        if not records:
            self.add("crash", "it has no records", name, "Check the file.", "files")
        self._check_words()
        truth_ids, lengths = self._truth_ids(), set()
        for episode in self._loaded(records):
            at, ids = f"episode_id {episode.episode_id}", episode.instruction.instruction_tokens
            lengths.add(len(ids))
            self._check_episode(episode, at)
            if max(ids, default=0) >= EMBEDDING_ROWS:
                problem = f"it loads them, but word ids pass its {EMBEDDING_ROWS:,} embeddings"
                self.add("crash", problem, f"{at} has {max(ids)}", _PREPROCESSED_REMEDY)
            if truth_ids is not None and str(episode.episode_id) not in truth_ids:
                self.add("crash", "nDTW finds no ground truth for it", at, _TRUTH_REMEDY)
        if len(lengths) > 1:
            problem = "it loads them, but cannot batch word ids that are not padded alike"
            example = f"from {min(lengths)} to {max(lengths)} ids"
            self.add("crash", problem, example, _PREPROCESSED_REMEDY, "files")

    def _check_episode(self, episode: _Episode, at: str) -> None:
        self.screening.add_place(self.source, Path(episode.scene_id).stem, [], episode.episode_id)
        if not self._seen.add(str(episode.episode_id)):
            problem = "an id repeats, and overwrites its ground truth"
            self.add("drop", problem, at, "Give each episode an id of its own.")
        shortest = (episode.info or {}).get("geodesic_distance")
        if not episode.goals:
            self.add("warning", "there is no goal to train on", at, "Use it only to predict.")
        elif shortest == 0:
            problem = "the path is a loop with a `geodesic_distance` of 0, so SPL divides by zero"
            self.add("crash", problem, at, "Leave out paths that end where they start.")
        elif isinstance(shortest, int | float):
            length = sum(math.dist(*ends) for ends in pairwise(episode.reference_path or ()))
            # Others measure it on the mesh, which cuts the corners of any path on the graph.
            slack = DETOUR_METRES if "export" in self.source.meta else SUCCESS_METRES
            if length > shortest + slack:
                problem = "its teacher takes the shortest way, not the detour described"
                self.add("warning", problem, at, "Train it on shortest paths.")

    def _loaded(self, records: list[Any]) -> Iterator[_Episode]:
        for number, record in enumerate(records, start=1):
            try:
                yield msgspec.convert(record, _Episode)
            except msgspec.ValidationError as error:
                self.add("crash", str(error), f"episode {number}", "Correct that field.")

    def _check_words(self) -> None:
        name = self.source.name
        try:
            words = msgspec.convert(self._stored, _Release).instruction_vocab.word_list
        except msgspec.ValidationError:
            problem = "it needs `instruction_vocab` with a `word_list`"
            self.add("crash", problem, name, f"Copy that of {PREPROCESSED}.", "files")
            return
        if len(words) != EMBEDDING_ROWS:
            problem = "its released embeddings are of other words"
            self.add("warning", problem, f"{len(words):,} words", _PREPROCESSED_REMEDY, "files")

    def _truth_ids(self) -> Collection[str] | None:
        path = truth_path(self.source.file or self.source.name)
        if path.is_file():
            return set(read_json(path, dict[str, msgspec.Raw]))
        problem = "nDTW needs a ground-truth file, in training too, and none is beside this one"
        self.add("warning", problem, str(path), _TRUTH_REMEDY, "files")
        return None


class VlnCe(Trainer):
    tokens = TOKENS
    steps = STEPS  # They are of 0.25 m or 15°, and only the mesh can count them truly.
    checker = VlnCeChecker

    file = "{}_vln_ce.json.gz"
    goes = "data/datasets/{file} in VLN-CE, with {side} beside it"
    then = (
        "TASK_CONFIG.DATASET.DATA_PATH data/datasets/{file} "
        "TASK_CONFIG.TASK.NDTW.GT_PATH data/datasets/{side} IL.DAGGER.update_size {records}"
    )
    recipe: tuple[str, ...] = (
        "python run.py --run-type train --exp-config " + _CONFIG + " {flag} "
        # Its own would overwrite the baseline's checkpoints, and clear its trajectories.
        "CHECKPOINT_FOLDER data/checkpoints/{stem} TENSORBOARD_DIR data/tensorboard_dirs/{stem} "
        "IL.DAGGER.lmdb_features_dir data/trajectories_dirs/{stem}/trajectories.lmdb",
        "mind that {side} follows the graph's edges, and was not checked against the mesh",
    )

    evaluation: tuple[str, ...] = (
        "mkdir -p ablations",
        # As it is, it saves only the means.
        "sed -i 's/json.dump(aggregated_stats/json.dump(stats_episodes/' "
        "vlnce_baselines/common/base_il_trainer.py",
        "for split in {each}; do python run.py --run-type eval --exp-config " + _CONFIG + " "
        "EVAL_CKPT_PATH_DIR YOUR_CHECKPOINT RESULTS_DIR ablations EVAL.SPLIT $split "
        "TASK_CONFIG.DATASET.DATA_PATH {folder}/${{split}}_vln_ce.json.gz "
        "TASK_CONFIG.TASK.NDTW.GT_PATH {folder}/${{split}}_vln_ce_gt.json.gz; done",
    )
    results = "ablations/stats_ckpt_*_{each}.json"

    side_files = (SideFile(truth_path, truths, write_truths, optional=True),)
    needs_path = True
    names_meshes = True
    writes_integer_ids = True
    mask_token = WHOLE_WORD_MASK

    def count_tokens(self, text: str, vocab: StrPath | None) -> int:
        return len(habitat_words(text))

    def further_steps(self, job: Job) -> list[str]:
        if job.vocab and len(job.word_ids) == EMBEDDING_ROWS:
            return []
        return [
            "since these word ids fit no released embedding, end that command with "
            "MODEL.INSTRUCTION_ENCODER.use_pretrained_embeddings False "
            f"MODEL.INSTRUCTION_ENCODER.vocab_size {len(job.word_ids)}, and export what you "
            f"evaluate on with this file as --vocab. Or export again with --vocab {PREPROCESSED}"
        ]

    def warn_of_evaluation(self, job: Job) -> None:
        if self.further_steps(job):
            warn(
                f"These word ids fit no released checkpoint. For one, give `vocab=` {PREPROCESSED}."
            )

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        for episode in episodes:
            scan = source.scan_of(episode)
            nodes = source.nodes_of(episode, scan)
            if scan.heights is None:
                job.notes["paths keep their graph's z, since its floor levels are not known"] += 1
            path = to_habitat(_floor_points(source, episode)).round(6).tolist()
            half = math.radians(start_facing(episode.heading)) / 2
            shared = {
                "trajectory_id": episode.path_id,
                "scene_id": _scene_id(job, scan),
                "start_position": path[0],
                "start_rotation": [0.0, -math.sin(half), 0.0, math.cos(half)],
                "info": {
                    "geodesic_distance": round(float(scan.distances_from(nodes[-1])[nodes[0]]), 6)
                },
                "goals": [{"position": path[-1], "radius": SUCCESS_METRES}],
                "reference_path": path,
            }
            for index, text in enumerate(episode.instructions):
                number = instruction_number(source, episode, index)
                yield {
                    "episode_id": number,
                    **shared,
                    "instruction": _instruction(job, text, source, episode),
                }

    def write(self, job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        """The words come last, since with no `vocab=` they are gathered from the episodes."""
        words = read_words(job.vocab) if job.vocab else [PAD, UNKNOWN]
        job.word_ids = {word: index for index, word in enumerate(words)}
        stream.write(b'{"episodes":')
        write_encoded(stream, chunks, as_lines=False)
        words = words if job.vocab else list(job.word_ids)
        ids = {"word2idx_dict": job.word_ids, "stoi": job.word_ids}
        sizes = {"num_vocab": len(words), "UNK_INDEX": job.word_ids[UNKNOWN], "PAD_INDEX": 0}
        vocabulary = {"word_list": words, "itos": words, **ids, **sizes}
        stream.write(b',"instruction_vocab":' + msgspec.json.encode(vocabulary) + b"}\n")


TRAINER = VlnCe()
