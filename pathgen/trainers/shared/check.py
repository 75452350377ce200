"""Predicting what a trainer would do to a file, from the records as they are stored."""

import codecs
from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any, Literal, get_args

import msgspec

from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import Episode, as_id
from pathgen.datasets.ids import SeenIds
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import read_records
from pathgen.datasets.shapes.keyed import Keyed
from pathgen.datasets.shapes.r2r import episode_at
from pathgen.datasets.shapes.vln_ce import VlnCe
from pathgen.datasets.tokens import r2r_words
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_gzip, is_json_lines, read_text
from pathgen.parallel import batched
from pathgen.registry import TRAINERS, check_choice
from pathgen.routes.walks import Walks
from pathgen.trainers.shared.screening import KEEP_APART, LEAVE_OUT, Screening
from pathgen.trainers.shared.target import Trainer
from pathgen.world.data import VOCABULARY
from pathgen.world.scan import Scan

DETOUR_METRES = 0.01
SHOWN_WORDS = 10
_UNKNOWN = "it reads words as <UNK>"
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
    """It is `ok` unless the trainer would crash, drop records or train on what it must not.

    A file of nothing but held-out paths or false text is `evaluation_only`.
    """

    trainer: str
    records: int
    instructions: int
    ok: bool
    findings: list[Finding]
    evaluation_only: bool = False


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
        trainer would crash, drop records, or train on held-out paths or false text),
        `evaluation_only` (True if the file has nothing but those, so that it is `ok` only to
        evaluate on) and `findings`, the worst first. A finding has a `kind` ("crash", "drop",
        "unfit", "truncate", "steps", "unknown_words" or "warning"), a `problem`, a `count` of its
        `unit`, an `example` and a `remedy`.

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
    checker = Checker(dataset, TRAINERS[trainer], vocab)
    if checker.trainer.check:
        checker.trainer.check(checker)
    else:
        deque(checker.records(), maxlen=0)
    return checker.report()


class Checker:
    """Gathers the findings on one file. Its `records` makes the checks that all trainers share."""

    def __init__(self, source: Dataset, trainer: Trainer, vocab: StrPath | None) -> None:
        self.source, self.trainer, self.vocab = source, trainer, vocab
        self.findings: dict[str, Finding] = {}
        self.record_count = self.instruction_count = 0
        self.export_remedy = f"Run `pathgen export {source.name} --to {trainer.name}`."
        self.renumber_remedy = f"Run `pathgen export {source.name} --to {trainer.name} --renumber`."
        self.limit_remedy = f"Use `pathgen sample --for {trainer.name}`, or raise its limit."
        self.screening = Screening([source])
        self._seen = SeenIds()
        self._unknown_words: Counter[str] = Counter()
        self._keys = dict.fromkeys(filter(None, [*trainer.keys, trainer.token_key]))

    def add(
        self, kind: Kind, problem: str, example: str, remedy: str, unit: str = "records", n: int = 1
    ) -> None:
        """Count `n` cases of a problem. The first stands as its example."""
        if problem not in self.findings:
            self.findings[problem] = Finding(kind, problem, 0, unit, example, remedy)
        self.findings[problem].count += n

    def add_for_file(self, kind: Kind, problem: str, remedy: str, example: str = "") -> None:
        self.add(kind, problem, example or self.source.name, remedy, "files")

    def report(self) -> Check:
        if not self.record_count and not any(f.kind == "crash" for f in self.findings.values()):
            self.add_for_file("crash", "it has no records", "Check the file.")
        evaluation_only = self._report_screening()
        if words := self._unknown_words:
            commonest = sorted(words, key=lambda word: (-words[word], word))[:SHOWN_WORDS]
            self.findings[_UNKNOWN].example = ", ".join(f"{w} ({words[w]:,})" for w in commonest)
        kinds = get_args(Kind)
        findings = sorted(self.findings.values(), key=lambda finding: kinds.index(finding.kind))
        ok = not any(finding.kind in ("crash", "drop", "unfit") for finding in findings)
        counts = self.record_count, self.instruction_count
        return Check(self.trainer.name, *counts, ok, findings, evaluation_only)

    def _report_screening(self) -> bool:
        """Report held-out paths and altered text. Return whether the file is only to evaluate."""
        screening, export = self.screening, self.source.meta.get("export")
        export = export if isinstance(export, dict) else {}
        # An export that was not told to allow held-out paths wrote them only by themselves.
        allowed = export.get("allow_held_out")
        kept_apart = allowed is False and export.get("records") == self.record_count
        evaluation_only = bool(kept_apart or screening.evaluation_only())
        kind: Kind = "warning" if evaluation_only and not self.trainer.trains_only else "unfit"
        for held in screening.held():
            held_kind: Kind = "warning" if allowed else kind
            self.add(held_kind, held.problem, held.example, LEAVE_OUT, n=held.episodes)
        if screening.false_text:
            self.add_for_file(kind, screening.false_text, KEEP_APART)
        elif screening.masked_text:
            self.add_for_file("warning", screening.masked_text, "Use it only as a control.")
        return evaluation_only

    # The file

    def check_packing(self, remedy: str) -> None:
        if not (file := self.source.file):
            return
        if not self.trainer.loads_ending(file):
            packing = "gzipped" if is_gzip(self.trainer.file) else "plain"
            layout = "JSON Lines" if is_json_lines(self.trainer.file) else "JSON"
            self.add_for_file("crash", f"it reads only {packing} {layout}", remedy, file.name)
        elif not is_gzip(file):
            with open(file, "rb") as stream:
                if stream.read(3) == codecs.BOM_UTF8:
                    problem = "its JSON reader refuses a byte order mark"
                    self.add_for_file("crash", problem, remedy, file.name)

    def check_no_at_sign(self) -> None:
        """For EnvDrop's loader and its heirs, to which NAME@10 means ten records of NAME."""
        if (file := self.source.file) and "@" in file.name:
            self.add_for_file("crash", "it reads @ as a sample size", "Rename it.", file.name)

    # Records and their words

    def records(self) -> Iterator[tuple[dict[str, Any], Episode, str]]:
        """Check the file as a list of R2R's records, and yield each, its episode and its name."""
        source = self.source
        self.check_packing(self.export_remedy)
        if source.file and source.reader and isinstance(source.reader.shape(), Keyed | VlnCe):
            problem = "it reads a list of records, and this is one object"
            self.add_for_file("crash", problem, self.export_remedy)
            return
        unstored = ((f"record {n}", episode.to_record()) for n, episode in enumerate(source, 1))
        for chunk in batched(read_records(source.file) if source.file else unstored, CHUNK):
            episodes = []
            for place, record in chunk:
                # HAMT's pre-training files have neither.
                absent = {"path_id": place, "heading": 0} if "instr_ids" in record else {}
                episodes.append(episode := episode_at(source.name, place, absent | record))
                at = f"path_id {record['path_id']}" if "path_id" in record else place
                self._check_record(record, episode, at)
                yield record, episode, at
            self._check_paths(episodes)

    @cached_property
    def _word_list(self) -> set[str] | None:
        if path := self.vocab or self.source.data.find(VOCABULARY):
            return {word.strip() for word in read_text(path).splitlines()}
        remedy = "Run `pathgen data download`, or give `vocab=`."
        self.add_for_file("warning", "unknown words were not looked for", remedy)
        return None

    def _check_record(self, record: dict[str, Any], episode: Episode, at: str) -> None:
        trainer = self.trainer
        self.screening.add(self.source, episode)
        self.record_count += 1

        if missing := ", ".join(f"`{key}`" for key in self._keys if key not in record):
            self.add(trainer.if_key_missing, f"it needs {missing}", at, self.export_remedy)
        self.check_id(record.get("instr_id", record.get("path_id")), at, self.renumber_remedy)
        if trainer.needs_integer_ids and isinstance(path_id := record.get("path_id"), str):
            remedy = self.export_remedy if isinstance(as_id(path_id), int) else self.renumber_remedy
            self.add("crash", "it needs whole-number ids", at, remedy)

        count = len(episode.instructions)
        if trainer.if_under_three and count < 3:
            problem = "its evaluator needs 3 instructions"
            self.add(trainer.if_under_three, problem, at, "Use `instructions=3`.")
        elif not count and not missing and "instructions" in trainer.keys:
            self.add("drop", "it has no instruction", at, "Run `pathgen describe`.")
        for text, ids in zip_longest(episode.instructions, self._token_ids(record, count, at)):
            self.instruction_count += 1
            self.check_length(text, ids, at)
        if trainer.words_remedy and self._word_list is not None:
            for text in episode.instructions:
                if unknown := set(r2r_words(text)) - self._word_list:
                    self._unknown_words.update(unknown)
                    self.add("unknown_words", _UNKNOWN, at, trainer.words_remedy, "instructions")

    def check_id(self, name: object, at: str, remedy: str) -> None:
        if name is not None and not self._seen.add(str(name)):
            self.add("drop", "an id repeats, and overwrites its ground truth", at, remedy)

    def _token_ids(self, record: dict[str, Any], count: int, at: str) -> list[list[int]]:
        """Check and return the stored ids of each instruction, for a trainer that reads those."""
        trainer, key, remedy = self.trainer, self.trainer.token_key, self.export_remedy
        if not key or key not in record:
            return []
        stored = [record[key]] if trainer.single else record[key]
        try:
            lists = msgspec.convert(stored, list[list[int]])
        except msgspec.ValidationError:
            lists = []
        if len(lists) < (1 if trainer.single else count):
            self.add("crash", f"`{key}` needs ids for each instruction", at, remedy)
        elif trainer.padded and any(len(ids) != trainer.tokens for ids in lists):
            self.add("crash", f"`{key}` must be padded to {trainer.tokens}", at, remedy)
        elif not trainer.padded and any(ids[-1:] == [0] for ids in lists):
            self.add("warning", "it reads padding as text", at, remedy)
        return lists

    def check_length(self, text: str | None, ids: list[int] | None, at: str) -> None:
        limit = self.trainer.tokens
        tokens = len(ids) - ids.count(0) if ids else 0
        # Ids that fill the limit may have been cut to it.
        if text is not None and tokens in (0, limit) and self.can_count_tokens:
            tokens = self.trainer.count_tokens(text, self.vocab)
        if tokens > limit:
            problem = f"it keeps only {limit} tokens"
            self.add("truncate", problem, f"{at} has {tokens}", self.limit_remedy, "instructions")

    @cached_property
    def can_count_tokens(self) -> bool:
        """A default vocabulary that cannot be fetched should not stop the other checks."""
        if not self.vocab:
            try:
                self.trainer.count_tokens("", None)
            except PathgenError as error:
                self.add_for_file("warning", "tokens were not counted", str(error))
                return False
        return True

    # Paths

    def _check_paths(self, episodes: list[Episode]) -> None:
        by_scan: dict[str, list[tuple[Episode, list[int]]]] = {}
        for episode in episodes:
            if path := self._taught_path(episode):
                by_scan.setdefault(episode.scan, []).append((episode, path))
        trainer = self.trainer
        problem = f"it stops at {trainer.steps} steps"
        for name, taught in by_scan.items():
            headings = [episode.heading for episode, _ in taught]
            walks = Walks.of(self.source.data.scan(name), [path for _, path in taught], headings)
            for (episode, _), steps in zip(taught, trainer.count_steps(walks), strict=True):
                if steps > trainer.steps:
                    example = f"path_id {episode.path_id} takes {steps}"
                    self.add("steps", problem, example, self.limit_remedy)

    def _taught_path(self, episode: Episode) -> list[int] | None:
        """Check the path, and return the one that the trainer's teacher would walk, if any."""
        at = f"path_id {episode.path_id}"
        if not self.source.data.has(episode.scan):
            problem = "the graph is not here, so the path was not checked"
            self.add("warning", problem, f"scan {episode.scan}", "Give `data=` or `scans=`.")
            return None
        scan = self.source.data.scan(episode.scan)
        if not self.source.data.is_matterport(episode.scan):
            problem = "it drops or fails on houses whose graphs and image features it lacks"
            self.add("warning", problem, f"scan {episode.scan}", "Add both for these houses.")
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
        if jumps and self.trainer.teacher:
            problem = "the path jumps between unlinked viewpoints, or repeats a viewpoint"
            self.add("crash", problem, at, "Export it with `fill_paths=True`.")
        elif self.trainer.stops_at_goal and path[-1] in path[:-1]:
            problem = "it stops on first reaching the goal"
            self.add("warning", problem, at, "Leave out paths that loop.")
        return None if jumps else path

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
