"""Merging datasets into the file that one trainer loads."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import msgspec

from pathgen.datasets.clips import has_camera
from pathgen.datasets.dataset import CHUNK, Dataset, with_split
from pathgen.datasets.episode import (
    DERIVED_FROM_WORDS,
    FIRST_ID,
    TOKEN_IDS,
    Episode,
    as_id,
)
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.ids import Renumbering, SeenIds
from pathgen.datasets.provenance import Checksum, Merge, encode_meta, meta_path
from pathgen.datasets.read import Sources, read_all
from pathgen.datasets.records import encode
from pathgen.datasets.write import Progress, write_in_shape, write_with_meta
from pathgen.errors import PathgenError, warn
from pathgen.files import (
    StrPath,
    check_writable,
    is_stream,
    together,
    write_errors,
    writing,
    writing_folder,
)
from pathgen.parallel import batched
from pathgen.registry import SAME
from pathgen.text.words import MASK
from pathgen.trainers.shared.recipes import Recipe, evaluation_recipe, recipe
from pathgen.trainers.shared.screening import Screening, is_as_published
from pathgen.trainers.shared.target import Job, SideFile, Target, target_named
from pathgen.world.geometry import ActionSize

SPOOL_BYTES = 1 << 24
FILMED_CHUNK = 32  # One episode may give a record for each step, and each may list many frames.


class Export(msgspec.Struct):
    """`goes` says where the trainer looks for the `files`, and `flag` what to run it with.

    `then` has the steps in full. A file that must not be trained on has those of evaluation.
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
    actions: ActionSize | None = None
    frames: int | None = None
    cut: dict[str, dict[str, float]] = {}


def export(
    sources: Sources,
    to: str,
    out: StrPath,
    *,
    vocab: StrPath | None = None,
    renumber: bool = False,
    scene: str | None = None,
    allow_held_out: bool = False,
    turn: float | None = None,
    stride: float | None = None,
    camera: StrPath | None = None,
    progress: Progress | None = None,
) -> Export:
    """Merge episodes into the file that a trainer loads, with OUT.meta.json beside it.

    "streamvln", "navila" and, with a camera, "chat" write a folder, with the .meta.json inside. It
    appears whole or not at all, and never replaces one that holds anything.

    Held-out paths, and false text from a swap or from `negatives`, are refused beside training
    data. By themselves they make a file for evaluation, whatever its name, though a target that
    only trains takes neither. Masked text is not false.

    Args:
        sources: A Dataset, a split's name, a file's path, a list of episodes or one episode; or a
            list of those, which are written one after another.
        to: The format, such as "r2r", "duet", "hamt" or "vln-ce". `pathgen export --help` lists
            them. "same" is the shape of one source's file. After `ablate`, only the words and
            their token ids then differ from that file's.
        out: The file, or "-" for standard output. Its ending picks JSON, JSON Lines (.jsonl) or
            either gzipped (.gz). One that the trainer cannot load is refused. Or a new folder.
        vocab: BERT's vocab.txt or, for VLN-CE, one of its releases. The default is
            bert-base-uncased's.
        renumber: Give every episode a new path_id. Without it, ids that clash are refused.
        scene: For VLN-CE, the path of each scan's mesh, with {scan} for its name, {hash} for
            the part after its hyphen and {split} for HM3D's. The default is Matterport's or HM3D's.
        allow_held_out: Let held-out houses and paths into a training file. These are the houses of
            val_unseen and test, and the paths of val_seen.
        turn: For chat, streamvln and navila, the degrees of one turning action. The default is 15,
            or what the first source was read or sampled with.
        stride: The metres of one moving action. The default is 0.25, or likewise.
        camera: The frames of a recording, as for `read`. The default is the source's camera.
        progress: Called with the number of episodes in each chunk that is written.

    Returns:
        A report with `to`, the numbers of `episodes`, `instructions` and `records`, the `files`
        written, where the trainer looks for them (`goes`), what to run it with (`flag`), the steps
        that do so (`then`), and `notes`, which counts such things as instructions that were cut
        or left out. Where there are actions, `actions` has their `turn` and `stride`. `frames`
        counts a folder's pictures, and `cut` the `stretches` and `metres` of a recording that could
        not be filmed, by reason.

    Examples:
        >>> report = pathgen.export(["demo", pathgen.sample("demo", 10)], "envdrop", "aug.json")
        >>> report.episodes, report.goes
        (330, 'tasks/R2R/data/pathgen_aug.json in R2R-EnvDrop')
    """
    datasets = read_all(sources, turn=turn, stride=stride, camera=camera)
    if not datasets:
        raise PathgenError("There is nothing to export. Give a SOURCE.")
    if to == SAME:
        if len(datasets) > 1 or renumber or scene:
            raise PathgenError(
                "`to=same` writes one file's records, so it cannot merge, renumber or move "
                "them. Give one SOURCE and no such flag, or another `to=`."
            )
        check_writable(out)
        written = write_in_shape(datasets[0], out, vocab, progress)
        sizes = written["episodes"], written["instructions"], written["records"]
        goes = "beside the file that it was made from"
        return Export(SAME, *sizes, files=[str(out)], goes=goes, flag="", notes={})

    target = target_named(to, datasets)
    if scene and not target.names_meshes:
        raise PathgenError(f"`to={to}` names no meshes. Drop `scene=`.")
    side_file = _side_file(target, out)
    files = [str(out), str(side_file.path(out))] if side_file else [str(out)]
    actions = datasets[0].provenance.actions
    target.check_actions(actions)
    _check_cameras(target, datasets)
    job = Job(target, out, vocab, scene, Screening(datasets), actions)
    exporter = _Exporter(datasets, job, renumber, allow_held_out)
    with together():
        if target.records_file:
            exporter.write_folder(target.records_file, progress)
        else:
            for file in files:
                check_writable(file)
            if not (target.any_ending or is_stream(out) or target.loads_ending(out)):
                ending = target.file.partition(".")[2]
                raise PathgenError(f"{to} cannot load {out}. End `out=` in .{ending}.")
            exporter.write(side_file, progress)

    counts, notes = exporter.counts, dict(+job.notes)
    if not counts["instructions"] and to != "facts":
        warn("The export holds paths with no words. `pathgen describe` adds some.")
    for note, count in notes.items():
        warn(f"{count:,} {note}." if count > 1 else f"Once in this export, {note}.")
    goes, flag, then = _recipe(job, counts)
    sizes = counts["episodes"], counts["instructions"], counts["records"]
    report = Export(to, *sizes, files, goes, flag, notes, then, cut=_cut(datasets))
    report.actions = actions if target.has_actions else None
    report.frames = job.pictures.count if target.records_file else None
    return report


def _check_cameras(target: Target, sources: list[Dataset]) -> None:
    """A loader that wants frames wants them for every record."""
    if target.frames == "never":
        return
    without = [source for source in sources if not has_camera(source, target.finds_frames)]
    if without and target.frames == "needed" and len(without) == len(sources):
        raise PathgenError(
            f"`to={target.name}` needs frames, and {without[0].name} has none. Give a recording "
            "with `camera=`, or a folder that StreamVLN's script has rendered from `to=vln-ce`."
        )
    if without and len(without) < len(sources):
        raise PathgenError(
            f"{without[0].name} has no frames, and another source has. Export them apart."
        )


def _cut(sources: list[Dataset]) -> dict[str, dict[str, float]]:
    totals: dict[str, dict[str, float]] = {}
    for source in sources:
        for reason, sizes in source.meta.get("cut", {}).items():
            total = totals.setdefault(reason, {})
            total |= {unit: round(total.get(unit, 0) + size, 2) for unit, size in sizes.items()}
    return totals


def _side_file(target: Target, out: StrPath) -> SideFile | None:
    if not (target.side_file and is_stream(out)):
        return target.side_file
    message = f"`to={target.name}` writes two files"
    if not target.side_file.optional:
        raise PathgenError(f"{message}. Give `out=` a file name.")
    warn(f"{message}, and a stream takes only the first. For all, give `out=` a file name.")
    return None


def _recipe(job: Job, counts: dict[str, int]) -> Recipe:
    """Return what to do with the file. For held-out or false data, that is never to train."""
    file = Path("FILE" if is_stream(job.out) else job.out)
    if job.evaluation_only and job.target.recipe_trains:
        goes, flag, then = evaluation_recipe(job.target, file)
    else:
        goes, flag, then = recipe(job.target, file.name, counts, str(file.absolute()))
    if job.evaluation_only:
        then.insert(0, f"evaluate on it, and never train on it: {job.evaluation_only}")
    return Recipe(goes, flag, then + job.target.advice(job))


class _Exporter:
    """The one pass over the sources, which checks each episode, fits it and counts it."""

    def __init__(
        self, sources: list[Dataset], job: Job, renumber: bool, allow_held_out: bool
    ) -> None:
        self._sources, self._job, self._target = sources, job, job.target
        self._renumber, self._allow_held_out = renumber, allow_held_out
        self._seen = SeenIds()
        self._inputs = Checksum(sources[0].data)
        self._merge = Merge(source.provenance for source in sources)
        self._all_for_val_seen = all(source.provenance.for_val_seen for source in sources)
        self._taken: list[dict[str, Any]] = []
        self.counts = {"episodes": 0, "instructions": 0, "records": 0}

    def write(self, side_file: SideFile | None, progress: Progress | None) -> None:
        job = self._job

        def chunks(spool: IO[bytes]) -> Iterator[bytes]:
            for source, episodes, encoded in self._encoded(progress):
                if side_file:
                    spool.write(encode(side_file.records(job, source, episodes)))
                yield encoded

        # The side file's records wait on disk, so that the sources are read or sampled only once.
        folder = str(Path(job.out).parent) if side_file else None
        with write_errors(job.out), SpooledTemporaryFile(SPOOL_BYTES, dir=folder) as spool:
            write_with_meta(job.out, chunks(spool), self._meta, partial(self._target.layout, job))
            if side_file:
                spool.seek(0)
                with writing(side_file.path(job.out)) as stream:
                    side_file.layout(job, stream, spool)

    def write_folder(self, records_file: str, progress: Progress | None) -> None:
        job = self._job
        with writing_folder(job.out) as folder:
            job.pictures.folder = folder
            with open(folder / records_file, "wb") as stream:
                self._target.layout(job, stream, (chunk for *_, chunk in self._encoded(progress)))
            job.pictures.flush()
            meta_path(folder / records_file).write_bytes(encode_meta(self._meta()))
            for name, content in self._target.other_files(job).items():
                (folder / name).write_bytes(content)

    def _encoded(self, progress: Progress | None) -> Iterator[tuple[Dataset, list[Episode], bytes]]:
        """Yield each chunk of episodes with its records, and count them."""
        job, counts = self._job, self.counts
        for source, episodes in self._fitted():
            records = list(self._target.records(job, source, episodes))
            counts["episodes"] += len(episodes)
            counts["instructions"] += sum(len(episode.instructions) for episode in episodes)
            counts["records"] += len(records)
            yield source, episodes, encode(records)
            if progress:
                progress(len(episodes))
        if not counts["episodes"]:
            raise PathgenError("The sources hold no episode, so there is nothing to export.")
        if counts["instructions"] and not counts["records"]:
            notes = "; ".join(f"{note} ({count:,})" for note, count in (+job.notes).items())
            raise PathgenError(
                f"Nothing is left to export: {notes}. `pathgen describe` words routes anew."
            )

    def _fitted(self) -> Iterator[tuple[Dataset, list[Episode]]]:
        """Yield each source's episodes in chunks, as the target takes them."""
        for source in self._sources:
            before, provenance = self.counts["episodes"], source.provenance
            renumbered = Renumbering(source, FIRST_ID + before)
            # Iterating gives each episode its origin, which it keeps under a new id.
            for chunk in batched(
                source, CHUNK if self._target.frames != "needed" else FILMED_CHUNK
            ):
                self._check_paths(source, chunk)
                for episode in chunk:
                    self._job.screening.add(source, episode)
                    self._job.scans.add(episode.scan)
                if is_stream(self._job.out):  # What it has taken cannot be taken back.
                    self._screen()
                chunk = [self._fit(source, episode) for episode in chunk]
                chunk = [
                    renumbered(episode) if self._renumber else self._check_id(source, episode)
                    for episode in chunk
                ]
                for episode in chunk:
                    self._merge.add(episode.path_id, provenance.of_episode(episode))
                yield source, chunk
            taken = self.counts["episodes"] - before
            self._taken.append({"source": source.name, "episodes": taken})
        self._screen()

    def _screen(self) -> None:
        """Decide whether the file is for training, and refuse what such a file must not hold."""
        target, screening = self._target, self._job.screening
        reason = screening.evaluation_only()
        if self._allow_held_out and not screening.false_text:
            reason = None
        if not reason:
            screening.refuse_for_training(self._allow_held_out)
        elif target.trains_only:
            instead = f"To evaluate on this data, use `to={target.evaluate_with}`."
            opening = f"`to={target.name}` is only for training"
            if screening.false_text:
                raise PathgenError(f"{screening.false_text}, and {opening}. {instead}")
            screening.refuse_held_out(f"{opening}. In this data", instead)
        self._job.evaluation_only = reason

    def _check_paths(self, source: Dataset, chunk: list[Episode]) -> None:
        if not self._target.takes_positions:
            source.require_paths(chunk)
        if not self._target.needs_path:
            walked = [episode for episode in chunk if len(episode.path) > 1]
            chunk = [episode for episode in walked if source.data.has(episode.scan)]
            note = "paths were not checked, since their graphs are not here (`data=`, `scans=`)"
            self._job.notes[note] += len(walked) - len(chunk)
        for group in by_scan(source, chunk, trajectories=True):
            self._inputs.add(group.routes.layout, group.routes, data=source.data)

    def _fit(self, source: Dataset, episode: Episode) -> Episode:
        target, whole = self._target, episode
        if source.data_of(episode).has(episode.scan):
            episode = episode.without_turns_in_place()
            note = "paths repeated a viewpoint, which now stands once"
            self._job.notes[note] += episode is not whole
        if not episode.instructions and (keys := episode.extra.keys() & TOKEN_IDS):
            raise source.error(
                episode,
                f"it has token ids (`{min(keys)}`) but no words, as in a file that was encoded for "
                "one trainer. Give the file that it was encoded from, or word its paths anew with "
                "`pathgen describe`.",
            )
        if target.needs_text and not episode.instructions:
            raise source.error(episode, "it has no instructions. `pathgen describe` adds some.")
        if target.mask_token != MASK and any(MASK in text for text in episode.instructions):
            texts = [text.replace(MASK, target.mask_token) for text in episode.instructions]
            episode = episode.edited(texts)
        if target.token_key and episode.extra:
            episode = episode.without(DERIVED_FROM_WORDS)
        if (mark := self._job.false_mark(source, episode)) and not episode.has_false_text:
            episode = episode.changed(extra=episode.extra | mark)
        return episode if self._all_for_val_seen else with_split(episode)

    def _check_id(self, source: Dataset, episode: Episode) -> Episode:
        """Return the episode with its id as the target writes it. Refuse one that clashes."""
        target = self._target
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

    def _meta(self) -> dict[str, Any]:
        job = self._job
        merged = self._merge.result([source.provenance for source in self._sources])
        known = self._inputs.onto(merged).to_meta()
        if len(self._sources) == 1:
            # One source's options, summary and checksum still describe the file.
            known |= {key: value for key, value in self._sources[0].meta.items() if key != "parts"}
        done = {
            "to": self._target.name,
            "vocab": job.vocab and str(job.vocab),
            "renumber": self._renumber,
            "sources": self._taken,
            "records": self.counts["records"],
            "notes": dict(+job.notes),
        }
        if self._target.has_actions:
            done |= asdict(job.actions)
        if held := {held.split: held.episodes for held in job.screening.held()}:
            done |= {"held_out": held, "allow_held_out": self._allow_held_out}
        if any(map(is_as_published, self._sources)):
            done["as_published"] = True
        if self._target.records_file:
            # Its routes are now its actions, and its frames are inside it.
            known = {key: value for key, value in known.items() if key not in ("camera", "walks")}
            known |= asdict(job.actions)
            done["frames"] = job.pictures.count
        return {"command": "export", **known, "export": done}
