"""The sequence-to-sequence baseline of Matterport3DSimulator. Its format is R2R's."""

from pathgen.datasets.tokens import r2r_words
from pathgen.routes.routes import split
from pathgen.routes.views import ROW_DEGREES, step_angles
from pathgen.routes.walks import Walks
from pathgen.trainers.shared.target import Target, Trainer
from pathgen.world.geometry import HEADING_STEP_DEGREES, TURN_DEGREES, Floats, turn_between

_HALF_VIEW_DEGREES = 40  # The simulator takes its 60° upward times 640 / 480 as the width.
_ANY_SPLIT = "in load_datasets of tasks/R2R/utils.py, remove the assert on a split's name"


def count_steps(walks: Walks) -> list[int]:
    facings = walks.step_facing[walks.first_step].tolist()
    return list(map(_teacher_steps, facings, split(step_angles(walks), walks.steps)))


def _teacher_steps(facing: float, edges: list[Floats]) -> int:
    """Its teacher turns and looks, 30° a step, until the next viewpoint is within 30°.

    While that is out of view, it levels the camera before it turns.
    """
    steps, row = len(edges) + 1, 0
    for bearing, elevation in edges:
        if row and abs(turn_between(facing, bearing)) > _HALF_VIEW_DEGREES:
            row = 0
            steps += 1
        while abs(turn := turn_between(facing, bearing)) > TURN_DEGREES:
            facing += HEADING_STEP_DEGREES if turn > 0 else -HEADING_STEP_DEGREES
            steps += 1
        while abs(rise := elevation - row * ROW_DEGREES) > TURN_DEGREES and row * rise <= 0:
            row += 1 if rise > 0 else -1
            steps += 1
    return steps


TRAINER = Trainer(
    name="r2r",
    tokens=80,
    steps=20,
    teacher="shortest",
    needs_integer_ids=True,
    if_under_three="crash",  # It scores the train split too.
    count_tokens=lambda text, vocab: len(r2r_words(text)) + 1,  # <EOS>
    count_steps=count_steps,
    words_remedy="Add them to its train_vocab.txt before training. `style=natural` has few.",
    takes_positions=True,  # For its format, in which other records are rewritten too.
    file="R2R_{}_r2r.json",
    sample_file_name="R2R_{}.json",
    split_file_name="R2R_{}.json",
    goes="tasks/R2R/data/R2R_{stem}.json in Matterport3DSimulator",
    flag="splits=['train', '{stem}']",
    then=(
        _ANY_SPLIT,
        "in train_val of tasks/R2R/train.py, give train_env {flag}. It needs three instructions "
        "for each path",
    ),
    evaluation=(
        *Target.evaluation,
        "for the R2R baseline itself, copy each into tasks/R2R/data/ as {files}, evaluate the "
        f"splits {{list}}, and {_ANY_SPLIT}. It splits [MASK] in three, so write masked text "
        "with --to envdrop",
    ),
    needs_text=False,
    naming_keys=("instr_id", "instruction_id", "id"),
    any_ending=True,  # This is also the format in which to merge files.
)
