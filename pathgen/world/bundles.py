"""Labels that come as many files, and are kept as one archive."""

import gzip
import hashlib
import io
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

from pathgen.world.labels import MAX_MEMBER_BYTES

Members = dict[str, bytes]  # By file name.


def members_of(archive: bytes, folder: str) -> Members:
    """The JSON files in folders of that name. A damaged archive has none."""
    try:
        return dict(_members(archive, folder))
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        return {}


def _members(archive: bytes, folder: str) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        for member in opened:
            path = PurePosixPath(member.name)
            wanted = path.parent.name == folder and path.suffix == ".json" and member.isfile()
            if (
                wanted
                and member.size <= MAX_MEMBER_BYTES
                and (stream := opened.extractfile(member))
            ):
                yield path.name, stream.read()


def checksum(members: Members) -> str:
    """Of names and contents, since an archive's own bytes can change."""
    rows = (f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members))
    return hashlib.sha256("".join(rows).encode()).hexdigest()


def pack(members: Members, folder: str) -> bytes:
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as opened:
        for name, content in sorted(members.items()):
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(content)
            opened.addfile(member, io.BytesIO(content))
    return gzip.compress(plain.getvalue(), compresslevel=4, mtime=0)
