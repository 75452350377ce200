"""Reading users' files, and writing files that appear whole or not at all."""

import filecmp
import gzip
import io
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, BinaryIO, TextIO, cast, get_args, get_origin

import msgspec

from pathgen import limits
from pathgen.errors import PathgenError
from pathgen.overwrites import StrPath as StrPath
from pathgen.overwrites import must_be_new, note_input, note_output, one_run

STDOUT = "-"
RECORD_ENDINGS = ".json", ".jsonl", ".ndjson"
_decoder = cache(msgspec.json.Decoder)  # Making one takes longer than decoding a record.
# A whole file that waits for the end of `together`: its scratch path, its name and its cleanup.
_Waiting = tuple[Path, StrPath, ExitStack]
_waiting: ContextVar[list[_Waiting] | None] = ContextVar("waiting", default=None)


class NotText(PathgenError):
    """A file that should be text is not."""


def is_gzip(path: StrPath) -> bool:
    return str(path).lower().endswith(".gz")


def is_json_lines(path: StrPath) -> bool:
    return str(path).lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))


def edits_path(path: StrPath) -> Path:
    """Return the file in which a repair that wrote `path` lists its edits."""
    return Path(f"{Path(path)}.edits.jsonl")


def check_ending(path: StrPath, endings: tuple[str, ...] = RECORD_ENDINGS) -> None:
    """Refuse an output whose name promises another format."""
    ending = Path(str(path).lower().removesuffix(".gz")).suffix
    if ending and ending not in endings and not is_stream(path):
        raise PathgenError(
            f"Cannot write {path} as {ending}. End its name in one of {', '.join(endings)}. "
            "Add .gz to compress it."
        )


class _Unpacking(gzip.GzipFile):
    """Stops at a file that swells as no real data does."""

    def __init__(self, path: StrPath) -> None:
        super().__init__(path, "rb")
        self.unpacked = 0
        self._most = os.path.getsize(path) * limits.MAX_GZIP_RATIO  # A pipe's size is 0.

    def read1(self, size: int = -1) -> bytes:
        piece = super().read1(size)
        self.unpacked += len(piece)
        if self.unpacked > limits.ANY_RATIO_BYTES and 0 < self._most < self.unpacked:
            raise PathgenError(
                f"{self.name} unpacks to over {limits.MAX_GZIP_RATIO} times its size, which is "
                "the limit. If it is sound, unpack it with gunzip."
            )
        return piece


@contextmanager
def reading(path: StrPath) -> Iterator[io.TextIOWrapper]:
    """Open a UTF-8 text file, gzipped if its name ends in .gz."""
    note_input(path)
    try:
        with (
            _Unpacking(path) if is_gzip(path) else open(path, "rb") as raw,
            io.TextIOWrapper(raw, encoding="utf-8-sig") as stream,
        ):
            yield stream
    except UnicodeDecodeError:
        raise NotText(
            f"{path} is not UTF-8 text. Save it as UTF-8 or, if it is gzipped, end its name in .gz."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise PathgenError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise PathgenError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_text(path: StrPath) -> str:
    with reading(path) as stream:
        return whole_text(stream, path)


def whole_text(stream: TextIO, path: StrPath, already_read: str = "") -> str:
    pieces, size = [already_read], len(already_read)
    while piece := stream.read(2**23):
        pieces.append(piece)
        if (size := size + len(piece)) > limits.MAX_WHOLE_BYTES:
            raise PathgenError(
                f"{path} is over the limit of {limits.MAX_WHOLE_BYTES / 1e9:g} GB for a file that "
                "is read whole. Split it. Arrays of records and JSON Lines have no such limit."
            )
    return "".join(pieces)


def decode(text: str | bytes | msgspec.Raw, schema: Any, where: StrPath) -> Any:
    """Return JSON as `schema`, or raise an error that names `where` and the field."""
    try:
        return _decoder(schema).decode(text)
    except msgspec.ValidationError as error:
        if get_origin(schema) is dict and "$[...]" in str(error):  # msgspec leaves out the key.
            for key, value in decode(text, dict[str, msgspec.Raw], where).items():
                decode(value, get_args(schema)[1], f"{where}, at {key}")
        raise PathgenError(f"{where}: {error}. Correct that field.") from None
    except UnicodeDecodeError:
        raise NotText(f"{where} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise limits.too_deep(where) from None
    except msgspec.DecodeError as error:
        raise PathgenError(f"{where} is not valid JSON{_explain(error, text)}") from None


def _explain(error: Exception, text: str | bytes | msgspec.Raw) -> str:
    """Turn the decoder's byte offset into a line, a field and a remedy."""
    raw = text.encode() if isinstance(text, str) else bytes(text)
    if not raw.strip():
        return ": it is empty. Copy it again, or run what should have written it."
    offset = re.search(r"\(byte (\d+)\)", str(error))
    at = int(offset[1]) if offset else len(raw)
    keys = re.findall(rb'"(\w+)"\s*:', raw[max(0, raw.rfind(b"{", 0, at)) : at])
    place = " at its line {}".format(raw.count(b"\n", 0, at) + 1) if b"\n" in raw.rstrip() else ""
    place += f", in or after field `{keys[-1].decode()}`" if keys else ""
    if raw[at:].startswith((b"NaN", b"Infinity")):
        return f"{place}: a number is not finite (byte {at}). Replace its NaN or Infinity."
    return f"{place}: {error}. Correct it, or copy the file again if it was cut short."


def read_json(path: StrPath, schema: Any = Any) -> Any:
    return decode(read_text(path), schema, path)


def is_stream(path: StrPath) -> bool:
    """Whether it is standard output, a pipe or a device, which cannot be replaced."""
    target = Path(path)
    return path == STDOUT or (target.exists() and not target.is_file() and not target.is_dir())


def check_writable(path: StrPath) -> None:
    """Fail now, and not after the work, if `path` cannot be written."""
    with write_errors(path):
        if not is_stream(path):
            note_output(path)
            TemporaryFile(dir=_target_of(path).parent).close()


def check_new_folder(path: StrPath) -> None:
    """Fail now if a folder cannot be made at `path`. Only an empty one is ever replaced."""
    if is_stream(path) or str(path).lower().removesuffix(".gz").endswith(RECORD_ENDINGS):
        raise PathgenError(f"This output is a folder, and {path} names none. Give `out=` one.")
    with write_errors(path):
        target = _target_of(path, is_folder=True)
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise PathgenError(f"{path} is already there. Remove it, or give `out=` a new name.")
        if target == Path.cwd() or os.path.ismount(target):
            raise PathgenError(f"{path} cannot be replaced. Give `out=` a new folder inside it.")
        TemporaryFile(dir=target.parent).close()


@contextmanager
def writing_folder(path: StrPath) -> Iterator[Path]:
    """Yield an empty folder, which becomes `path` only if the block succeeds."""
    check_new_folder(path)
    with write_errors(path), scratch_for(path, is_folder=True) as folder:
        folder.mkdir()
        yield folder


@contextmanager
def writing(path: StrPath, updates: bool = False) -> Iterator[BinaryIO]:
    """Open a stream that replaces `path` only if the block succeeds. A name in .gz is compressed.

    A file that the run reads is refused, unless this `updates` it, as a checkpoint does.
    """
    with one_run(), write_errors(path):
        if not updates and path != STDOUT:
            note_output(path)
        with _open_stream(path) if is_stream(path) else _open_scratch(path) as stream:
            if is_gzip(path):
                # No name and no time in the header, so that equal content gives equal bytes.
                with gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield stream


@contextmanager
def together() -> Iterator[None]:
    """None of the files that the block writes appears unless all of it succeeds."""
    if _waiting.get() is not None:
        yield
        return
    waiting: list[_Waiting] = []
    token = _waiting.set(waiting)
    try:
        with one_run():
            yield
        names = {Path(path) for _, path, _ in waiting}
        for scratch, path, _ in waiting:
            with write_errors(path):
                os.replace(scratch, Path(path).resolve())
                # The edits of the file that has gone would pass for this one's.
                if edits_path(path) not in names and os.path.isfile(edits_path(path)):
                    edits_path(path).unlink()
    finally:
        _waiting.reset(token)
        for _, _, cleanup in waiting:
            cleanup.close()


@contextmanager
def _open_stream(path: StrPath) -> Iterator[BinaryIO]:
    if path != STDOUT:
        with open(path, "wb") as stream:
            yield stream
    elif isinstance(sys.stdout.buffer, io.FileIO):  # Unbuffered, a write may stop half way.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


@contextmanager
def _open_scratch(path: StrPath) -> Iterator[BinaryIO]:
    target = _target_of(path)
    with scratch_for(path) as scratch:
        with open(scratch, "wb") as stream:
            with suppress(OSError, AttributeError):  # It may be new, and Windows has no groups.
                shutil.copymode(target, scratch)
                shutil.chown(scratch, group=target.stat().st_gid)
            yield stream
        if must_be_new(path) and target.exists() and not filecmp.cmp(scratch, target, False):
            raise PathgenError(
                f"{path} is already there, and holds other data. Give `out=` another name, or "
                "this one to replace it."
            )


@contextmanager
def scratch_for(path: StrPath, is_folder: bool = False) -> Iterator[Path]:
    """Yield where to make a file or a folder, which becomes `path` if the block succeeds."""
    target = _target_of(path, is_folder)
    note_output(edits_path(path))
    with ExitStack() as cleanup:
        # A file in a temporary folder gets the usual permissions, and a temporary file would not.
        folder = cleanup.enter_context(TemporaryDirectory(".part", ".pathgen-", target.parent))
        scratch = Path(folder, target.name)
        yield scratch
        with together():
            cast(list[_Waiting], _waiting.get()).append((scratch, path, cleanup.pop_all()))


def _target_of(path: StrPath, is_folder: bool = False) -> Path:
    """Return the file that `path` names, through any links. Refuse one that cannot be replaced."""
    target = Path(path).resolve()
    if target.is_dir() and not is_folder:
        raise PathgenError(f"Cannot write {path}: it is a folder. Give `out=` a name that is new.")
    if not target.parent.is_dir():
        raise PathgenError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
    if target.exists() and not os.access(target, os.W_OK):
        raise PathgenError(f"Cannot write {path}: it is read-only. Choose another `out=`.")
    return target


@contextmanager
def write_errors(path: StrPath) -> Iterator[None]:
    """Turn an OSError from the block into an error that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has all that it wants, as with `| head`.
    except OSError as error:
        name = "standard output" if path == STDOUT else path
        raise PathgenError(
            f"Cannot write {name}: {error.strerror}. Mend that or choose another `out=`."
        ) from None
