"""Pictures in a folder, which are named by their times or listed with them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pathgen.datasets.cameras.camera import Camera, Picture
from pathgen.datasets.logs import in_seconds
from pathgen.errors import PathgenError, counted, warn
from pathgen.files import NotText, read_text
from pathgen.overwrites import note_input, protect
from pathgen.world.geometry import Floats

ENDINGS = ".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"
# Where TUM, EuRoC, AirSim and KITTI keep their lists and their pictures.
_LISTS = "rgb.txt", "mav0/cam0/data.csv", "cam0/data.csv", "data.csv", "airsim_rec.txt"
_BARE_TIMES = "times.txt"
_FOLDERS = ".", "rgb", "data", "images", "image_2", "image_0"
_TICKS = {"data.csv": 1e-9, "airsim_rec.txt": 1e-3}
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_TIME = re.compile(r"\d+(\.\d*)?(e[-+]?\d+)?", re.IGNORECASE)


class FolderCamera(Camera):
    def __init__(
        self, source: Path, files: list[str], times: Floats, is_numbered: bool = False
    ) -> None:
        self.name, self.times, self.is_numbered = os.path.abspath(source), times, is_numbered
        self.files = files

    def _pictures(self, frames: Sequence[int]) -> Iterator[Picture]:
        for file in (self.files[frame] for frame in frames):
            try:
                yield Picture(file, Path(file).read_bytes())
            except OSError as error:
                raise PathgenError(f"Cannot read {file}: {error.strerror}. Restore it.") from None


def frames_in(folder: Path) -> Camera:
    """Open an episode's frames, in the order of their names. Their times are 0, 1, 2 and so on."""
    files = sorted(_pictures_in(folder))
    for file in files:
        note_input(file)
    return FolderCamera(folder, files, np.arange(len(files), dtype=float), is_numbered=True)


def list_or_folder(path: Path) -> Path:
    """Return the list or the pictures' folder that a dataset's folder holds."""
    if not path.is_dir():
        return path
    for name in _LISTS:
        if (path / name).is_file() and any(each for _, _, each in _rows(path / name)):
            return path / name
    return _folder_of_pictures(path)


def open_pictures(path: Path) -> Camera:
    camera = _named(path) if path.is_dir() else _by_list(path)
    for file in str(path), *camera.files:
        protect(file)
    return camera


def _by_list(path: Path) -> FolderCamera:
    try:
        rows = _rows(path)
    except NotText:
        raise PathgenError(
            f"{path} is no list of pictures. Give `camera=` their folder or a list. For a video, "
            "first save its frames under their times."
        ) from None
    if any(name for _, _, name in rows):
        return _listed(path, rows)
    if rows and path.name == _BARE_TIMES:
        return _named(_folder_of_pictures(path.parent))
    raise PathgenError(
        f"{path} lists no pictures. Each line needs a time and a picture's name, as in "
        "`1305031102.175 rgb/1.png`."
    )


def _pictures_in(folder: Path) -> list[str]:
    try:
        names = os.listdir(folder) if folder.is_dir() else []
    except OSError as error:
        raise PathgenError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    # macOS leaves a hidden twin beside each file.
    names = [name for name in names if name.lower().endswith(ENDINGS) and name[0] != "."]
    return [os.path.join(folder, name) for name in names]


def _folder_of_pictures(dataset: Path) -> Path:
    for name in (*_FOLDERS[1:], "."):  # A dataset's own folder may hold a plot or a map.
        if _pictures_in(dataset / name):
            return dataset / name
    raise PathgenError(
        f"{dataset} has no pictures, and no list of them such as rgb.txt or cam0/data.csv. Give "
        "`camera=` the pictures' folder or their list."
    )


def _named(folder: Path) -> FolderCamera:
    files = _pictures_in(folder)
    stamps = [_number_in(file) for file in files]
    files, numbers = _sorted(files, [*map(float, stamps)])
    if len(twins := np.flatnonzero(np.diff(numbers) == 0)):
        raise PathgenError(
            f"{files[twins[0]]} and {os.path.basename(files[twins[0] + 1])} have the same number "
            "in their names. Give `camera=` a folder with one camera's pictures, or their list."
        )
    # Whole numbers are times if they are dates, or as far apart as microseconds are.
    is_whole = all(stamp.isdigit() for stamp in stamps)
    if not is_whole or numbers[-1] >= 1e9 or np.median(np.diff(numbers, prepend=0)) >= 1e4:
        return FolderCamera(folder, files, in_seconds(numbers))
    for place in folder, folder.parent:
        if (place / _BARE_TIMES).is_file():
            return FolderCamera(folder, files, _bare_times(place / _BARE_TIMES, len(files)))
    for name in _LISTS:
        if (folder.parent / name).is_file():
            rows = _rows(folder.parent / name)
            if _files_of(folder.parent, rows)[:1] == files[:1]:
                return _listed(folder.parent / name, rows)
    return FolderCamera(folder, files, numbers, is_numbered=True)


def _number_in(file: str) -> str:
    """The longest is the time in a name such as cam0_1597175835439533700.jpg."""
    numbers = _NUMBER.findall(os.path.splitext(os.path.basename(file))[0])
    if not numbers:
        raise PathgenError(
            f"{file} has no time in its name. Move it away, or give `camera=` a list with a time "
            "and a picture's name on each line."
        )
    return max(reversed(numbers), key=len)


def _sorted(files: list[str], numbers: list[float]) -> tuple[list[str], Floats]:
    order = np.argsort(numbers, kind="stable")
    return [files[at] for at in order], np.array(numbers)[order]


def _bare_times(path: Path, pictures: int) -> Floats:
    times = np.array([time for _, time, _ in _rows(path)], float)
    if len(times) != pictures or not (np.diff(times) >= 0).all():
        raise PathgenError(
            f"{path} must have a time for each of {counted(pictures, 'picture')}, in order, and "
            f"it has {counted(len(times), 'line')}. Correct it."
        )
    return in_seconds(times)


def _rows(path: Path) -> list[tuple[int, float, str]]:
    """Return each line's number, its first number or a NaN, and its first picture's name or ""."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = [cell.strip(' "') for cell in re.split("[\t,;]", line.strip())]
        cells = cells if len(cells) > 1 else line.split()
        time = next((float(cell) for cell in cells if _TIME.fullmatch(cell)), np.nan)
        name = next((cell for cell in cells if cell.lower().endswith(ENDINGS)), "")
        if not line.lstrip().startswith("#") and (name or not np.isnan(time)):
            rows.append((number, time, name))
    return rows


def _files_of(folder: Path, rows: list[tuple[int, float, str]]) -> list[str]:
    """Return the paths of the rows' pictures, in the first of the usual folders that has any."""
    names = [name for _, _, name in rows]
    for place in _FOLDERS:
        files = [os.path.normpath(os.path.join(folder, place, name)) for name in names]
        if any(map(os.path.isfile, files)):
            return files
    return []


def _listed(path: Path, rows: list[tuple[int, float, str]]) -> FolderCamera:
    for line, time, name in rows:
        if not np.isfinite(time):
            raise PathgenError(f"{path}, line {line} has no time for {name}. Add it.")
    if not (files := _files_of(path.parent, rows)):
        name = next(name for _, _, name in rows if name)
        raise PathgenError(f"{path} lists pictures that are not there, such as {name}. Copy them.")
    is_there = np.array([*map(os.path.isfile, files)])
    if not is_there.all():
        warn(
            f"{path}: {counted(int((~is_there).sum()), 'row')}, from line "
            f"{rows[is_there.argmin()][0]} on: no picture is there, so the frame is missing."
        )
    kept = np.flatnonzero(is_there)
    files, times = _sorted([files[at] for at in kept], [rows[at][1] for at in kept])
    tick = _TICKS.get(path.name) if (times % 1 == 0).all() else None
    return FolderCamera(path, files, in_seconds(times, tick))
