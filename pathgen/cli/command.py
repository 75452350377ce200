"""What all commands share: flags from their library call, checks and reading, and the help page."""

import inspect
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import click
from click.core import ParameterSource

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.flags import JSON, Flag, Output
from pathgen.overwrites import note_default_name

COMMON = (
    *("--data", "--scans", "--rooms", "--objects"),
    *("--text", "--language", "--fill-paths", "--json", "--help"),
)
NO_FLAGS = "data", "progress"
KEYWORD_ONLY = inspect.Parameter.KEYWORD_ONLY
# What a parameter's annotation, less any "| None", means for its flag.
BY_ANNOTATION: dict[str, dict[str, Any]] = {
    "int": {"type": int},
    "float": {"type": float},
    "bool": {"is_flag": True, "show_default": False},
    "StrPath": {"metavar": "FILE"},
    "str | os.PathLike[str]": {"metavar": "FILE"},
}


class Command(click.Command):
    """A function that calls the library and prints.

    Each optional parameter of `call` is a flag, with that parameter's type, default and meaning.
    The function always gets the parameters that it names, and in `**options` only the flags that
    were given. It gets each SOURCE as a Dataset or, if there is none, `data` as a Data.

    Args:
        call: The public call, such as "agents.train". The default has the function's name.
        example: Commands for the help page, which work in an empty folder with no data.
        flags: The arguments before SOURCE, the flags that `call` lacks, and those that need more
            than its parameters say.
        reads: The flags that say where the data is and how to read it.
        json: Whether it has --json.
    """

    def __init__(
        self,
        function: Callable[..., None],
        *,
        example: str,
        call: str | None = None,
        flags: Sequence[Flag | click.Argument] = (),
        reads: Sequence[Flag],
        json: bool = True,
    ) -> None:
        name, help = function.__name__, inspect.getdoc(function)
        super().__init__(name, callback=self._run, help=help, epilog=inspect.cleandoc(example))
        self._function, self._call, self._flags = function, call or name, flags
        self._common = [*reads, JSON] if json else reads
        self._named = inspect.signature(function).parameters
        del self.params  # They are made on first use, which a list of the commands never comes to.

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        package, _, attribute = f"pathgen.{self._call}".rpartition(".")
        call = getattr(import_module(package), attribute)
        parameters = inspect.signature(call).parameters
        declared = {flag.name: flag for flag in self._flags if isinstance(flag, Flag)}
        arguments = [flag for flag in self._flags if isinstance(flag, click.Argument)]
        arguments += [
            source
            for source in (flags.SOURCE, flags.SOURCES)
            if source.name in self._named and source.name not in declared
        ]
        derived = {
            name: declared.pop(name, Flag(name))
            for name, parameter in parameters.items()
            if name in declared or not (parameter.default is parameter.empty or name in NO_FLAGS)
        }
        first = [flag for name, flag in derived.items() if parameters[name].kind != KEYWORD_ONLY]
        later = [flag for flag in derived.values() if flag not in first]
        # In the order of the help page. A flag of `reads` replaces the call's of that name.
        in_order = {flag.name: flag for flag in (*first, *declared.values(), *later, *self._common)}
        return [*arguments, *(_option(flag, call) for flag in in_order.values())]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a flag that is given twice, of which click would keep only the last."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, click.Option):
                is_switch = option.is_flag and not option.secondary_opts
                if not (option.multiple or is_switch):
                    names = " or ".join(option.opts + option.secondary_opts)
                    raise click.UsageError(f"{names} is given {count} times. Give it once.", ctx)
        return super().parse_args(ctx, args)

    def _run(self, **values: Any) -> None:
        for parameter in self.params:
            if isinstance(parameter.type, Output) and values[str(parameter.name)] is not None:
                _check_output(values[str(parameter.name)], str(parameter.name))
        places = _take(values, flags.DATA + flags.LABELS)
        data = pathgen.Data(**{name: places[name] for name in filter(_is_given, places)})
        own = {flag.name for flag in flags.ROBOT if flag in self._flags}
        of_source = flags.RECORDS + flags.POSITIONS + flags.CAMERA
        reading = _take(values, (flag for flag in of_source if flag.name not in own))
        values |= {name: reading[name] for name in reading.keys() & self._named.keys()}
        values.pop(JSON.name, None)
        values = {name: values[name] for name in values if name in self._named or _is_given(name)}
        if "source" in values:
            values["source"] = pathgen.read(values["source"], data, **reading)
        elif "sources" in values:
            from pathgen.datasets.provenance import without_their_meta

            names = without_their_meta(values["sources"])
            values["sources"] = [pathgen.read(name, data, **reading) for name in names]
        else:
            values["data"] = data
        self._function(**values)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        records = {max(option.opts, key=len): option.get_help_record(ctx) for option in options}
        particular = [name for name in records if name not in COMMON]
        for title, names in ("Options", particular), ("Common options", COMMON):
            if rows := [record for name in names if (record := records.get(name))]:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            # Not wrapped, so that it can be pasted.
            formatter.write("".join(f"  {line}\n" for line in str(self.epilog).splitlines()))


def command(**settings: Any) -> Callable[[Callable[..., None]], Command]:
    """Make a function a Command with these settings."""
    return partial(Command, **settings)


def _option(flag: Flag, call: Callable[..., Any]) -> click.Option:
    """What the flag does not say of itself is taken from the call's parameter, if there is one."""
    settings: dict[str, Any] = {"help": _help(flag.name, call)}
    if parameter := inspect.signature(call).parameters.get(flag.name):
        if parameter.default not in (parameter.empty, None, ()):
            settings.update(default=parameter.default, show_default=True)
        kind = parameter.annotation
        kind = kind if isinstance(kind, str) else inspect.formatannotation(kind)
        settings |= BY_ANNOTATION.get(kind.removesuffix(" | None"), {})
    settings |= flag.settings
    if settings.get("multiple"):
        settings["help"] += " Repeatable."
    spelling = flag.spelling or "--" + flag.name.replace("_", "-")
    return settings.pop("cls", click.Option)([spelling, flag.name], **settings)


def _help(name: str, call: Callable[..., Any]) -> str:
    """Return the first sentence on a parameter and any on its default, as the shell spells them."""
    # An entry of `Args:`, or of a list in one, goes on while its lines are indented further.
    entry = re.search(rf"^( +)(?:- )?{name}: (.*(?:\n\1 .*)*)", inspect.getdoc(call) or "", re.M)
    meaning = " ".join(entry[2].split()) if entry else ""  # `python -OO` drops docstrings.
    first, *others = re.split(r'(?<=\.) (?=[A-Z"`])', meaning)
    defaults = (other for other in others if other.startswith(("The default", "By default")))
    text = re.sub(r'"([^" ]+)"', r"\1", " ".join([first, *defaults]))
    for other in inspect.signature(call).parameters:
        text = text.replace(f"`{other}`", "SOURCE" if other == "source" else f"`{other}=`")
    return show.with_flags(text)


def _take(values: dict[str, Any], wanted: Iterable[Flag]) -> dict[str, Any]:
    return {flag.name: values.pop(flag.name) for flag in wanted if flag.name in values}


def _check_output(path: str, flag: str) -> None:
    """Refuse a file that cannot be written, or that is one of the command's other files."""
    from pathgen.files import STDOUT, check_new_folder, check_writable

    context = click.get_current_context()
    if path == STDOUT and show.wants_json():
        raise click.UsageError(f"--json and `--{flag} -` both need standard output. Drop one.")
    if path in (STDOUT, "/dev/stdout"):
        show.report_to_stderr()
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
    if os.path.isdir(path) and flags.may_write_folder(context):
        check_new_folder(path)
    else:
        check_writable(path)


def default_out(pattern: str, stem: str | None = None) -> str:
    """Return the name of an output that the user did not name, and that replaces no other data.

    A `stem` takes the place of {} in the pattern.
    """
    path = pattern if stem is None else pattern.format(re.sub(r"[^\w-]", "_", stem))
    note_default_name()
    _check_output(path, "out")
    return path


def _is_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT


def refuse(names: Iterable[str], reason: str) -> None:
    """Stop if one of these flags was given, since it would do nothing."""
    for name in filter(_is_given, names):
        raise click.UsageError(f"--{name.replace('_', '-')} {reason}. Drop it.")
