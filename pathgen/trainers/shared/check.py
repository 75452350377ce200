"""Predicting what a trainer would do to a file, from the records as they are stored."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import msgspec

from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import Episode, as_id
from pathgen.datasets.ids import SeenIds
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import read_records
from pathgen.datasets.shapes.keyed import Keyed
from pathgen.datasets.shapes.r2r import episode_at
from pathgen.datasets.shapes.vln_ce import VlnCe
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_gzip, is_json_lines
from pathgen.parallel import batched
from pathgen.registry import TRAINERS, check_choice
from pathgen.routes.walks import Walks
from pathgen.trainers.shared.held_out import is_named_for_training
from pathgen.trainers.shared.screening import LEAVE_OUT, REWORD, Held, Screening
from pathgen.world.scan import Scan

if TYPE_CHECKING:
    from pathgen.trainers.shared.trainer import Trainer

DETOUR_METRES = 0.01
# The worst first.
Kind = Literal["crash", "drop", "unfit", "truncate", "steps", "unknown_words", "warning"]


class Finding(msgspec.Struct):
    """`count` is of the `unit`: files, records or instructions."""

    kind: Kind
    problem: str
    count: int
    unit: str
    example: str
    remedy: str


class Check(msgspec.Struct):
    """It is `ok` unless the trainer would crash, drop records or train on what it must not."""

    trainer: str
    records: int
    instructions: int
    ok: bool
    findings: list[Finding]


def check(source: Source, trainer: str, *, vocab: StrPath | None = None) -> Check:
    """Predict what a trainer would do to a file, without running the trainer.

    Args:
        source: A file's path, a split's name, a Dataset, a list of episodes or one episode. A file
            is judged as it is stored, and other episodes as `write` would store them.
        trainer: The trainer that is to load it, such as "duet", "hamt" or "envdrop".
            `pathgen check --help` lists them.
        vocab: The trainer's word list, or BERT's vocab.txt. The defaults are R2R's list from the
            data folder and bert-base-uncased's.

    Returns:
        A report with `trainer`, the numbers of `records` and `instructions`, `ok` (False if the
        trainer would crash, drop records, or train on held-out paths or altered text) and
        `findings`, the worst first. A finding has a `kind` ("crash", "drop", "unfit", "truncate",
        "steps", "unknown_words" or "warning"), a `problem`, a `count` of its `unit`, an `example`
        and a `remedy`.

    Examples:
        >>> pathgen.write(pathgen.sample("demo", 10), "paths.jsonl")
        10
        >>> report = pathgen.check("paths.jsonl", "envdrop")
        >>> report.ok, report.findings[0].problem
        (False, 'it reads only plain JSON')
    """
    check_choice("trainer", trainer, TRAINERS)
    dataset = read(source)
    if dataset.file and dataset.file.is_dir():
        raise PathgenError(f"{dataset.name} is a folder. Give one episode file in it, or a split.")
    return TRAINERS[trainer].checker(dataset, TRAINERS[trainer], vocab).run()


class Checker:
    """One run of the checks that hold for every trainer. A trainer's file extends its methods.

    Throughout, `at` names the record for a finding's example.
    """

    def __init__(self, source: Dataset, trainer: Trainer, vocab: StrPath | None) -> None:
        self.source, self.trainer, self.vocab = source, trainer, vocab
        self.findings: dict[str, Finding] = {}
        self.records = self.instructions = 0
        self.export_remedy = f"Run `pathgen export {source.name} --to {trainer.name}`."
        self.renumber_remedy = f"Run `pathgen export {source.name} --to {trainer.name} --renumber`."
        self.limit_remedy = f"Use `pathgen sample --for {trainer.name}`, or raise its limit."
        self._seen = SeenIds()
        self.screening = Screening([source])

    def run(self) -> Check:
        if self.source.file:
            self.check_file(self.source.file)
        self.check_contents()
        self._report_screening()
        kinds = get_args(Kind)
        findings = sorted(self.findings.values(), key=lambda finding: kinds.index(finding.kind))
        ok = not any(finding.kind in ("crash", "drop", "unfit") for finding in findings)
        return Check(self.trainer.name, self.records, self.instructions, ok, findings)

    def add(
        self, kind: Kind, problem: str, example: str, remedy: str, unit: str = "records", n: int = 1
    ) -> None:
        """Count `n` cases of a problem. The first stands as its example."""
        if problem not in self.findings:
            self.findings[problem] = Finding(kind, problem, 0, unit, example, remedy)
        self.findings[problem].count += n

    def _report_screening(self) -> None:
        export = self.source.meta.get("export")
        export = export if isinstance(export, dict) else {}
        evaluates = self.screening.evaluation_only(self.source.name, self.trainer.file)
        found = {held.split: held for held in self.screening.held()}
        # Only the export knew which paths were sampled for val_seen.
        if "val_seen" not in found and (noted := export.get("held_out", {}).get("val_seen")):
            found["val_seen"] = Held("val_seen", noted, [], "as its .meta.json says")
        # An export that noted them was either told to allow them, or was for evaluation.
        meant = evaluates or export.get("allow_held_out")
        meant = meant or (
            "held_out" in export and not is_named_for_training(self.source.name, self.trainer.file)
        )
        for held in found.values():
            kind: Kind = "warning" if meant else "unfit"
            self.add(kind, held.problem, held.example, LEAVE_OUT, n=held.episodes)
        if problem := self.screening.altered():
            self.add(
                "warning" if evaluates else "unfit", problem, self.source.name, REWORD, "files"
            )

    # The file

    def check_file(self, file: Path) -> None:
        if not self.trainer.loads_ending(file):
            packing = "gzipped" if is_gzip(self.trainer.file) else "plain"
            layout = "JSON Lines" if is_json_lines(self.trainer.file) else "JSON"
            problem = f"it reads only {packing} {layout}"
            self.add("crash", problem, file.name, self.export_remedy, "files")
        elif not is_gzip(file):
            with open(file, "rb") as stream:
                if stream.read(3) == codecs.BOM_UTF8:
                    problem = "its JSON reader refuses a byte order mark"
                    self.add("crash", problem, file.name, self.export_remedy, "files")

    def check_contents(self) -> None:
        if self.source.file and self.source.stored:
            shape, _ = self.source.stored.open()
            if isinstance(shape, Keyed | VlnCe):
                problem = "it reads a list of records, and this is one object"
                self.add("crash", problem, self.source.name, self.export_remedy, "files")
                return
        for chunk in batched(self._stored_records(), CHUNK):
            self.check_paths([self.check_record(place, record) for place, record in chunk])
        if not self.records:
            self.add("crash", "it has no records", self.source.name, "Check the file.", "files")

    def _stored_records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        if self.source.file:
            return read_records(self.source.file)
        numbered = enumerate(self.source, start=1)
        return ((f"record {number}", episode.to_record()) for number, episode in numbered)

    # Records and their words

    def check_record(self, place: str, record: dict[str, Any]) -> Episode:
        # HAMT's own pre-training files have neither.
        absent = {"path_id": place, "heading": 0} if "instr_ids" in record else {}
        episode = episode_at(self.source.name, place, absent | record)
        at = f"path_id {record['path_id']}" if "path_id" in record else place
        missing = [key for key in self.trainer.keys if key not in record]
        if missing:
            self.report_missing(", ".join(f"`{key}`" for key in missing), at)
        self.check_ids(record, at)
        self.screening.add(self.source, episode)
        self.check_instruction_count(len(episode.instructions), not missing, at)
        encodings = self.stored_token_ids(record, len(episode.instructions), at)
        self.records += 1
        for index, (text, ids) in enumerate(zip_longest(episode.instructions, encodings)):
            self.instructions += 1
            self.check_length(text, ids, at)
            if text is not None:
                self.check_instruction(episode, index, at)
        return episode

    def report_missing(self, keys: str, at: str) -> None:
        self.add("crash", f"it needs {keys}", at, self.export_remedy)

    def check_ids(self, record: dict[str, Any], at: str) -> None:
        own = record.get("instr_id", record.get("path_id"))
        if own is not None and not self._seen.add(str(own)):
            problem = "an id repeats, and overwrites its ground truth"
            self.add("drop", problem, at, self.renumber_remedy)
        path_id = record.get("path_id")
        if self.trainer.needs_integer_ids and isinstance(path_id, str):
            remedy = self.export_remedy if isinstance(as_id(path_id), int) else self.renumber_remedy
            self.add("crash", "it needs whole-number ids", at, remedy)

    def check_instruction_count(self, count: int, has_keys: bool, at: str) -> None:
        if not count and has_keys and "instructions" in self.trainer.keys:
            self.add("drop", "it has no instruction", at, "Run `pathgen describe`.")

    def stored_token_ids(self, record: dict[str, Any], count: int, at: str) -> list[list[int]]:
        """Those of each instruction, for a trainer that does not tokenize the text itself."""
        return []

    def check_length(self, text: str | None, ids: list[int] | None, at: str) -> None:
        limit = self.trainer.tokens
        tokens = len(ids) - ids.count(0) if ids else 0
        # Ids that fill the limit may have been cut to it.
        if text is not None and tokens in (0, limit) and self._can_count_tokens:
            tokens = self.trainer.count_tokens(text, self.vocab)
        if tokens > limit:
            problem = f"it keeps only {limit} tokens"
            self.add("truncate", problem, f"{at} has {tokens}", self.limit_remedy, "instructions")

    @cached_property
    def _can_count_tokens(self) -> bool:
        """A default vocabulary that cannot be fetched should not stop the other checks."""
        if not self.vocab:
            try:
                self.trainer.count_tokens("", None)
            except PathgenError as error:
                self.add(
                    "warning", "tokens were not counted", self.source.name, str(error), "files"
                )
                return False
        return True

    def check_instruction(self, episode: Episode, index: int, at: str) -> None:
        """For a trainer's own checks of one instruction."""

    # Paths

    def check_paths(self, episodes: list[Episode]) -> None:
        by_scan: dict[str, list[tuple[Episode, list[int]]]] = {}
        for episode in episodes:
            if path := self._taught_path(episode):
                by_scan.setdefault(episode.scan, []).append((episode, path))
        trainer = self.trainer
        problem = f"it stops at {trainer.steps} {trainer.step_unit}"
        for name, taught in by_scan.items():
            headings = [episode.heading for episode, _ in taught]
            walks = Walks.of(self.source.data.scan(name), [path for _, path in taught], headings)
            for (episode, _), steps in zip(taught, trainer.count_steps(walks), strict=True):
                if steps > trainer.steps:
                    example = f"path_id {episode.path_id} takes {steps}"
                    self.add("steps", problem, example, self.limit_remedy)

    def _taught_path(self, episode: Episode) -> list[int] | None:
        """The path that the trainer's teacher would walk, if there is one."""
        at = f"path_id {episode.path_id}"
        if not self.source.data.has(episode.scan):
            problem = "the graph is not here, so the path was not checked"
            self.add("warning", problem, f"scan {episode.scan}", "Give `data=` or `scans=`.")
            return None
        scan = self.source.data.scan(episode.scan)
        self.check_scan(episode.scan, at)
        if unknown := [name for name in episode.path if name not in scan.node_of]:
            problem = "a viewpoint is not in the graph"
            self.add("crash", problem, f"{at}: {unknown[0]}", "Correct it.")
            return None
        path = [scan.node_of[name] for name in episode.path]
        if len(path) == 1:
            problem = "there is no goal to train on"
            self.add("warning", problem, at, "Use it only to make predictions.")
            return None
        jumps = any(there not in scan.exits[here] for here, there in pairwise(path))
        if self.trainer.teacher == "shortest":
            return self._shortest_way(scan, path, jumps, at)
        if not jumps:
            self.check_walk(path, at)
            return path
        if self.trainer.teacher == "path":
            if any(here == there for here, there in pairwise(path)):
                remedy = "`pathgen export` leaves turns in place out."
                self.add("crash", "the path repeats a viewpoint", at, remedy)
                return None
            problem = "the path jumps between unlinked viewpoints"
            self.add("crash", problem, at, "Export with `fill_paths=True`.")
        return None

    def _shortest_way(self, scan: Scan, path: list[int], jumps: bool, at: str) -> list[int] | None:
        start, goal = path[0], path[-1]
        shortest = scan.distances_from(goal)[start]
        if shortest == float("inf"):
            self.add("crash", "no way leads to the goal", at, "Correct the path.")
            return None
        if not jumps:
            if scan.length_of(path) <= shortest + DETOUR_METRES:
                return path
            problem = "its teacher takes the shortest way, not the one described"
            self.add("warning", problem, at, "Use a trainer that follows the path, such as HAMT.")
        return scan.way(start, goal) if start != goal else None

    def check_scan(self, name: str, at: str) -> None:
        if not self.source.data.is_matterport(name):
            problem = "it drops or fails on houses whose graphs and image features it lacks"
            self.add("warning", problem, f"scan {name}", "Add both for these houses.")

    def check_walk(self, path: list[int], at: str) -> None:
        """For a trainer's own checks of a path that it would take as it is."""
