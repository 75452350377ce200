"""What a program written against pathgen can see: names, parameters, flags and seeded output.

`python -m tests.released.surface` prints it. `released.json` is that output for the last release.
"""

import hashlib
import inspect
import json
import tempfile
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

import pathgen
from pathgen import registry
from pathgen.cli import cli
from pathgen.files import read_text

STYLES = "paper", "precise"
TARGETS = (
    *("r2r", "envdrop", "recurrent-vln-bert", "duet", "duet-pretrain", "hamt", "hamt-pretrain"),
    *("vln-bert", "vln-ce", "rxr", "fgr2r"),
)
OLD = {"as_published": True}
METHODS = {
    "Data": ["scan"],
    "Episode": ["to_record", "instr_ids"],
    "Scan": ["from_networkx", "to_networkx"],
}
WORDS = """[PAD] [UNK] [CLS] [SEP] [MASK] turn left right go for meter ##s the stairs and stop .
    straight forward continue wait here"""


def parameters(function):
    return [
        f"{name} {parameter.kind.name.lower()}"
        + ("" if parameter.default is parameter.empty else f" = {parameter.default!r}")
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def calls():
    found = {name: getattr(pathgen, name) for name in pathgen.__all__ if name != "PathgenError"}
    for owner, methods in METHODS.items():
        found |= {f"{owner}.{name}": getattr(found[owner], name) for name in methods}
    if find_spec("torch"):
        agents = import_module("pathgen.agents")
        found |= {f"agents.{name}": getattr(agents, name) for name in agents.__all__}
    return found


def commands(group=cli, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def flags(command):
    """Each flag with its default, and the arguments by their place."""
    found, place = [], 0
    for parameter in command.params:
        info = parameter.to_info_dict()
        if isinstance(parameter, click.Argument):
            place += 1
            found.append(f"argument {place}, nargs {parameter.nargs}")
        else:
            traits = [key for key in ("required", "multiple", "is_flag") if info[key]]
            default = [] if info["default"] in (None, False) else [f"= {info['default']}"]
            found.append(" ".join([*parameter.opts, *traits, *default]))
    return found


def checksum(text):
    """Of JSON or JSON Lines, keys in order. Floats are rounded, since platforms' sines differ."""
    decoder = json.JSONDecoder(parse_float=lambda digits: round(float(digits), 5) + 0.0)
    values, text = [], text.strip()
    while text:
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:].lstrip()
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def of_records(episodes):
    return checksum(json.dumps([episode.to_record() for episode in episodes]))


def style_checksums(style):
    sampled = pathgen.sample("demo", 60, style=style, seed=7, **OLD)
    made = {
        "sample": sampled,
        "sample --unique": pathgen.sample("demo", 2, style=style, unique=True, max_edges=5, **OLD),
        "describe": pathgen.describe(pathgen.read("demo"), style=style, seed=3, **OLD),
        "pairs": pathgen.pairs("demo", 5, style=style, min_edges=2, max_edges=2, **OLD),
        "negatives": pathgen.negatives(sampled, **OLD),
        "join": pathgen.join(sampled, **OLD),
    }
    return {name: of_records(dataset) for name, dataset in made.items()}


def target_checksum(target, folder):
    vocab, out = (
        Path(folder, "vocab.txt"),
        Path(folder, registry.TARGETS[target].file.format("out")),
    )
    vocab.write_text("\n".join(WORDS.split()))
    source = pathgen.sample("demo", 20, seed=7, max_edges=7, **OLD)
    report = pathgen.export(source, target, out, vocab=None if target == "vln-ce" else vocab)
    return [checksum(read_text(file)) for file in report.files]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        surface = {
            "calls": {name: parameters(call) for name, call in calls().items()},
            "commands": {name: flags(command) for name, command in commands()},
            "styles": {style: style_checksums(style) for style in STYLES},
            "targets": {target: target_checksum(target, scratch) for target in TARGETS},
        }
    print(json.dumps(surface, indent=1))
