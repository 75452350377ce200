"""Flags that several commands share."""

import os
import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

import pathgen
from pathgen.overwrites import note_default_name
from pathgen.registry import SAME, STYLES, TARGETS, TRAINERS

Command = Callable[..., None]


def data(command: Command) -> Command:
    """Add --data, --scans, --units and --up, and pass them on as one `data: pathgen.Data`."""

    @click.option(
        "--data",
        "folder",
        metavar="FOLDER",
        help="Matterport's graphs and R2R.  [default: PATHGEN_DATA, then the cache]",
    )
    @click.option(
        "--scans", metavar="PATH", help="Other houses: a graph, a folder of them, or a ROS map."
    )
    @click.option("--units", metavar="UNIT", help="The unit of --scans: m, cm, mm, in or ft.")
    @click.option("--up", metavar="AXIS", help="The axis of --scans that points up: z or y.")
    @wraps(command)
    def with_data(folder: str | None, scans: str | None, **flags: Any) -> None:
        names = "rooms", "objects", "units", "up"
        given = {name: flags.pop(name) for name in names if name in flags}
        command(data=pathgen.Data(folder, scans, **given), **flags)

    return with_data


def trajectories(command: Command) -> Command:
    """Add the flags for reading positions, which `fill_paths` takes. It goes above that."""
    frames = "ros, habitat, camera, ned, unity or unreal"
    flags = [
        click.option(
            "--frame", help=f"The frame of the positions: {frames}.  [default: the format's]"
        ),
        click.option("--topic", help="The topic to read, if a ROS recording has several."),
        click.option(
            "--segment",
            type=float,
            metavar="METRES",
            help="Cut a pose log into episodes of about this length.",
        ),
        click.option(
            "--scale",
            type=float,
            help="1 reads a trajectory as a walk indoors, 15 as a drive.  [default: by its shape]",
        ),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


def fill_paths(command: Command) -> Command:
    """Add --fill-paths and --text, and pass each SOURCE on as a Dataset. It goes below `data`."""

    @click.option(
        "--fill-paths", is_flag=True, help="Complete paths that list only start and goal."
    )
    @click.option("--text", metavar="KEY", help="The key that holds the words of each record.")
    @wraps(command)
    def with_datasets(
        data: "pathgen.Data", fill_paths: bool, text: str | None, **flags: Any
    ) -> None:
        given = {name: flags.pop(name, None) for name in ("frame", "topic", "segment", "scale")}

        def read(source: str) -> "pathgen.Dataset":
            return pathgen.read(source, data, fill_paths=fill_paths, text=text, **given)

        if "sources" in flags:
            from pathgen.datasets.provenance import without_their_meta

            flags["sources"] = list(map(read, without_their_meta(flags["sources"])))
        else:
            flags["source"] = read(flags["source"])
        command(**flags)

    return with_datasets


def out(
    help: str = "Where to write.", default: str = "", records: bool = True
) -> Callable[[Command], Command]:
    """Add --out, checked before any work starts. `default` only describes the command's own."""
    if records:
        help += " A .json, .jsonl or .gz; - is standard output."
    if default:
        help += f"  [default: {default}]"

    def add(command: Command) -> Command:
        @click.option("--out", metavar="FILE", help=help)
        @wraps(command)
        def with_out(out: str | None, **flags: Any) -> None:
            if out is not None and records:
                from pathgen.files import check_ending

                check_ending(out)
            command(out=checked_out(out) if out is not None else None, **flags)

        return with_out

    return add


def checked_out(path: str, flag: str = "out") -> str:
    """`path`, if it can be written and is none of the command's other files."""
    from pathgen.files import STDOUT, check_writable

    context = click.get_current_context()
    if path == STDOUT and context.params.get("as_json"):
        raise click.UsageError(f"--json and `--{flag} -` both need standard output. Drop one.")
    # Files that are read are known where they are opened. These may be outputs, or go unread.
    for option in context.command.params:
        if option.name != flag and option.metavar in ("FILE", "PATH"):
            given = context.params[str(option.name)]
            others = given if isinstance(given, tuple) else [given]
            if os.path.realpath(path) in map(os.path.realpath, filter(None, others)):
                raise click.UsageError(
                    f"{path} is given to {option.opts[0]} too, and would be lost. "
                    f"Choose another --{flag}."
                )
    check_writable(path)
    return path


def plot(help: str) -> Callable[[Command], Command]:
    """Add --plot, checked before any work starts."""

    def add(command: Command) -> Command:
        @click.option("--plot", metavar="FILE", help=f"{help} as .png, .svg or .pdf.")
        @wraps(command)
        def with_plot(plot: str | None, **flags: Any) -> None:
            if plot is not None:
                from pathgen.viz.canvas import format_of

                format_of(checked_out(plot, "plot"))
            command(plot=plot, **flags)

        return with_plot

    return add


def is_default(flag: str) -> bool:
    return click.get_current_context().get_parameter_source(flag) == ParameterSource.DEFAULT


def refuse(flags: Iterable[str], reason: str) -> None:
    """Stop if one of these flags was given, since it would do nothing."""
    for name in flags:
        if not is_default(name):
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}. Drop it.")


def default_out(pattern: str, env: str | None) -> str:
    """A file name for this env, checked like one that --out gave."""
    return default_name(pattern.format(env=re.sub(r"[^\w-]", "_", env or "scans")))


def default_name(path: str) -> str:
    """An output that the user did not name. It replaces no other data."""
    note_default_name()
    return checked_out(path)


def default_export(to: str, stem: str, sampled: bool = False) -> str:
    from pathgen.trainers.shared.target import target_named

    target = target_named(to)
    return default_out((target.sample_file if sampled else target.file).format("{env}"), stem)


def stem(source: "pathgen.Dataset") -> str:
    """For a default name that adds "pathgen_" itself."""
    return source.stem.removeprefix("pathgen_")


def tagger(default: str) -> Callable[[Command], Command]:
    from pathgen.text.taggers import TAGGERS

    choices = ", or ".join(f"{name}, {tagger.help}" for name, tagger in TAGGERS.items())
    return click.option("--tagger", default=default, show_default=True, help=f"{choices}.")


def to(required: bool = False, same: bool = False) -> Callable[[Command], Command]:
    targets = ", ".join(TARGETS) + (f"; or {SAME}, the shape of SOURCE's own file" if same else "")
    return click.option("--to", required=required, metavar="TARGET", help=f"The format: {targets}.")


def trainer(help: str, required: bool = False) -> Callable[[Command], Command]:
    return click.option(
        "--for",
        "trainer",
        required=required,
        metavar="TRAINER",
        help=f"{help}: {', '.join(TRAINERS)}.",
    )


def path_rules(command: Command) -> Command:
    """Add the flags that decide which paths are in the pool."""
    flags = [
        click.option(
            "--min-edges", default=5, show_default=True, help="The fewest steps in a path."
        ),
        click.option(
            "--max-edges", default=10, show_default=True, help="The most steps in a path."
        ),
        click.option(
            "--min-distance", default=0.0, metavar="METERS", help="Leave out shorter paths."
        ),
        click.option(
            "--max-drift",
            type=float,
            metavar="DEGREES",
            help="Leave out paths on which a straight leg bends further than this.",
        ),
        click.option(
            "--exclude", multiple=True, metavar="FILE", help="Leave out its paths too. Repeatable."
        ),
        click.option(
            "--exclude-reversed", is_flag=True, help="Leave out excluded paths backwards too."
        ),
        click.option(
            "--exclude-ends",
            is_flag=True,
            help="Leave out other routes between their starts and goals too.",
        ),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


class Count(click.ParamType):
    """A number, or `all`."""

    name = "N|all"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: Any, ctx: click.Context | None) -> int | str:
        try:
            return value if value == "all" else int(value)
        except ValueError:
            self.fail(f"{value!r} is neither a whole number nor `all`.", param, ctx)


class Shard(click.ParamType):
    name = "K/N"

    def convert(self, value: Any, param: Any, ctx: click.Context | None) -> tuple[int, int]:
        try:
            index, shards = map(int, value.split("/"))
        except ValueError:
            self.fail(f"{value!r} is not of the form K/N, such as 2/8.", param, ctx)
        return index, shards


class _LabelOption(click.Option):
    """Its help ends with the label sources, which are imported only if the help is shown."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        from pathgen.labels import sources_of

        formats = (
            f"{name} ({', '.join(source.endings)})"
            for name, source in sources_of("rooms" if self.name == "rooms" else "objects").items()
        )
        return (
            f"{self.opts[0]} {self.metavar}",
            f"{self.help}, a file or a folder: {', '.join(formats)}.",
        )


source = click.argument("source")
sources = click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
renumber = click.option("--renumber", is_flag=True, help="Give every episode a new path_id.")
rooms = click.option("--rooms", cls=_LabelOption, metavar="PATH", help="Room labels")
objects = click.option("--objects", cls=_LabelOption, metavar="PATH", help="Objects in view")
features = click.option("--features", metavar="FILE", help="Image features, as TSV or HDF5.")
device = click.option("--device", default="auto", show_default=True, help="cpu, cuda or cuda:N.")
results = click.option(
    "--results", multiple=True, metavar="FILE", help="Add an agent's trajectories. Repeatable."
)
success = click.option(
    "--success",
    metavar="RULE",
    help="r2r (within 3 m) or reverie (the object in view).  [default: that of SOURCE]",
)
partial = click.option("--partial", is_flag=True, help="Allow results that lack some instructions.")
vocab = click.option(
    "--vocab",
    metavar="FILE",
    help="The trainer's words: BERT's vocab.txt, EnvDrop's list or a VLN-CE release.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
seed = click.option("--seed", default=0, show_default=True, help="Fixes every random choice.")
_STYLES = f"{', '.join(STYLES)} or a TOML template"
style = click.option("--style", default="paper", show_default=True, help=f"The wording: {_STYLES}.")
known_style = click.option(
    "--style", help=f"SOURCE's wording: {_STYLES}.  [default: its .meta.json's, or paper]"
)
as_published = click.option(
    "--as-published",
    is_flag=True,
    help="Keep to the published rules, with their bends and leaks, to reproduce their data.",
)
unique = click.option("--unique", is_flag=True, help="Drop paths whose words fit another goal too.")
env = click.option(
    "--env", help="The houses: train, val_seen, val_unseen, test or demo. Not needed with --scans."
)
instructions = click.option(
    "--instructions", default=3, show_default=True, help="Wordings of each path."
)
first_id = click.option(
    "--first-id", default=1_000_000, show_default=True, help="The first path_id."
)
jobs = click.option(
    "--jobs", default=1, show_default=True, help="Worker processes; -1 is one a core."
)
