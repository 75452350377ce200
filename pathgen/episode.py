"""The record that every part passes around."""

from typing import Any

import msgspec

# Keys of other tools that restate the instructions, and so go stale when the words change.
DERIVED_FROM_WORDS = frozenset(
    {
        "instr_enc",
        "instr_encoding",
        "instr_encodings",
        "instruction_tokens",
        "instructions_l",
        "new_instructions",
        "chunk_view",
        "timed_instruction",
        "edit_distance",
    }
)


class Episode(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One path with its instructions, as R2R has it. `heading` is radians, `distance` metres.

    `extra` holds a record's other keys, which are written back beside these.
    """

    path_id: int | str
    scan: str
    path: list[str]
    heading: float
    distance: float | None = None
    instructions: list[str]
    extra: dict[str, Any] = {}

    def to_record(self) -> dict[str, Any]:
        """The JSON object that stands for this episode in a file."""
        record = msgspec.structs.asdict(self)
        if self.distance is None:
            del record["distance"]
        extra = record.pop("extra")
        return record | extra

    def instr_ids(self) -> list[str]:
        """The id by which trainers know each instruction."""
        return [f"{self.path_id}_{index}" for index in range(len(self.instructions))]

    def reworded(self, instructions: list[str]) -> "Episode":
        """A copy with other words, and without the token ids or alignments of the old ones."""
        extra = {key: value for key, value in self.extra.items() if key not in DERIVED_FROM_WORDS}
        return msgspec.structs.replace(self, instructions=instructions, extra=extra)
