"""AirSim's airsim_rec.txt, as its PawnSimApi.cpp writes it: milliseconds, and poses in NED."""

from dataclasses import replace
from pathlib import Path

from pathgen.datasets.logs import LogFormat, Poses, headed_csv


def read(path: Path, topic: str | None) -> Poses:
    return replace(headed_csv.read(path, topic, tick=1e-3), frame="ned")


def fits(path: Path) -> bool:
    table = headed_csv.pose_table(path)
    header = table.header if table else []
    names = {headed_csv.words_of(heading).replace("_", "") for heading in header}
    # Anyone might write pos_x and q_w, so it takes AirSim's capitals or one of its other columns.
    is_signed = {"POS_X", "Q_W"} <= {*header} or bool(names & {"vehiclename", "imagefile"})
    return is_signed and {"posx", "posy", "posz", "qw"} <= names


FORMAT = LogFormat((".csv", ".tsv", ".txt"), read, fits)
