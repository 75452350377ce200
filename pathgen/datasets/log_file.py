"""The episodes of a pose log, whatever its format."""

import re
from collections.abc import Iterator
from pathlib import Path

from pathgen.datasets.episode import FIRST_POSE, Episode, episode_along, problem_with
from pathgen.datasets.logs.shared.log import LogFormat, trajectory_of
from pathgen.datasets.logs.shared.table import head_of
from pathgen.errors import PathgenError, naming
from pathgen.registry import LOG_FORMATS
from pathgen.routes.segments import segments_of


def log_format(path: Path) -> LogFormat | None:
    """Return None for a file that is no pose log, such as one of JSON."""
    if path.is_dir():
        return LOG_FORMATS["ros"] if (path / "metadata.yaml").is_file() else None
    name = path.name.lower().removesuffix(".gz")
    formats = [known for known in LOG_FORMATS.values() if name.endswith(known.endings)]
    if not (formats and formats[0].fits):
        return next(iter(formats), None)
    lines = head_of(path)
    if re.match(r"\s*[\[{]", "".join(lines)):
        return None
    for known in formats:
        if known.fits and known.fits(lines):
            return known
    raise PathgenError(
        f"{path} is no pose log that pathgen knows. Give it a header that names the columns x and "
        "y, or give a .txt with TUM's 8 numbers or KITTI's 12 on each line."
    )


class LogFile:
    """A log is read and checked once. Its episodes have no instructions, and count from 1."""

    def __init__(
        self,
        path: Path,
        known: LogFormat,
        frame: str | None,
        topic: str | None,
        segment: float | None,
        scale: float | None,
    ) -> None:
        if topic is not None and not known.has_topics:
            raise PathgenError(f"{path} is no ROS recording, so it has no topics. Drop `topic=`.")
        if segment is not None and not segment >= 1:
            raise PathgenError(f"`segment=` is {segment}. Give 1 metre or more.")
        self._path, self._segment = path, segment
        self._trajectory = trajectory_of(path, known.read(path, topic), frame, scale)

    def __iter__(self) -> Iterator[Episode]:
        with naming(self._path):
            for number, (first, part) in enumerate(segments_of(self._trajectory, self._segment), 1):
                episode = episode_along(part, number)
                if part is not self._trajectory:
                    episode.extra[FIRST_POSE] = first
                if problem := problem_with(episode):
                    raise PathgenError(problem)
                yield episode
