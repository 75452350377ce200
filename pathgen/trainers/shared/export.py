"""Merging datasets into the file that one trainer loads."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import DERIVED_FROM_WORDS, FIRST_ID, TOKEN_IDS, Episode, as_id
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.ids import Renumbering, SeenIds
from pathgen.datasets.provenance import Checksum, Merge
from pathgen.datasets.read import Sources, read_all
from pathgen.datasets.records import encode
from pathgen.datasets.rewrite import write_in_own_shape
from pathgen.datasets.write import Progress, write_with_meta
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, check_writable, is_stream, together, writing
from pathgen.parallel import batched
from pathgen.registry import SAME
from pathgen.text.words import MASK
from pathgen.trainers.shared.screening import Screening, is_as_published
from pathgen.trainers.shared.target import Job, SideFile, Target, Writer, target_named

EVALUATE_ONLY = (
    "evaluate on it, and never train on it: {}. `pathgen ablate --suite` prints the steps for "
    "evaluating"
)


class Export(msgspec.Struct):
    """`goes` says where the trainer looks for the `files`, and `flag` what to run it with.

    `then` has the steps in full.
    """

    to: str
    episodes: int
    instructions: int
    records: int
    files: list[str]
    goes: str
    flag: str
    notes: dict[str, int]
    then: list[str] = []


def export(
    sources: Sources,
    to: str,
    out: StrPath,
    *,
    vocab: StrPath | None = None,
    renumber: bool = False,
    scene: str | None = None,
    allow_held_out: bool = False,
    progress: Progress | None = None,
) -> Export:
    """Merge episodes into the file that a trainer loads, with OUT.meta.json beside it.

    Held-out paths, and text from `ablate` or `negatives`, are refused in a training file. With
    nothing else beside them they make a file for evaluation.

    Args:
        sources: A Dataset, a split's name, a file's path, a list of episodes or one episode; or a
            list of those, which are written one after another.
        to: The format, such as "r2r", "duet", "hamt" or "vln-ce". `pathgen export --help` lists
            them. "same" is the shape of one source's own file. After `ablate`, only the words and
            their token ids then differ from that file's.
        out: The file, or "-" for standard output. Its ending picks JSON, JSON Lines (.jsonl) or
            either gzipped (.gz). One that the trainer cannot load is refused.
        vocab: BERT's vocab.txt, whose default is bert-base-uncased's. For VLN-CE, one of its
            releases.
        renumber: Give every episode a new path_id. Without it, ids that clash are refused.
        scene: For VLN-CE, the path of each scan's mesh, with {scan} for its name, {hash} for
            the part after its hyphen and {split} for HM3D's. The default is Matterport's or HM3D's.
        allow_held_out: Let val_seen's paths, and the houses of val_unseen and test, into a training
            file.
        progress: Called with the number of episodes in each chunk that is written.

    Returns:
        A report with `to`, the numbers of `episodes`, `instructions` and `records`, the `files`
        written, where the trainer looks for them (`goes`), what to run it with (`flag`), the steps
        that do so (`then`), and `notes`, which counts such things as instructions that were cut.

    Examples:
        >>> report = pathgen.export(["demo", pathgen.sample("demo", 10)], "envdrop", "aug.json")
        >>> report.episodes, report.goes
        (330, 'tasks/R2R/data/aug.json in R2R-EnvDrop')
    """
    datasets = read_all(sources)
    if not datasets:
        raise PathgenError("There is nothing to export. Give a SOURCE.")
    if to == SAME:
        if len(datasets) > 1 or renumber or scene:
            raise PathgenError(
                "`to=same` writes one file's own records, so it cannot merge, renumber or move "
                "them. Give one SOURCE and no such flag, or another `to=`."
            )
        return _export_in_own_shape(datasets[0], out, vocab, progress)
    target, job = target_named(to), Job(out, vocab, scene=scene, allow_held_out=allow_held_out)
    if scene and not target.names_meshes:
        raise PathgenError(f"`to={to}` names no meshes. Drop `scene=`.")
    side_files = _side_files(target, out)
    files = [str(out), *(str(side_file.path(out)) for side_file in side_files)]
    with together():
        for file in files:
            check_writable(file)
        target.check_options(job)
        main = _Pass(datasets, target, job, renumber)
        for side_file in side_files:
            chunks = _Pass(datasets, target, job, renumber).chunks(side_file.records, progress)
            with writing(side_file.path(out)) as stream:
                side_file.write(job, stream, chunks)
            progress = None  # Each episode is counted once.
        chunks = main.chunks(target.records, progress)
        write_with_meta(out, chunks, main.meta, partial(target.write, job))
    for note, count in main.notes.items():
        warn(f"{count:,} {note}." if count > 1 else f"Once in this export, {note}.")

    counts = {"episodes": main.episodes, "instructions": main.instructions, "records": main.records}
    goes, flag, then = target.recipe_for("FILE" if is_stream(out) else Path(out).name, counts)
    then += target.further_steps(job)
    if main.evaluation_only:
        target.warn_of_evaluation(job)
        then = [EVALUATE_ONLY.format(main.evaluation_only)]
    return Export(to=to, **counts, files=files, goes=goes, flag=flag, notes=main.notes, then=then)


def _export_in_own_shape(
    dataset: Dataset, out: StrPath, vocab: StrPath | None, progress: Progress | None
) -> Export:
    check_writable(out)
    counts = write_in_own_shape(dataset, out, vocab, progress)
    sizes = counts["episodes"], counts["instructions"], counts["records"]
    goes = "the place of the file that it was made from"
    return Export(SAME, *sizes, files=[str(out)], goes=goes, flag="", notes={})


def _side_files(target: Target, out: StrPath) -> tuple[SideFile, ...]:
    if not (target.side_files and is_stream(out)):
        return target.side_files
    number = "two" if len(target.side_files) == 1 else "several"
    message = f"`to={target.name}` writes {number} files"
    if not all(side_file.optional for side_file in target.side_files):
        raise PathgenError(f"{message}. Give `out=` a file name.")
    warn(f"{message}, and a stream takes only the first. For all, give `out=` a file name.")
    return ()


class _Pass:
    """One pass over the sources, which checks each episode and counts it."""

    def __init__(self, sources: list[Dataset], target: Target, job: Job, renumber: bool) -> None:
        self._sources, self._target, self._job, self._renumber = sources, target, job, renumber
        self._seen = SeenIds()
        self._inputs = Checksum(sources[0].data)
        self._merge = Merge(source.provenance for source in sources)
        self._taken: list[dict[str, Any]] = []
        self._unchecked = self._turning = 0
        self._screening = Screening(sources, job.held_out)
        self.evaluation_only: str | None = None
        self.episodes = self.instructions = self.records = 0

    @property
    def notes(self) -> dict[str, int]:
        return dict(+self._job.notes)

    def chunks(self, writer: Writer, progress: Progress | None) -> Iterator[bytes]:
        for source in self._sources:
            before = self.episodes
            renumbered = Renumbering(source, FIRST_ID + before)
            provenance = source.provenance
            # Iterating gives each episode its origin, which it keeps under a new id.
            for chunk in batched(source, CHUNK):
                self._check_paths(source, chunk)
                for episode in chunk:
                    self._screening.add(source, episode)
                    self._job.scans.add(episode.scan)
                if is_stream(self._job.out):  # What it has taken cannot be taken back.
                    self._screen()
                chunk = [self._fit(source, episode, renumbered) for episode in chunk]
                for episode in chunk:
                    self._merge.add(episode.path_id, provenance.of_episode(episode))
                records = list(writer(self._job, source, chunk))
                self.episodes += len(chunk)
                self.instructions += sum(len(episode.instructions) for episode in chunk)
                self.records += len(records)
                yield encode(records)
                if progress:
                    progress(len(chunk))
            self._taken.append({"source": source.name, "episodes": self.episodes - before})
        self._screen()
        if not self.episodes:
            raise PathgenError("The sources hold no episode, so there is nothing to export.")
        if not (self.instructions or self._target.name == "facts"):
            warn("The export holds paths with no words. `pathgen describe` adds some.")

    def _screen(self) -> None:
        job, screening = self._job, self._screening
        self.evaluation_only = screening.evaluation_only(str(job.out), self._target.file)
        if not self.evaluation_only:
            screening.refuse_for_training(job.allow_held_out)

    def _check_paths(self, source: Dataset, chunk: list[Episode]) -> None:
        if not self._target.takes_positions:
            for episode in (episode for episode in chunk if episode.positions is not None):
                raise source.needs_graph(episode)
        if not self._target.needs_path:
            walked = [episode for episode in chunk if len(episode.path) > 1]
            chunk = [episode for episode in walked if source.data.has(episode.scan)]
            self._unchecked += len(walked) - len(chunk)
            note = "paths were not checked, since their graphs are not here (`data=`, `scans=`)"
            self._job.notes[note] = self._unchecked  # Not added, since each pass sees them all.
        for group in by_scan(source, chunk, trajectories=True):
            self._inputs.add(group.walks.scan, group.walks, data=source.data)

    def _fit(self, source: Dataset, episode: Episode, renumbered: Renumbering) -> Episode:
        target, whole = self._target, episode
        if source.data_of(episode).has(episode.scan):
            episode = episode.without_turns_in_place()
            self._turning += episode is not whole
            self._job.notes["paths repeated a viewpoint, which now stands once"] = self._turning
        if not episode.instructions and (keys := episode.extra.keys() & TOKEN_IDS):
            raise source.error(
                episode,
                f"it has token ids (`{min(keys)}`) but no words, as in a file that was encoded for "
                "one trainer. Give the file that it was encoded from, or word its paths anew with "
                "`pathgen describe`.",
            )
        if any(MASK in text for text in episode.instructions):
            texts = list(map(target.with_whole_masks, episode.instructions))
            episode = episode if texts == episode.instructions else episode.edited(texts)
        if target.needs_text and not episode.instructions:
            raise source.error(episode, "it has no instructions. `pathgen describe` adds some.")
        if target.encodes_text and episode.extra:
            episode = episode.without(DERIVED_FROM_WORDS)
        if self._renumber:
            return renumbered(episode)
        if target.writes_integer_ids and isinstance(episode.path_id, str):
            if isinstance(number := as_id(episode.path_id), str):
                problem = f"{target.name} needs whole-number ids. Give `renumber=True`."
                raise source.error(episode, problem)
            episode = episode.changed(path_id=number)
        named = episode.naming_key() in target.naming_keys
        for name in episode.instr_ids() if named else [episode.path_id]:
            if not self._seen.add(name):
                raise source.error(
                    episode,
                    f"an earlier episode has the id {name} too, and trainers would mix them up. "
                    "Give `renumber=True`.",
                )
        return episode

    def meta(self) -> dict[str, Any]:
        merged = self._merge.result([source.provenance for source in self._sources])
        known = self._inputs.onto(merged).to_meta()
        if len(self._sources) == 1:
            # One source's options, summary and checksum still describe the file.
            known |= {key: value for key, value in self._sources[0].meta.items() if key != "parts"}
        vocab = self._job.vocab and str(self._job.vocab)
        options = {"to": self._target.name, "vocab": vocab, "renumber": self._renumber}
        done = {**options, "sources": self._taken, "records": self.records, "notes": self.notes}
        if held := {held.split: held.episodes for held in self._screening.held()}:
            done |= {"held_out": held, "allow_held_out": self._job.allow_held_out}
        if any(map(is_as_published, self._sources)):
            done["as_published"] = True
        return {"command": "export", **known, "export": done}
