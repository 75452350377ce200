"""Scratch files, which take the place of their targets once they are whole."""

import filecmp
import glob
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pathgen.errors import PathgenError
from pathgen.overwrites import StrPath


class Scratch:
    """A hidden file beside `path`. It is locked while it is open, so one that is not locked was
    left by a killed run."""

    def __init__(self, path: StrPath) -> None:
        self.target = target = Path(path).resolve()
        if target.is_dir():
            raise PathgenError(f"Cannot write {path}: it is a folder. Give `out=` a file name.")
        if not target.parent.is_dir():
            raise PathgenError(
                f"Cannot write {path}: there is no folder {target.parent}. Create it."
            )
        if target.exists() and not os.access(target, os.W_OK):
            raise PathgenError(f"Cannot write {path}: it is read-only. Choose another `out=`.")
        _clear_abandoned(target)
        self._path = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
        self.stream: BinaryIO = self._path.open("wb")
        with suppress(OSError):  # Some cluster file systems have no locks.
            _lock(self.stream)
        # Before any content, so that a private file is never open to others.
        with suppress(OSError, AttributeError):  # Windows has no groups.
            shutil.copymode(target, self._path)
            shutil.chown(self._path, group=target.stat().st_gid)

    def differs(self) -> bool:
        """Whether publishing would replace other content."""
        self.stream.flush()
        return self.target.exists() and not filecmp.cmp(self._path, self.target, shallow=False)

    def publish(self) -> None:
        self.stream.close()
        self._path.replace(self.target)

    def discard(self) -> None:
        """Harmless after `publish`."""
        with suppress(OSError):
            self.stream.close()
        self._path.unlink(missing_ok=True)


def _clear_abandoned(target: Path) -> None:
    for old in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            with old.open("r+b") as stream:
                _lock(stream)
            old.unlink()


def _lock(stream: BinaryIO) -> None:
    if sys.platform != "win32":  # There an open file cannot be removed anyway.
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
