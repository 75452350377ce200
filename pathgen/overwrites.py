"""Keeping outputs off the files that a run reads. `files.py` reports here whatever it opens.

A *run* is one command or, in Python, the writing of one output.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from pathgen.errors import PathgenError

StrPath = str | os.PathLike[str]
# The same under every name and link. The time tells it from a later file with the same inode.
Identity = tuple[int, int, int]


@dataclass
class _Run:
    inputs: set[Identity] = field(default_factory=set)
    outputs: dict[Identity, StrPath] = field(default_factory=dict)
    names_are_default: bool = False


_run: ContextVar[_Run | None] = ContextVar("run", default=None)
_protected: set[Identity] = set()


@contextmanager
def one_run() -> Iterator[None]:
    """Start a run, or go on with the one that is under way."""
    token = _run.set(_run.get() or _Run())
    try:
        yield
    finally:
        _run.reset(token)


def note_input(path: StrPath) -> None:
    """Refuse if the run means to replace this file, now or later."""
    if (run := _run.get()) and (identity := _identity(path)):
        if identity in run.outputs:
            raise _would_be_lost(run.outputs[identity])
        run.inputs.add(identity)


def protect(path: StrPath) -> None:
    """As `note_input`, but for all later runs too, since the file is loaded once and then kept."""
    note_input(path)
    if identity := _identity(path):
        _protected.add(identity)


def note_output(path: StrPath) -> None:
    """Refuse if the run has read this file, or goes on to."""
    if identity := _identity(path):
        run = _run.get() or _Run()
        if identity in run.inputs or identity in _protected:
            raise _would_be_lost(path)
        run.outputs[identity] = path


def note_default_name() -> None:
    """The user did not name this run's outputs, and so has not asked to replace anything."""
    if run := _run.get():
        run.names_are_default = True


def must_be_new(path: StrPath) -> bool:
    """Whether this output may not replace other data. A .meta.json shares its file's fate."""
    run = _run.get()
    return bool(run and run.names_are_default) and not str(path).endswith(".meta.json")


def _identity(path: StrPath) -> Identity | None:
    try:
        status = os.stat(path)
    except OSError:
        return None  # Whoever opens it says what is wrong.
    is_file = stat.S_ISREG(status.st_mode)
    return (status.st_dev, status.st_ino, status.st_mtime_ns) if is_file else None


def _would_be_lost(path: StrPath) -> PathgenError:
    return PathgenError(f"{path} is an input, and would be lost. Give the output another name.")
