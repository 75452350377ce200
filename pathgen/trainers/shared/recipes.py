"""What to do with exported files: train on one, evaluate on one, or evaluate a suite."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.registry import SAME
from pathgen.trainers.shared.target import Target, target_named
from pathgen.world.data import Data, DataLike, as_data


class Recipe(NamedTuple):
    """Where a file goes, what to run the trainer with, and the steps in full."""

    goes: str
    flag: str
    then: list[str]


def recipe(target: Target, name: str, counts: Mapping[str, int], folder: str = "FOLDER") -> Recipe:
    """Return the target's usual recipe for a file of that name. The docs hold the same text."""
    if target.name_holds and not (target.name_holds in name and name.endswith(".json")):
        name = target.file.format(Path(name).stem.removeprefix("R2R_"))
    if "/{file}" in target.goes:  # Among the trainer's files, of which it must replace none.
        name = re.sub(r"[^\w.-]", "_", name if "pathgen" in name else f"pathgen_{name}")
    stem = re.sub(r"[^\w-]", "_", name.partition(".")[0]).removeprefix("R2R_")
    fields = {
        "file": name,
        "stem": "pathgen_" + stem.removeprefix("pathgen_"),
        "side": target.side_file.path(name).name if target.side_file else "",
        "folder": folder,
        **counts,
    }
    flag = target.flag.format(**fields)
    steps = [step.format(flag=flag, **fields) for step in target.then]
    return Recipe(target.goes.format(**fields), flag, steps)


def evaluation_recipe(target: Target, file: Path) -> Recipe:
    """Return the recipe of a suite of one file, which is copied to a split that no trainer has."""
    file = file.absolute()
    before, after = target.suite_file.split("{}")
    stem = file.name.removeprefix(before).removesuffix(after).partition(".")[0]
    split = "eval_" + re.sub(r"[^\w-]", "_", stem).removeprefix("eval_")
    copy = file.with_name(target.suite_file.format(split))
    copies = [(file, copy)]
    if side := target.side_file:
        copies.append((side.path(file), side.path(copy)))
    fields = _evaluation_fields(target, str(file.parent), split, repr([split]))
    steps = [step.format(**fields) for step in target.evaluation]
    if copy != file and any("{folder}" in step for step in target.evaluation):
        steps[:0] = [shlex.join(["cp", str(old), str(new)]) for old, new in copies]
    return Recipe(f"{file}, where it is", "", steps)


def _evaluation_fields(target: Target, folder: str, each: str, listed: str) -> dict[str, str]:
    files = target.suite_file.format(each)
    return {"folder": shlex.quote(folder), "each": each, "list": listed, "files": files}


class SuiteRecipe(msgspec.Struct):
    """`diagnose` is None for a target that only trains."""

    steps: list[str]
    diagnose: str | None


def suite_recipe(
    files: Mapping[str, StrPath], to: str = "r2r", *, data: DataLike = None, text: str | None = None
) -> SuiteRecipe:
    """Say how a trainer evaluates an ablation suite, and give the `diagnose` command that follows.

    Args:
        files: What `ablation_suite` returned.
        to: The format that it was given.
        data: The `Data` or the folder that holds the graphs, for the command's flags.
        text: The key that holds the words, if one was chosen. It matters only for "same".

    Returns:
        A report with `steps`, to take in order in the trainer's checkout, and `diagnose`: a bash
        command, or None for a target that only trains.

    Examples:
        >>> files = {"original": "suite/R2R_demo_original.json", "swap": "suite/R2R_demo_swap.json"}
        >>> pathgen.suite_recipe(files, "envdrop").diagnose
        'pathgen diagnose snap/ablations/submit_demo_{original,swap}.json --on ...original.json...'
    """
    masks = ",".join(files)
    if to == SAME:
        results = f"results_{{{masks}}}.json"
        steps = [
            "run your agent on each file in place of its own, with a new results folder each time, "
            f"and save its trajectories or per-episode measures as {results}"
        ]
    else:
        target = target_named(to)
        if target.trains_only:
            step = f"{to} only trains, so the false text of swap is left out. To evaluate, write "
            return SuiteRecipe([f"{step}the suite with --to {target.evaluate_with}"], None)
        before, after = target.suite_file.format("{}_original").split("{}")
        name = Path(files.get("original", "")).name
        if not (name.startswith(before) and name.endswith(after)):
            raise PathgenError(
                f"These files have no original named {before}SOURCE{after}. "
                f"Give what ablation_suite returned for to={to!r}."
            )
        stem = name.removeprefix(before).removesuffix(after)
        # In braces, which the shell expands to one word for each file.
        each = f"{stem}_{{{masks}}}" if len(files) > 1 else f"{stem}_{masks}"
        listed = f"[f'{stem}_{{mask}}' for mask in '{masks}'.split(',')]"
        folder = os.path.dirname(os.path.abspath(files["original"]))
        fields = _evaluation_fields(target, folder, each, listed)
        steps = [step.format(**fields) for step in target.evaluation]
        results = target.results.format(**fields)
    flags = ["--on", os.path.abspath(files["original"]), *_flags(as_data(data))]
    flags += ["--text", text] if text and to == SAME else []
    return SuiteRecipe(steps, f"pathgen diagnose {results} {shlex.join(flags)}")


def _flags(data: Data) -> list[str]:
    flags = ["--data", os.path.abspath(data.folder)] if data.origin == "--data" else []
    graphs = [os.path.abspath(scan) for scan in data.given_scans.values() if isinstance(scan, Path)]
    return flags + (["--scans", os.path.commonpath(graphs)] if graphs else [])
