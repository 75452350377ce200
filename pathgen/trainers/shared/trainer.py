"""A target that one trainer loads, and so has limits. docs/trainers.md gives their sources."""

from typing import Literal

from pathgen.datasets.tokens import word_pieces
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_gzip, is_json_lines, is_stream
from pathgen.routes.walks import Walks
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import Job, Target

R2R_KEYS = ("path_id", "scan", "path", "heading", "instructions")


class Trainer(Target):
    """A subclass sets the limits and the recipe. The ending of `file` says what it can load.

    For examples of overriding, see duet_pretrain.py (records), vln_ce.py (the file's layout),
    r2r.py (counting tokens and steps) and duet.py (checks, and evaluating a suite).

    Attributes:
        tokens: The most tokens that it keeps of a text, with the markers round it.
        steps: The most steps that it takes, with the stop.
        step_unit: What messages call those steps.
        keys: What each record must have.
        teacher: Whether it is taught the "path" or the "shortest" way. A ranker has no teacher.
        needs_integer_ids: It crashes on a path_id that is a string.
        checker: What `check` runs. A subclass of Checker adds the trainer's own checks.
    """

    tokens: int
    steps: int
    step_unit = "steps"
    keys: tuple[str, ...] = R2R_KEYS
    teacher: Literal["path", "shortest"] | None = "path"
    needs_integer_ids = False
    checker: type[Checker] = Checker

    def count_tokens(self, text: str, vocab: StrPath | None) -> int:
        return len(word_pieces(vocab)(text))

    def count_steps(self, walks: Walks) -> list[int]:
        return (walks.steps + 1).tolist()

    def loads_ending(self, path: StrPath) -> bool:
        same_packing = is_gzip(path) == is_gzip(self.file)
        return same_packing and is_json_lines(path) == is_json_lines(self.file)

    def check_options(self, job: Job) -> None:
        if not is_stream(job.out) and not self.loads_ending(job.out):
            ending = self.file.partition(".")[2]
            raise PathgenError(f"{self.name} cannot load {job.out}. End `out=` in .{ending}.")
