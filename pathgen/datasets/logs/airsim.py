"""AirSim's airsim_rec.txt, as its PawnSimApi.cpp writes it: milliseconds, and poses in NED."""

from dataclasses import replace
from pathlib import Path

from pathgen.datasets.logs import LogFormat, Poses, headed_csv
from pathgen.errors import PathgenError
from pathgen.tables import texts


def read(path: Path, topic: str | None) -> Poses:
    table = headed_csv.pose_table(path)
    assert table
    for at, heading in enumerate(table.header):
        if headed_csv.words_of(heading) in ("vehiclename", "vehicle_name"):
            cells = (texts(block[at]).unique().to_pylist() for _, block in table.blocks())
            names = sorted({name for part in cells for name in part if name and name[0] != "#"})
            if len(names) > 1:
                raise PathgenError(f"{path} mixes {', '.join(names[:5])}. Keep one vehicle's rows.")
    return replace(headed_csv.read(path, topic, tick=1e-3), frame="ned")


def fits(path: Path) -> bool:
    table = headed_csv.pose_table(path)
    header = table.header if table else []
    names = {headed_csv.words_of(heading).replace("_", "") for heading in header}
    # Anyone might write pos_x and q_w, so it takes AirSim's capitals or one of its other columns.
    is_signed = {"POS_X", "Q_W"} <= {*header} or bool(names & {"vehiclename", "imagefile"})
    return is_signed and {"posx", "posy", "posz", "qw"} <= names


FORMAT = LogFormat((".csv", ".tsv", ".txt"), read, fits)
