"""The recipes in docs/trainers.md. `python -m tests.trainers.recipes` writes them anew."""

import re
from pathlib import Path

from pathgen.registry import TARGETS
from pathgen.trainers.shared.recipes import recipe

DOCS = Path(__file__).parents[2] / "docs" / "trainers.md"
BLOCK = re.compile(r"<!-- recipe: (\S+) -->\n```text\n(.*?)```", re.DOTALL)
# Those of `sample` with its defaults.
COUNTS = {"episodes": 6000, "instructions": 18000, "records": 18000}


def last_lines(name, counts=COUNTS):
    target = TARGETS[name]
    goes, _, steps = recipe(target, target.file.format("pathgen"), counts)
    return f"put it at  {goes}\n" + "".join(f"then       {step}\n" for step in steps)


if __name__ == "__main__":
    block = "<!-- recipe: {} -->\n```text\n{}```".format
    DOCS.write_text(BLOCK.sub(lambda old: block(old[1], last_lines(old[1])), DOCS.read_text()))
