"""Flags that several commands share, where the shell needs more than a parameter says."""

from collections.abc import Callable
from typing import Any

import click

from pathgen.registry import SAME, STYLES, TARGETS, TRAINERS


class Flag:
    """The flag for a parameter. Its `settings`, which are click's, go before the parameter's.

    Args:
        name: The parameter.
        spelling: The flag, if that is not the name with hyphens.
    """

    def __init__(self, name: str, spelling: str = "", **settings: Any) -> None:
        self.name, self.spelling, self.settings = name, spelling, settings


class Output(click.ParamType):
    """A file to write. It is checked before any work starts."""

    name = "FILE"

    def __init__(self, check_ending: Callable[[str], object] | None = None) -> None:
        self._check_ending = check_ending

    def convert(self, value: Any, param: Any, ctx: click.Context | None) -> str:
        if self._check_ending and not (ctx and may_write_folder(ctx)):
            self._check_ending(value)
        return str(value)


def may_write_folder(ctx: click.Context) -> bool:
    """Whether the target of --to is a folder, always or with a camera."""
    target = TARGETS.get(ctx.params.get("to") or "")
    return bool(target and (target.records_file or target.with_camera))


def _count(text: str) -> int | str:
    try:
        return text if text == "all" else int(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a whole number nor `all`.") from None


class _LabelOption(click.Option):
    """Its help ends with the label sources, which are imported only if the help is shown."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        from pathgen.world.labels import sources_of

        formats = (
            f"{name} ({', '.join(source.endings)})"
            for name, source in sources_of("rooms" if self.name == "rooms" else "objects").items()
        )
        return (
            f"{self.opts[0]} {self.metavar}",
            f"{self.help}, a file or a folder: {', '.join(formats)}.",
        )


def out(help: str = "Where to write.", default: str = "", records: bool = True) -> Flag:
    """`default` only describes the name that the command chooses."""
    if records:
        help += " A .json, .jsonl or .gz; - is standard output."
    if default:
        help += f"  [default: {default}]"
    return Flag("out", type=Output(_check_records if records else None), metavar="FILE", help=help)


def plot(help: str) -> Flag:
    help = f"{help} as .png, .svg or .pdf."
    return Flag("plot", type=Output(_check_picture), metavar="FILE", help=help)


def _check_records(path: str) -> None:
    from pathgen.files import check_ending

    check_ending(path)


def _check_picture(path: str) -> None:
    from pathgen.viz.canvas import format_of

    format_of(path)


def to(required: bool = False, same: bool = False) -> Flag:
    targets = ", ".join(TARGETS) + (f"; or {SAME}, the shape of SOURCE's own file" if same else "")
    help = f"The format: {targets}."
    # It is read first, since it decides what --out may be.
    return Flag("to", required=required, is_eager=True, metavar="TARGET", help=help)


def trainer(help: str, required: bool = False) -> Flag:
    help = f"{help}: {', '.join(TRAINERS)}."
    return Flag("trainer", "--for", required=required, metavar="TRAINER", help=help)


FILE_OR_FOLDER = "Where to write: for a video model a new folder, and else a file."
SOURCE = click.Argument(["source"])
SOURCES = click.Argument(["sources"], nargs=-1, required=True, metavar="SOURCE...")
JSON = Flag("as_json", "--json", is_flag=True, help="Report as one JSON object.")
VOCAB = Flag(
    "vocab",
    metavar="FILE",
    help="The trainer's words: BERT's vocab.txt, EnvDrop's list or a VLN-CE release.",
)
RESULTS = Flag("results", multiple=True, metavar="FILE", help="Add an agent's trajectories.")
SUCCESS = Flag(
    "success",
    metavar="RULE",
    help="r2r (within 3 m) or reverie (the object in view).  [default: that of SOURCE]",
)
STRICT = Flag(
    "strict",
    "--strict/--allow-jumps",
    help="At a jump, exit 1 (the default), or count it as the shortest way.",
)
FORMAT = Flag(
    "form",
    "--format",
    type=click.Choice(["table", "json", "markdown", "latex"]),
    default="table",
    show_default=True,
    help="How to print the report.",
)
# How a robot's runs are read. Here --frame and --topic are those of RESULTS, and not of SOURCE.
ROBOT = [
    Flag("frame"),
    Flag("topic"),
    Flag("odometry", "--odometry/--map-frame", default=None),
    Flag("radius", metavar="METRES"),
]
_STYLES = f"{', '.join(STYLES)} or a TOML template"
STYLE = Flag("style", metavar="STYLE", help=f"The wording: {_STYLES}.")
KNOWN_STYLE = Flag(
    "style",
    metavar="STYLE",
    help=f"SOURCE's wording: {_STYLES}.  [default: its .meta.json's, or paper]",
)
POOL = [
    Flag("n", type=_count, metavar="N|all"),
    Flag("min_distance", metavar="METRES", show_default=False),
    Flag("max_drift", metavar="DEGREES"),
    Flag("exclude", multiple=True, metavar="FILE", help="Leave out its paths too."),
]

# The arguments of `Data`.
DATA = [
    Flag(
        "folder",
        "--data",
        metavar="FOLDER",
        help="Matterport's graphs and R2R.  [default: PATHGEN_DATA, then the cache]",
    ),
    Flag(
        "scans",
        multiple=True,
        metavar="PATH",
        help="Other houses: a graph, a folder of them, or a ROS map of up to 30,000 square metres. "
        "Maps after the first are keepout masks.",
    ),
    Flag("units", metavar="UNIT", help="The unit of --scans: m, cm, mm, in or ft."),
    Flag("up", metavar="AXIS", help="The axis of --scans that points up: z or y."),
]
ROOMS = [Flag("rooms", cls=_LabelOption, metavar="PATH", help="Room labels")]
LABELS = [*ROOMS, Flag("objects", cls=_LabelOption, metavar="PATH", help="Objects in view")]

# The arguments of `read`.
RECORDS = [
    Flag("fill_paths", is_flag=True, help="Complete paths that list only start and goal."),
    Flag("text", metavar="KEY", help="The key that holds the words of each record."),
    Flag("language", metavar="CODE", help="Keep the instructions in this language, such as en."),
]
POSITIONS = [
    Flag(
        "frame",
        help="The frame of the positions: ros, habitat, camera, ned, unity or unreal.  "
        "[default: the format's]",
    ),
    Flag("topic", help="The topic to read, if a ROS recording has several."),
    Flag(
        "segment",
        type=float,
        metavar="METRES",
        help="Cut a pose log into episodes of about this length.",
    ),
    Flag(
        "scale",
        type=float,
        help="1 reads a trajectory as a walk indoors, 15 as a drive.  [default: by its speed]",
    ),
    Flag(
        "turn",
        type=float,
        metavar="DEGREES",
        help="The size of one action that turns.  [default: 15]",
    ),
    Flag(
        "stride",
        type=float,
        metavar="METRES",
        help="The length of one action that moves.  [default: 0.25]",
    ),
]
CAMERA = [
    Flag(
        "camera",
        metavar="TOPIC|FOLDER",
        help="A recording's frames: a topic of its bag, BAG:TOPIC, or a folder or a list of "
        "pictures by time.",
    )
]

# What a command reads: paths on a graph, or trajectories too.
PATHS = DATA + RECORDS
ROUTES = PATHS + POSITIONS
