"""Does the hint of `diagnose` tell followers that hear the words from those that do not?

python benchmarks/hint.py AGENT...    Each is a folder of `pathgen agent train`.
"""

import json
import sys
from pathlib import Path

import msgspec

import pathgen
from pathgen import agents

unseen = pathgen.read("val_unseen")


def hint(results: list) -> dict[str, object]:
    original = pathgen.diagnose({"original": results}, unseen).conditions["original"]
    return {"sr": original.sr, **msgspec.to_builtins(original.failures.hint)}


def heard(agent: str) -> dict[str, object]:
    texts = {mask: pathgen.ablate(unseen, mask) for mask in ("all", "left-right", "swap")}
    return {
        mask: hint(agents.run(agent, source)) for mask, source in {"none": unseen, **texts}.items()
    }


if __name__ == "__main__":
    found = {"/".join(Path(agent).parts[-2:]): heard(agent) for agent in sys.argv[1:]}
    print(json.dumps(found | {"random": hint(pathgen.baseline("random", unseen))}, indent=1))
