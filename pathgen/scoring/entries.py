"""Which agent, condition and seed each of the results given to `diagnose` is for."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.provenance import without_their_meta
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.scoring.results import Results, files_of, paths_of

KNOWN = ORIGINAL, *MASKS
_ORIGINAL_AS_A_WORD = re.compile(rf"(?<![a-zA-Z]){ORIGINAL}(?![a-zA-Z])")
_MASK_AS_A_WORD = re.compile(rf"(?<![a-z])({'|'.join(MASKS)})(?![a-z])", re.IGNORECASE)
_PLAIN_WORDS = "all", "random"  # Masks' names that an agent's may well hold.
_SEPARATORS = " _-./:+"
_FIELD = re.compile(r"(\{(?:agent|condition|seed)\}|\*)")

Given = Mapping[Any, Results] | Iterable[StrPath]
Agents = dict[str, dict[str, dict[str, Results]]]  # By agent, seed and condition.


class Key(NamedTuple):
    """The `agent` and the `seed` are empty where they have no name."""

    agent: str
    condition: str
    seed: str = ""

    def __str__(self) -> str:
        return ":".join(filter(None, self))


def by_agent(results: Given) -> Agents:
    """Sort results, so that each seed has its original first and then the same conditions."""
    given = dict(results) if isinstance(results, Mapping) else by_condition(results)
    keyed: dict[Key, Results] = {}
    for key, records in zip(_keys_of(given), given.values(), strict=True):
        if ORIGINAL in (key.agent, key.seed):
            raise PathgenError(
                f"{key} is read as AGENT:CONDITION:SEED, so {ORIGINAL} is not its condition. "
                "Put the parts of the name, or the fields of the path, in their places."
            )
        if key in keyed:
            raise PathgenError(f"Two names stand for the results of {key}. Keep one.")
        keyed[key] = list(records) if isinstance(records, Iterator) else records  # For two passes.
    if not keyed:
        raise PathgenError("No results are those of the original. Name them, as original=FILE.")
    for key in keyed:
        if (original := key._replace(condition=ORIGINAL)) not in keyed:
            whose = f" beside {key}" if key.agent or key.seed else ""
            raise PathgenError(
                f"No results are those of the original{whose}. Name them, as {original}=FILE."
            )
    _refuse_crossed(keyed)
    if len({(key.agent, key.seed) for key in keyed}) > 1:
        _refuse_repeated(keyed)
    agents: Agents = {}
    for agent in dict.fromkeys(key.agent for key in keyed):
        keys = [key for key in keyed if key.agent == agent]
        names = [key.condition for key in keys]
        conditions = dict.fromkeys([*(name for name in KNOWN if name in names), *names])
        agents[agent] = {key.seed: {} for key in keys}
        for seed, condition in product(agents[agent], conditions):
            if (key := Key(agent, condition, seed)) not in keyed:
                raise PathgenError(
                    f"There are no results for {key}, though another seed has them, so the means "
                    "would be over different seeds. Add them, or leave out that seed or condition."
                )
            agents[agent][seed][condition] = keyed[key]
    if "" in agents and len(agents) > 1:
        first = next(iter(agents[""].values()))[ORIGINAL]
        name = next((stem for stem in _stems(first) if stem and stem not in agents), "(unnamed)")
        return {agent or name: seeds for agent, seeds in agents.items()}
    return agents


def _keys_of(given: Mapping[Any, Results]) -> list[Key]:
    keys = {name: _stated(name, given) for name in given}
    for name, key in keys.items():
        if key is None:
            keys[name] = _implied(str(name), given)
    # Beside other agents or seeds, a row of its own has no one original to be compared with.
    are_several = any(key and (key.agent or key.seed) for key in keys.values())
    return [
        key or (Key(str(name), ORIGINAL) if are_several else Key("", str(name)))
        for name, key in keys.items()
    ]


def _stated(name: Any, names: Mapping[Any, Results]) -> Key | None:
    """Read a tuple, AGENT:CONDITION:SEED, AGENT:CONDITION, CONDITION:SEED or a known CONDITION."""
    if isinstance(name, tuple):
        if len(name) not in (2, 3):
            raise PathgenError(f"{name} is no name. Give (agent, condition), and perhaps the seed.")
        return Key(*map(str, name))
    match str(name).split(":"):
        case [condition] if condition in KNOWN:
            return Key("", condition)
        case [agent, condition, *seed] if condition.lower() in KNOWN and len(seed) < 2:
            return Key(agent, condition.lower(), *seed)
        case [agent, condition] if f"{agent}:{ORIGINAL}" in names:
            return Key(agent, condition)
        case [condition, seed] if condition in KNOWN or f"{ORIGINAL}:{seed}" in names:
            if not seed.isdigit():  # It may be an agent, and two agents must not be averaged.
                raise PathgenError(
                    f"In {name}, {seed} is no seed's number. If it is an agent, write "
                    f"{seed}:{condition}=FILE."
                )
            return Key("", condition, seed)
        case [agent, condition, seed] if f"{agent}:{ORIGINAL}:{seed}" in names:
            return Key(agent, condition, seed)
    return None


def _implied(name: str, given: Mapping[Any, Results]) -> Key | None:
    """Read hamt_swap beside hamt or hamt_original. Any other name gets a row of its own."""
    owners = {_without(_ORIGINAL_AS_A_WORD, str(other)) for other in given if other not in KNOWN}
    if _ORIGINAL_AS_A_WORD.search(name):
        agent = _without(_ORIGINAL_AS_A_WORD, name)
        has_masks = any(agent == rest for other in given for _, rest in _masks_in(str(other)))
        return Key(agent, ORIGINAL) if has_masks else None
    for mask, rest in _masks_in(name):
        if rest in owners:
            return Key(rest, mask)
    # A mask's name inside a word counts only beside another row's name, as in hamt_swapped.
    is_beside = any(owner != name and owner in name for owner in owners)
    inside = [
        (mask, name) for mask in MASKS if is_beside and mask in name.lower().replace("_", "-")
    ]
    for mask, rest in *_masks_in(name), *inside:
        if mask not in _PLAIN_WORDS and rest not in _stems(given.get(ORIGINAL, ())):
            raise PathgenError(
                f"{name} seems to be a run under {mask}, but nothing says whose original it is to "
                f"be compared with. Write both with their agent, as AGENT:{ORIGINAL}=FILE and "
                f"AGENT:{mask}=FILE. In that form a condition may have any name."
            )
    return None


def _masks_in(name: str) -> Iterator[tuple[str, str]]:
    """Yield each mask that is a word of the name, with the rest of the name."""
    for word in _MASK_AS_A_WORD.finditer(name):
        yield word[0].lower(), _joined(name[: word.start()], name[word.end() :])


def _without(word: re.Pattern[str], name: str) -> str:
    found = word.search(name)
    return _joined(name[: found.start()], name[found.end() :]) if found else name


def _joined(before: str, after: str) -> str:
    return before.rstrip(_SEPARATORS) + after if before else after.lstrip(_SEPARATORS)


def _stems(results: Results) -> list[str]:
    stems = (Path(path).name.split(".")[0] for path in paths_of(results))
    return [_without(_ORIGINAL_AS_A_WORD, stem) for stem in stems]


def _refuse_crossed(keyed: dict[Key, Results]) -> None:
    """Refuse hamt_swap.json where hamt.json is given too, but not as its original."""
    bare = {
        key: {_without(_ORIGINAL_AS_A_WORD, os.path.normpath(path)) for path in paths_of(results)}
        for key, results in keyed.items()
        if key.condition not in MASKS
    }
    for key, results in keyed.items():
        for path in paths_of(results) if key.condition != ORIGINAL else ():
            rests = {rest for _, rest in _masks_in(os.path.normpath(path))}
            owners = [other for other in bare if rests & bare[other]]
            if owners and (original := key._replace(condition=ORIGINAL)) not in owners:
                raise PathgenError(
                    f"By its name, {path} belongs with the results of {owners[0]}, but as {key} it "
                    f"would be compared with those of {original}. Write each with its agent, as "
                    "AGENT:CONDITION=FILE, or rename the file."
                )


def _refuse_repeated(keyed: dict[Key, Results]) -> None:
    """One run that stands for two seeds would hide their spread."""
    owners: dict[object, Key] = {}
    for key, results in keyed.items():
        for identity in identities(results):
            if (other := owners.setdefault(identity, key)) != key:
                raise PathgenError(
                    f"The same results are given for {other} and for {key}. Give each run's own."
                )


def identities(results: Results) -> set[object]:
    """The same file or the same list is a slip. Equal content is not: a deaf agent gives that."""
    files = map(os.stat, files_of(results))
    return {(file.st_dev, file.st_ino) for file in files} or {id(results)}


def by_condition(files: Iterable[StrPath] | StrPath) -> dict[Any, Results]:
    """Sort files by the NAME of NAME=FILE, a pattern's fields, or an ablation suite's names.

    A lone file with no NAME is the original. The several files of one name are one run.
    """
    named: dict[Any, list[str]] = defaultdict(list)
    unnamed = []
    given = without_their_meta([files] if isinstance(files, str | os.PathLike) else files)
    for file in map(str, given):
        name, _, path = file.partition("=")
        if os.path.exists(file):
            unnamed.append(file)
        elif re.search(r"\{(agent|condition|seed)\}", file):
            for key, path in _matches(file):
                named[key].append(path)
        elif name and path:
            named[name].append(path)
        else:
            unnamed.append(file)
    if len(unnamed) == 1 and ORIGINAL not in named:
        return {ORIGINAL: unnamed, **named}
    in_suite = _conditions_in_suite(set(unnamed))
    for file in unnamed:
        if len(in_suite[file]) != 1:
            raise PathgenError(
                f"Nothing says which condition {file} is for. Write it as NAME=FILE, where NAME is "
                f"{ORIGINAL}, a mask such as swap, or any other name for a row of its own. For "
                "several agents, write AGENT:CONDITION=FILE."
            )
        (name,) = in_suite[file]
        named[name].append(file)
    return dict(named)


def _conditions_in_suite(files: set[str]) -> dict[str, set[str]]:
    """A suite's paths differ only in that each has its mask's name where one has "original"."""
    conditions = defaultdict(set)
    for file, mask in product(files, MASKS):
        words = _ORIGINAL_AS_A_WORD.finditer(file)
        siblings = {file[: word.start()] + mask + file[word.end() :] for word in words}
        siblings.add(_ORIGINAL_AS_A_WORD.sub(mask, file))
        for sibling in (siblings & files) - {file}:
            conditions[file].add(ORIGINAL)
            conditions[sibling].add(mask)
    return conditions


def _matches(pattern: str) -> Iterator[tuple[Key, str]]:
    """Yield each path that fits one such as runs/{agent}/{condition}_{seed}.json, with its key."""
    pieces = _FIELD.split(os.path.normpath(os.path.expanduser(pattern)))
    wild = "".join("*" if at % 2 else glob.escape(piece) for at, piece in enumerate(pieces))
    # Known conditions go first, since an agent's name may hold the mark that parts the fields.
    readings = [_expression(pieces, condition) for condition in ("|".join(KNOWN), "[^/]+")]
    found = False
    for path in without_their_meta(sorted(glob.glob(wild))):
        if fit := next(filter(None, (reading.fullmatch(path) for reading in readings)), None):
            found, fields = True, {"agent": "", "condition": ORIGINAL} | fit.groupdict()
            yield Key(**fields), path
    if not found:
        raise PathgenError(
            f"No file fits {pattern}. Give a path with no NAME=, in which {{agent}}, {{condition}} "
            "and {seed} stand for the parts that vary."
        )


def _expression(pieces: list[str], condition: str) -> re.Pattern[str]:
    parts = []
    for at, piece in enumerate(pieces):
        name = piece.strip("{}")
        if at % 2 == 0:
            parts.append(re.escape(piece))
        elif piece == "*":
            parts.append("[^/]*")
        elif piece in pieces[:at]:
            parts.append(f"(?P={name})")
        else:
            parts.append(f"(?P<{name}>{condition if name == 'condition' else '[^/]+'})")
    return re.compile("".join(parts))
