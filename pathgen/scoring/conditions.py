"""Which condition each results file is for: NAME=FILE says so, or an ablation suite's names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.provenance import without_their_meta
from pathgen.datasets.results.files import Results, files_of
from pathgen.errors import PathgenError
from pathgen.files import StrPath

ORDER = (ORIGINAL, *MASKS)
_ORIGINAL = re.compile(rf"(?<![a-zA-Z]){ORIGINAL}(?![a-zA-Z])")


def by_condition(files: Iterable[StrPath] | StrPath) -> dict[str, Results]:
    """A lone file with no NAME is the original. A condition's several files are one run."""
    named: dict[str, list[str]] = defaultdict(list)
    unnamed = []
    given = without_their_meta([files] if isinstance(files, str | os.PathLike) else files)
    for file in map(str, given):
        name, _, path = file.partition("=")
        if name and path and not os.path.exists(file):
            named[name].append(path)
        else:
            unnamed.append(file)
    if len(unnamed) == 1 and ORIGINAL not in named:
        return {ORIGINAL: unnamed, **named}
    in_suite = set(_in_suite(set(unnamed)))
    for file in unnamed:
        names = [name for name in ORDER if (file, name) in in_suite]
        if len(names) != 1:
            raise PathgenError(
                f"Nothing says which condition {file} is for. Write it as NAME=FILE, where NAME is "
                f"{ORIGINAL}, a mask such as swap, or any other name for a row of its own."
            )
        named[names[0]].append(file)
    return dict(named)


def is_same(one: Results, other: Results) -> bool:
    """A shared file, or one list. Equal content is not enough: a deaf agent gives that."""
    ours, theirs = (
        {(stat.st_dev, stat.st_ino) for stat in map(os.stat, files_of(own))} for own in (one, other)
    )
    return one is other or not ours.isdisjoint(theirs)


def _in_suite(files: set[str]) -> Iterator[tuple[str, str]]:
    """A suite's paths differ only in that each has its mask's name where one has "original"."""
    for file in files:
        for mask in MASKS:
            at_one = (
                file[: at.start()] + mask + file[at.end() :] for at in _ORIGINAL.finditer(file)
            )
            for other in files.intersection([*at_one, _ORIGINAL.sub(mask, file)]) - {file}:
                yield from ((file, ORIGINAL), (other, mask))
