"""The record that every part passes around."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

import msgspec

from pathgen.limits import MAX_EPISODE_POSES, MAX_PATH_VIEWPOINTS, MAX_TEXT_CHARACTERS
from pathgen.world.geometry import degrees_problem

if TYPE_CHECKING:
    from pathgen.datasets.provenance import Provenance
    from pathgen.datasets.shapes.shape import Raw
    from pathgen.routes.trajectory import Trajectory
    from pathgen.routes.walks import Walks
    from pathgen.world.data import Data

FIRST_ID = 1_000_000
PER_INSTRUCTION = "per_instruction"
# The path of an episode that is read for its words alone, and has none.
NO_PATH = [""]
TOKEN_IDS = ("instr_enc", "instr_encoding", "instr_encodings", "instruction_tokens")
RESTATED_WORDS = ("instructions_l", "new_instructions", "timed_instruction")
SPANS = "spans"
FALSE_TEXT = "false_text"  # The key that marks text that is wrong on purpose. Its value says how.
FIRST_POSE = "first_pose"  # Where in its log the positions of an episode begin.
ACTIONS = "actions"  # Those that give its positions, one for each.
FACES_ASIDE = "faces_aside"  # Its headings are its way of travel, and its sensor looks elsewhere.
NEGATIVE_KINDS = "shuffled", "counterfactual", "swapped", "mismatched"
Z_IS_UP = "z_is_up"  # The frame of its positions was given, so their steepness is no fault.
OF_TRAJECTORY = "times", "scale", "flying", "headings"
# Keys that go stale when the words change.
DERIVED_FROM_WORDS = frozenset(
    {*TOKEN_IDS, *RESTATED_WORDS, "chunk_view", "chunk_view_estimated", "edit_distance", SPANS}
)
_OF_THE_OLD_WORDS = DERIVED_FROM_WORDS | {PER_INSTRUCTION, "instr_ids", "language"}


@dataclass(frozen=True)
class Origin:
    """What an episode keeps of the Dataset that it came from."""

    provenance: Provenance
    data: Data | None = None

    def __deepcopy__(self, _: object) -> Origin:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (self.provenance,)  # A pickle should not hold every graph that was loaded.


class Episode(msgspec.Struct, kw_only=True, omit_defaults=True, dict=True):
    """One path with its instructions, as R2R has it.

    An episode that came from a Dataset remembers its style and labels, and so do its copies. That
    is no part of its record, and two episodes are equal without it.

    Args:
        path_id: Its name. Trainers know its instructions as PATH_ID_0, PATH_ID_1 and so on.
        scan: The house.
        path: The viewpoints, from start to goal.
        positions: In place of `path`, the x, y and z of each pose of a trajectory, in metres with z
            up. It then needs no `scan`.
        heading: The direction faced at the start, in radians: 0 is along +y, and it grows to the
            right.
        distance: The path's length in metres, if it is known.
        instructions: Its texts.
        extra: A record's other keys, which are written back beside these.

    Examples:
        >>> episode = pathgen.Episode(
        ...     path_id=1, scan="demo-0", path=["v000", "v001"], heading=0.0, instructions=["Go."]
        ... )
        >>> episode.instr_ids()
        ['1_0']
    """

    path_id: int | str
    scan: str = ""
    path: list[str] = []
    positions: list[list[float]] | None = None
    heading: float
    distance: float | None = None
    instructions: list[str]
    extra: dict[str, Any] = {}

    if TYPE_CHECKING:
        origin: Origin | None = None
        raw: Raw | None = None
    else:
        # With no annotation they are no fields, so they are neither written nor compared.
        origin = None
        raw = None  # The records that it was read from. A pickle leaves them out.

    def __copy__(self) -> Episode:
        return self.changed()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (msgspec.structs.asdict(self), self.origin)

    def changed(self, **fields: Any) -> Episode:
        """A copy with other values of these fields."""
        copy = msgspec.structs.replace(self, **fields)
        if self.origin:
            copy.origin = self.origin
        if self.raw:
            copy.raw = self.raw
        return copy

    def to_record(self) -> dict[str, Any]:
        """The JSON object that stands for this episode in a file."""
        record = msgspec.structs.asdict(self)
        if self.distance is None:
            del record["distance"]
        if self.positions is None:
            del record["positions"]
        else:
            del record["path"]
            if not self.scan:
                del record["scan"]
        extra = record.pop("extra")
        return record | extra

    def trajectory(self) -> Trajectory:
        """Return its `positions` as a Trajectory, which `extra` may give times and a scale."""
        from pathgen.routes.trajectory import Trajectory

        known = {key: self.extra[key] for key in OF_TRAJECTORY if self.extra.get(key) is not None}
        return Trajectory.checked(self.positions or [], self.heading, **known)

    def without_turns_in_place(self) -> Episode:
        """Itself, or a copy whose path names no viewpoint twice in a row."""
        path = [viewpoint for viewpoint, _ in groupby(self.path)]
        return self if len(path) == len(self.path) else self.changed(path=path)

    def keys_by_text(self) -> list[dict[str, Any]]:
        """For each instruction, the extra keys that belong to it alone."""
        stored = self.extra.get(PER_INSTRUCTION) or [{} for _ in self.instructions]
        return stored[: len(self.instructions)]

    def languages(self) -> list[str | None]:
        """That of each instruction, where its record names one, as RxR's do."""
        named = (keys.get("language", self.extra.get("language")) for keys in self.keys_by_text())
        return [name if isinstance(name, str) else None for name in named]

    @property
    def has_false_text(self) -> bool:
        """Whether its record marks any of its instructions as wrong on purpose."""
        is_negative = "source_id" in self.extra and self.extra.get("kind") in NEGATIVE_KINDS
        if self.extra.get(FALSE_TEXT, is_negative):
            return True
        return any(keys.get(FALSE_TEXT) for keys in self.extra.get(PER_INSTRUCTION, ()))

    def unmarked(self) -> Episode:
        """A copy that no longer says that its text is false."""
        copy = self.without([FALSE_TEXT])
        if copy.has_false_text:  # A negative keeps its `kind` and `source_id`.
            copy.extra[FALSE_TEXT] = False
        return copy

    def naming_key(self) -> str | None:
        """The key that names its instructions, where `path_id` does not."""
        for key in "instr_id", "instruction_id":
            if any(key in keys for keys in self.extra.get(PER_INSTRUCTION, ())):
                return key
        return "id" if "id" in self.extra and "objId" in self.extra else None

    def instr_ids(self) -> list[str]:
        """The id by which trainers know each instruction."""
        stored = self.extra.get("instr_ids")
        if isinstance(stored, list) and len(stored) == len(self.instructions):
            return list(map(str, stored))
        key = self.naming_key() if self.extra else None
        stem = self.extra["id"] if key == "id" else self.path_id
        if key in (None, "id"):
            return [f"{stem}_{index}" for index in range(len(self.instructions))]
        return [
            str(keys.get("instr_id", f"{stem}_{keys.get('instruction_id', index)}"))
            for index, keys in enumerate(self.keys_by_text())
        ]

    def without(self, keys: Container[str]) -> Episode:
        """A copy with none of these extra keys, for the episode or for one instruction."""

        def kept(record: dict[str, Any]) -> dict[str, Any]:
            return {key: value for key, value in record.items() if key not in keys}

        extra = kept(self.extra)
        if any(by_text := list(map(kept, extra.pop(PER_INSTRUCTION, ())))):
            extra[PER_INSTRUCTION] = by_text
        return self.changed(extra=extra)

    def edited(self, instructions: list[str]) -> Episode:
        """A copy with each text changed, and without the token ids or alignments of the old."""
        copy = self.without(DERIVED_FROM_WORDS)
        copy.instructions = instructions
        return copy

    def reworded(self, instructions: list[str]) -> Episode:
        """A copy with other instructions, and nothing that spoke of the old ones."""
        bare = self.without(_OF_THE_OLD_WORDS)
        if bare.has_false_text:
            bare = bare.unmarked()
        return msgspec.structs.replace(bare, instructions=instructions)


def problem_with(episode: Episode) -> str | None:
    """Why no command takes it, and the remedy."""
    if len(episode.path) > MAX_PATH_VIEWPOINTS:
        return (
            f"its path has {len(episode.path):,} viewpoints, and the limit is "
            f"{MAX_PATH_VIEWPOINTS:,}. Split it."
        )
    if episode.positions is None:
        if not episode.path:
            return "it has neither a `path` nor `positions`. Give it one of them."
    elif len(episode.positions) > MAX_EPISODE_POSES:
        return (
            f"it has {len(episode.positions):,} poses, and the limit is {MAX_EPISODE_POSES:,} an "
            "episode. Cut it with a smaller `segment=`, or log fewer poses."
        )
    for text in episode.instructions:
        if len(text) > MAX_TEXT_CHARACTERS:
            return (
                f"an instruction has {len(text):,} characters, and the limit is "
                f"{MAX_TEXT_CHARACTERS:,}. Shorten it."
            )
    return degrees_problem(episode.heading)


def _restored(fields: dict[str, Any], origin: Origin | None) -> Episode:
    episode = Episode(**fields)
    episode.origin = origin
    return episode


def episode_along(trajectory: Trajectory, path_id: int | str, scan: str = "") -> Episode:
    """Return an episode with no instructions. Its record gives the same trajectory again."""
    extra: dict[str, Any] = {}
    if trajectory.times is not None:
        extra["times"] = trajectory.times.tolist()
    if trajectory.headings is not None:
        extra["headings"] = trajectory.headings.tolist()
    if trajectory.scale is not None:
        extra["scale"] = trajectory.scale
    if trajectory.looks_tilted:
        extra[Z_IS_UP] = True
    if trajectory.flying:
        extra["flying"] = True
    return Episode(
        path_id=path_id,
        scan=scan,
        positions=trajectory.positions.tolist(),
        heading=trajectory.heading,
        instructions=[],
        extra=extra,
    )


def episodes_of(walks: Walks, instructions: list[list[str]], first_id: int) -> list[Episode]:
    """An episode for each walk, with ids that count up."""
    columns = walks.viewpoint_paths(), walks.headings.tolist(), walks.lengths.round(2).tolist()
    return [
        Episode(
            path_id=path_id,
            scan=walks.scan.name,
            path=path,
            heading=heading,
            distance=distance,
            instructions=texts,
        )
        for path_id, (path, heading, distance, texts) in enumerate(
            zip(*columns, instructions, strict=True), start=first_id
        )
    ]


def as_id(name: int | str) -> int | str:
    """A number, if the name is one as Python would write it."""
    plain = isinstance(name, str) and name.isascii() and name.isdigit() and len(name) < 19
    return int(name) if plain and name == str(int(name)) else name
