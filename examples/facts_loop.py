"""Let your own language model word routes from their facts, then audit and repair its text.

python facts_loop.py
"""

import json
import random
import tempfile
from pathlib import Path

import pathgen

PROMPT = "Write a short, natural instruction for this route.\n"
draw = random.Random(0)


def stand_in_model(prompt: str) -> str:
    """This is no language model. It repeats the facts, and now and then gets a side wrong."""
    account = prompt.removeprefix(PROMPT)
    return account.replace("Turn left", "Turn right", 1) if draw.random() < 0.2 else account


with tempfile.TemporaryDirectory() as folder:
    facts, written, repaired = (
        Path(folder, f"{name}.jsonl") for name in ("facts", "written", "repaired")
    )
    pathgen.export(pathgen.sample("demo", 100, instructions=1), "facts", facts)
    with written.open("w") as out:
        for record in map(json.loads, facts.read_text().splitlines()):
            record["instructions"] = [
                stand_in_model(PROMPT + record["account"])
            ]  # Call yours here.
            print(json.dumps(record), file=out)

    print("Flagged as written:", pathgen.audit(written).counts["flagged"])
    # These texts are too rough for a proof, so the likeliest edits are accepted.
    print("Words corrected:", pathgen.repair(written, repaired, accept_above=0.8).words_changed)
    print("Flagged after repair:", pathgen.audit(repaired).counts["flagged"])
