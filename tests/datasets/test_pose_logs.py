"""One drive, written in each format and frame by that format's own conventions."""

import csv
import gzip
import io
import json
import math
import random
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import pathgen
from examples.drives import Drive, random_drive

pytestmark = pytest.mark.usefixtures("run")

# It starts facing east, turns left on the spot to face north, and then goes left and right.
TRACK = np.vstack([np.zeros((9, 2)), Drive([6, 4, 6], [-90, 90], 0.4).positions(0.1)])
EAST, NORTH, UP = *TRACK.T, np.zeros(len(TRACK))
YAW = np.r_[np.linspace(0, math.pi / 2, 10), np.arctan2(np.diff(NORTH), np.diff(EAST))[9:]]
TIME = 100 + np.arange(len(TRACK)) / 10
SIN, COS = np.sin(YAW / 2), np.cos(YAW / 2)
SAID = ["left", "left", "right"]


def table(*columns, header=None, separator=" "):
    rows = (separator.join(f"{value:.5f}" for value in row) for row in zip(*columns, strict=True))
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


TUM = table(TIME, EAST, NORTH, UP, UP, UP, SIN, COS, header="# timestamp tx ty tz qx qy qz qw")
CSV = table(TIME, EAST, NORTH, YAW, header="time,x,y,yaw", separator=",")
# A camera has x to the right, y down and z ahead. Here ahead is east, so right is south.
CAMERA = -NORTH, -UP, EAST
AIRSIM = "VehicleName\tTimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tQ_W\tQ_X\tQ_Y\tQ_Z\tImageFile\n" + "".join(
    f"Car\t{time * 1000:.0f}\t{north}\t{east}\t0\t{math.cos(half)}\t0\t0\t{math.sin(half)}\ta;b\n"
    for time, north, east, half in zip(TIME, NORTH, EAST, (math.pi / 2 - YAW) / 2, strict=True)
)
NED = TIME * 1e6, NORTH, EAST, -UP, math.pi / 2 - YAW
LOGS = {
    "airsim_rec.txt": (AIRSIM, None),
    "aligned.txt": (TUM.replace(" ", " \t  ").replace("\n", " \n  "), None),
    "remarks.tum": (TUM.replace("0\n", "0 # Sure.\n"), None),
    "odom_ned.csv": (
        table(EAST, -NORTH, -UP, -YAW, header="x y z yaw")
        .replace("\n", " odom_ned\n")
        .replace("odom_ned", "field.header.frame_id", 1),
        None,
    ),
    "commas.tum": (TUM.replace(" ", ", "), None),
    "plotjuggler.csv": (
        table(
            *(TIME, UP, UP, SIN, COS, YAW, np.degrees(YAW), EAST, NORTH, UP + 1),
            separator=",",
            header="__time,"
            + "".join(f"/odom/pose/pose/orientation/{it}," for it in (*"xyzw", "yaw", "yaw_deg"))
            + "/odom/pose/pose/position/x,/odom/pose/pose/position/y,/odom/twist/twist/linear/x",
        ),
        None,
    ),
    "a.tum": (TUM, None),
    "fenced.tum": (f"```\n{TUM}```\n", None),
    "fenced.csv": (f"```csv\n{CSV}```", None),
    "tum.csv": (TUM.partition("\n")[2], None),
    "labelled.txt": (TUM.replace("#", "# format:"), None),
    "px4.csv": (table(*NED, UP, UP, header="timestamp x y z heading xy_valid z_valid"), None),
    "a_vehicle_local_position_setpoint_0.csv": (table(*NED, header="timestamp x y z yaw"), None),
    "px4_plotjuggler.csv": (
        table(TIME, *NED[1:], header="t vehicle_local_position/x y z yaw"),
        None,
    ),
    "compass.csv": (table(TIME, *NED[1:], header="t north_m east_m down_m yaw"), None),
    "bom.txt": ("\ufeff" + TUM.replace("\n", "\r\n\r\n"), None),
    "slam.txt": (table(TIME, *CAMERA, UP, -SIN, UP, COS), "camera"),
    "a.csv": (CSV, None),
    "EXCEL.CSV": ("Run 4\n\n" + CSV.upper().replace(",", ";").replace(".", ",") + ";;;\n", None),
    "units.tsv": (
        table(
            EAST * 100,
            NORTH * 100,
            np.degrees(YAW),
            header="X (cm)\tY (cm)\tYaw [deg]",
            separator="\t",
        ),
        None,
    ),
    "rostopic.csv": (
        table(
            EAST,
            NORTH,
            UP,
            UP,
            SIN,
            COS,
            separator=",",
            header=",".join(
                [f"field.pose.position.{axis}" for axis in "xy"]
                + [f"field.pose.orientation.{axis}" for axis in "xyzw"]
            ),
        ),
        None,
    ),
    "euroc.csv": (
        table(
            TIME * 1e9,
            EAST,
            NORTH,
            UP,
            COS,
            UP,
            UP,
            SIN,
            UP,
            separator=",",
            header="#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], "
            "q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]",
        ),
        None,
    ),
    "habitat.csv": (table(-NORTH, UP, -EAST, YAW, header="x y z yaw"), "habitat"),
    "ned.csv": (table(EAST, -NORTH, -UP, -YAW, header="x y z yaw"), "ned"),
    "unity.csv": (table(-NORTH, UP, EAST, -YAW, header="x y z yaw"), "unity"),
    "unreal.csv": (table(EAST, -NORTH, UP, -YAW, header="x y z yaw"), "unreal"),
}


def sides(source, **options):
    (episode,) = pathgen.describe(pathgen.read(source, **options), instructions=1)
    return re.findall("left|right|around", episode.instructions[0])


@pytest.mark.parametrize("name", LOGS)
def test_every_format_and_frame_gives_the_same_turns(name):
    text, frame = LOGS[name]
    Path(name).write_text(text, encoding="utf-8", newline="")
    assert sides(name, frame=frame) == SAID


@pytest.mark.parametrize(
    "header",
    [
        "t (\N{MICRO SIGN}s),x (cm),y (cm),yaw (°)",
        "t,x,y,yaw\nus,cm,cm,deg",
        "t,x,y,yaw\n[μs],[cm],[cm],[°]",
        "t,x,y,yaw\n# us, cm, cm, deg",
        "t_us,x_cm,y,yaw_deg\n-,cm,cm",
        "t_us,x_cm,y_cm,yaw_deg\n# A note, on the run, of today",
    ],
)
def test_units_are_read_beside_a_name_or_under_it(header):
    Path("a.csv").write_text(f"{header}\n0,0,0,0\n9e6,600,0,0\n2e7,600,500,90", encoding="utf-8")
    (episode,) = pathgen.read("a.csv")
    assert np.array(episode.positions).tolist() == [[0, 0, 0], [6, 0, 0], [6, 5, 0]]
    assert episode.trajectory().times == pytest.approx([0, 9, 20])
    assert np.cos(episode.trajectory().headings) == pytest.approx([0, 0, 1], abs=1e-5)


def times_of(name):
    (episode,) = pathgen.read(name)
    return episode.trajectory().times


@pytest.mark.parametrize("start", [0, 1.7e9], ids=["since boot", "since 1970"])
@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e9])
def test_times_come_out_as_seconds(start, per_second):
    ticks = (start + TIME) * per_second
    unit = "_ms" if (start, per_second) == (0, 1e3) else ""  # Their size does not show it.
    Path("a.csv").write_text(table(ticks, EAST, NORTH, header=f"time{unit} x y"))
    Path("a.tum").write_text(table(ticks, EAST, NORTH, UP, UP, UP, SIN, COS))
    for name in ["a.csv"] if unit else ["a.csv", "a.tum"]:
        assert times_of(name) - start == pytest.approx(TIME, abs=1e-3)


@pytest.mark.parametrize(
    "header",
    [
        "%time,field.pose.position.x,field.pose.position.y,field.pose.position.z",
        "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m]",
    ],
)
def test_rostopic_and_euroc_count_nanoseconds(header):
    Path("a.csv").write_text(f"{header}\n1000000000,0,0,0\n9000000000,6,0,0\n")
    assert times_of("a.csv") == pytest.approx([1, 9])


@pytest.mark.parametrize("date", ["1970-01-02 00:00:{}", "1970-01-02T01:00:{}+01:00"])
def test_dates_are_seconds(date):
    Path("a.csv").write_text(f"time,x,y\n{date.format('00')},0,0\n{date.format('07.5')},6,0\n")
    assert times_of("a.csv") == pytest.approx([86400, 86407.5])


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    "position",
    [
        lambda x, y: {"x": x, "y": y},
        lambda x, y: {"position": {"x": x, "y": y}},
        lambda x, y: {"position": [x, y]},
        lambda x, y: {"pose": {"position": [x, y, 1.0]}},
    ],
)
def test_a_pose_in_each_record(name, position):
    records = [
        {"timestamp": time, "yaw": yaw, "tags": ["a"], "note": None} | position(x, y)
        for time, x, y, yaw in np.c_[TIME, EAST, NORTH, YAW].tolist()
    ]
    parquet.write_table(pa.Table.from_pylist(records), "a.parquet")
    records[3]["note"], records[4]["note"] = 7, "A door."
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert sides(name) == SAID and times_of(name) == pytest.approx(TIME)


@pytest.mark.filterwarnings("ignore:.*quotes make")
@pytest.mark.parametrize("seed", range(12))
def test_other_columns_hide_no_row_and_move_no_line(seed, monkeypatch):
    monkeypatch.setattr("pathgen.tables.BLOCK_CHARACTERS", 1 + 40 * seed)
    draw, stream = random.Random(seed), io.StringIO()
    writer = csv.writer(stream, delimiter=",;\t"[seed % 3], lineterminator="\n")
    notes = "", "#1 door", "#N/A", "2026-01-01", 'a 5" nail', "a, b; c", "two\nlines", "é"
    writer.writerow(["name", "x", "y", "note"])
    for x in range(40):
        writer.writerow([draw.choice(notes), x, 1, *draw.choices(notes, k=draw.randrange(4))])
        stream.write(draw.choice(["", "", "\n", "# A comment.\n"]))
    Path("a.csv").write_text(stream.getvalue(), encoding="utf-8")
    (episode,) = pathgen.read("a.csv")
    assert np.array(episode.positions).tolist() == [[x, 1, 0] for x in range(40)]
    line = stream.getvalue().count("\n") + 1
    writer.writerow(["end", "far", 1])
    Path("a.csv").write_text(stream.getvalue(), encoding="utf-8")
    with pytest.raises(pathgen.PathgenError, match=f"line {line}: 'far'"):
        pathgen.read("a.csv")


def test_blanks_may_leave_out_a_last_note():
    Path("a.txt").write_text("x y speed note\n0 0 1\n6 0 1 door\n6 5 1\n")
    assert sides("a.txt") == ["left"]


def test_openvins_copy_of_euroc_is_a_flight():
    header = "#time(ns),px,py,pz,qw,qx,qy,qz,vx,vy,vz,bwx,bwy,bwz,bax,bay,baz"
    columns = TIME * 1e9, EAST, NORTH, UP, COS, UP, UP, SIN, *[UP] * 9
    Path("a.csv").write_text(table(*columns, header=header, separator=","))
    (episode,) = pathgen.read("a.csv")
    assert episode.trajectory().flying


def test_kitti_and_gzip():
    one, (x, y, z) = UP + 1, CAMERA
    text = table(one, UP, UP, x, UP, one, UP, y, UP, UP, one, z)
    Path("00.txt.gz").write_bytes(gzip.compress(text.encode()))
    assert sides("00.txt.gz") == SAID[1:]


@pytest.mark.parametrize(
    ("first", "is_time"), [(np.arange(len(TIME)), False), (TIME, True), (TIME * 1e9, True)]
)
def test_kitti_after_a_time_or_a_number(first, is_time):
    one, (x, y, z) = UP + 1, CAMERA
    Path("00.txt").write_text(table(first, one, UP, UP, x, UP, one, UP, y, UP, UP, one, z))
    assert sides("00.txt") == SAID[1:]
    assert times_of("00.txt") == (pytest.approx(TIME) if is_time else None)


def with_line(text, number, change):
    lines = text.splitlines()
    lines[number - 1] = change(lines[number - 1])
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.txt", LOGS["slam.txt"][0], "does not fit its frame.* --frame .*camera"),
        ("a.csv", LOGS["habitat.csv"][0], "does not fit its frame"),
        ("a.csv", table(EAST, -NORTH, YAW, header="x y yaw"), "mirrored"),
        ("a.csv", table(EAST, NORTH, np.degrees(YAW), header="x y yaw"), "yaw_deg"),
        (
            "a.tum",
            with_line(TUM, 40, lambda line: "1 " + line.split(" ", 1)[1]),
            "line 40: time runs back",
        ),
        ("a.csv", with_line(CSV, 30, lambda _: "102.8,nan,1,0"), "line 30 has a NaN"),
        ("a.csv", with_line(CSV, 30, lambda _: "102.8,9,1,0"), "line 30: the position jumps"),
        ("a.csv", with_line(CSV, 30, lambda _: "102.8,one,1,0"), "line 30: .*one"),
        ("a.tum", with_line(TUM, 7, lambda line: line + " 3"), "line 7: "),
        ("a.csv", with_line(CSV, 30, lambda _: "#N/A,#N/A,1,0"), "line 30 has #N/A"),
        ("a.csv", "name,x,y\na,0,0\nb,#N/A,0\nc,6,5", "line 3 has #N/A"),
        ("a.tum", with_line(TUM, 2, lambda line: "#N/A" + line[9:]), "line 2 has #N/A"),
        ("a.csv", "t,x,y\n1,0,0\n\n2,,\n3,6,5", "line 4 lacks a number"),
        ("a.csv", "x,y\n0,0\n6\n6,5", "line 3 lacks a number"),
        ("a.csv", 'x,y,name\n0,0,a\n6,0,"b\n6,5,c\n', "line 3: a quote stays open"),
        ("a.csv", 'x,y,name\n0,0,a\n"6,0,b\n6,5,c\n', "line 3: a quote stays open"),
        ("a.txt", '"x" "y"\n"1" 0 0\n"2" 6 0\n"3" 6 5\n', "line 2: .*row names"),
        ("a.csv", "x,y,note\n0,0,0,a\n1,6,0,b\n2,6,5,c\n", "line 2: .*row names"),
        ("a.jsonl", '{"x": 0, "y": 0}\n\n{"x": 6}\n', "line 3 lacks a number"),
        ("a.txt", AIRSIM + AIRSIM.splitlines()[-1].replace("Car", "Van"), "mixes Car, Van"),
        ("a.txt", "t (s) x y v\n1 0 0 1\n9 6 0 1\n", "line 1 has more names"),
        ("a.csv", "t,x,y,robot\n0,0,0,a\n0,0,1,b\n9,6,0,a", "mixes a, b in robot"),
        (
            "a.csv",
            "field.transforms0.child_frame_id,x,y\nbase_link,0,0\nodom,0,0\nbase_link,6,0",
            "mixes base_link, odom",
        ),
        ("a.csv", "x,y,linear,x\n0,0,,1\n6,0,,1", r"x \(column 1\), x \(column 4\)"),
        ("a.csv", TUM.partition("\n")[2].replace(" ", ","), "8 numbers on a line, but no header"),
        ("a.txt", "x y speed\n0 0 1\n6 1\n6 5 1", "line 3 lacks a cell"),
        ("a.txt", "x y speed note\n0 1 a\n6 0 1 b\n6 5 1", "line 2 lacks a cell"),
        ("a.jsonl", '{"position": [0, 0]}\n{"position": [6, 0, 0, 1]}', "line 2: .*no number"),
        ("a.csv", "x,y\nkm,km\n0,0\n6,5", "line 2 is a row of units, with 'km' for x.* cm"),
        ("a.csv", "x_cm,y_cm\nm,m\n0,0\n6,5", "line 2 is a row of units.* header's unit"),
        ("a.txt", "n x y t\nm m s\n1 0 0 0\n2 6 5 9", "line 2 is a row of units, but not one"),
        ("a.csv", "t,x,y\n0,NA,NA\n1,0,0\n9,6,5", "line 2: 'NA' is no number"),
        ("a.csv", "t,x,y\n0,0,\n9,6,", "no value under y"),
        ("a.csv", "x,y,z\n0,0,\n6,5,0", "line 2 lacks a number"),
        ("a.txt", "1 0 0 0 0 1 0 0 0 0 1 0 7.5\n" * 2, "line 1 .* no pose matrix"),
        ("a.csv", "t,x,y\n0,0,0\nn/a,6,0\n9,6,5", "line 3 has no finite time"),
        ("a.csv", "t,x,y,z\n0,0,0\n6,5,0", "line 2 lacks a number"),
        ("a.txt", "t x y z\n0 0 0\n6 5 0", "line 2 lacks a number"),
        ("a.csv", "lat,lon\n1,2\n", "no pose log.*pathgen reads"),
        ("a.csv", "x,y\n", "two or more rows"),
        ("a.csv", "x,y\n1,1\n1,1\n", "never gets"),
        ("a.bag", "text", "no whole ROS recording"),
    ],
    ids=lambda value: value[:25],
)
def test_a_faulty_log_is_refused(run, name, text, problem):
    Path(name).write_text(text)
    result = run("describe", name, "--out", "out.json")
    assert result.exit_code == 2 and re.search(f"{name}.*{problem}", result.output), result.output
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    ("text", "report"),
    [
        ("x,y,name\n0,0,start\n#6,0,door\n# A note.\n6,5,desk\n", "of 1 row, from line 3"),
        ("id x y\n1 0 0\n# 2 6 0\n3 6 5\n", "of 1 row, from line 3"),
        ("x,y,qz,qw\n0,0,0,1\n6,5,0,1\n", "need all of qx"),
        ("name,x,y\na,0,0\nb,6,5\nTotal,6,5\n\n", "line 4 holds totals"),
        ("x,y,z,yaw\n0,0,,\n6,5, ,\n", "no value under z, yaw"),
        ("x,y\n0,0\n6,5,7\n", "1 row, from line 3 on: more cells"),
        ("time,x,y\n1/2/26 10:00,0,0\n1/2/26 10:01,6,5\n", "time is not used"),
        ("__time,x,y,volts\n1,0,0,\n2,,,12\n30,6,5,\n", "1 row, from line 3 on: no pose"),
        ('x,y,name\n0,0,"start\n6,0,door"\n6,5,desk\n', "quotes make 1 line part of a cell"),
    ],
)
def test_a_row_that_is_not_read_is_reported(text, report):
    Path("a.csv").write_text(text)
    with pytest.warns(UserWarning, match=report):
        (episode,) = pathgen.read("a.csv")
    assert np.array(episode.positions).tolist() == [[0, 0, 0], [6, 5, 0]]


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
def test_spans_tile_the_text_and_the_poses(style):
    Path("a.tum").write_text(TUM)
    (episode,) = pathgen.describe("a.tum", style=style)
    for text, spans in zip(episode.instructions, episode.extra["spans"], strict=True):
        assert " ".join(text[span["start"] : span["end"]] for span in spans) == text
        poses = [0, *(span["last"] for span in spans)]
        assert poses[:-1] == [span["first"] for span in spans] and poses[-1] == len(TRACK) - 1
        assert [span["end_time"] for span in spans] == pytest.approx(TIME[poses[1:]])
        (right,) = (span for span in spans if "right" in text[span["start"] : span["end"]])
        assert (
            YAW[right["first"]] - YAW[right["last"]] > 0.3 or right["first"] < 115 < right["last"]
        )
    assert "spans" not in next(iter(pathgen.ablate(episode, "swap"))).extra


def test_a_long_log_is_cut_between_its_turns():
    drive = Drive([7] * 41, [90, -90] * 20, 0.5)
    track = drive.positions(0.1, 0.01)
    Path("a.csv").write_text(table(*track.T, header="x y"))
    episodes = list(pathgen.describe(pathgen.read("a.csv", segment=20), instructions=1))
    assert 14 <= len(episodes) <= 17
    said = [re.findall("left|right", part.instructions[0]) for part in episodes]
    assert [side for part in said for side in part] == drive.words()
    ends = [
        (part.extra["spans"][0][0]["first"], part.extra["spans"][0][-1]["last"])
        for part in episodes
    ]
    assert [first for first, _ in ends] == [0, *(last for _, last in ends[:-1])]
    for episode, (first, last) in zip(episodes, ends, strict=True):
        assert np.allclose(np.array(episode.positions)[:, :2], track[first : last + 1], atol=1e-3)


def test_streamvln_comes_back_in_its_own_shape(run):
    record = {"id": 7, "video": "v", "instructions": ["Old."]}
    record["actions"] = [-1, *[1] * 12, *[3] * 6, *[1] * 8, 2, 1, 1, 3, 1, 1]
    Path("annotations.json").write_text(json.dumps([record]))
    assert run("describe", "annotations.json", "--out", "new.json").exit_code == 0
    (new,) = json.loads(Path("new.json").read_text())
    assert re.findall(r"\d|left|right", new["instructions"][0]) == ["3", "right", "3"]
    assert [(span["first"], span["last"]) for span in new.pop("spans")[0]] == [
        (0, 12),
        (12, 32),
        (32, 32),
    ]
    assert new | {"instructions": ["Old."]} == record
    assert run("verify", "new.json").exit_code == 0
    assert run("ablate", "new.json", "--mask", "swap", "--out", "swap.json").exit_code == 0
    assert json.loads(Path("swap.json").read_text())[0].keys() == {*record, "false_text"}


def test_vln_ce_follows_its_ground_truth_with_no_graph(run):
    episode = {"episode_id": 1, "scene_id": "a/loft.glb", "start_rotation": [0, 0, 0, 1]}
    episode["instruction"] = {
        "instruction_text": "Go 6 m, turn right, go 4 m, turn right and go on."
    }
    Path("val.json").write_text(json.dumps({"episodes": [episode]}))
    locations = np.c_[EAST, UP, -NORTH].tolist()
    Path("val_gt.json").write_text(json.dumps({"1": {"locations": locations}}))
    assert pathgen.audit("val.json").flagged == 1
    assert run("describe", "val.json", "--out", "new.json").exit_code == 0
    (new,) = json.loads(Path("new.json").read_text())["episodes"]
    assert new.keys() == {*episode, "info"} and new["info"].keys() == {"spans"}
    assert re.findall("left|right", new["instruction"]["instruction_text"]) == SAID[1:]
    assert run("verify", "new.json").exit_code == 0


def test_commands_take_records_with_positions_or_say_why_not(run):
    records = [
        {"path_id": seed, "positions": random_drive(seed).positions(0.5).tolist()}
        for seed in (1, 2)
    ]
    Path("a.json").write_text(json.dumps(records))
    assert run("describe", "a.json", "--out", "b.json").exit_code == 0
    for words in "verify", "audit", "plot", "view", "ablate --mask swap":
        assert run(*words.split(), "b.json").exit_code == 0, words
    for words in "counterfactuals", "negatives", "join", "export --to envdrop":
        result = run(*words.split(), "b.json")
        assert (result.exit_code, "it is a trajectory" in result.output) == (2, True), words


def test_stats_of_a_log(tagger):
    Path("a.tum").write_text(TUM)
    paths = pathgen.stats(pathgen.describe("a.tum")).paths
    assert (paths.edges, paths.turns) == (len(TRACK) - 1, 2)
    assert paths.meters == pytest.approx(17.4, abs=0.4)


def test_real_logs(real_file):
    def turns(name, **options):
        source = pathgen.read(real_file(f"trajectories/{name}"), segment=1e6, **options)
        events = next(iter(source)).trajectory().events()
        return [event.side for event in events if event.kind == "turn" and abs(event.degrees) > 45]

    assert turns("KITTI_00_gt.txt") == turns("KITTI_00_ORB.txt")
    assert turns("KITTI_00_gt.txt")[:3] == ["right", "left", "left"]
    by_topic = [
        turns("nav2_turtlebot.mcap", topic=topic) for topic in ("/odom", "/tf:odom.base_link")
    ]
    assert by_topic[0] == by_topic[1] != []


def events_of(drive, noise=0, **options):
    positions, headings = drive.poses(0.05, noise)
    yaws, times = np.pi / 2 - np.unwrap(headings), np.arange(len(headings)) / 10
    Path("a.csv").write_text(table(times, *positions.T, yaws, header="t x y yaw"))
    (episode,) = pathgen.read("a.csv", **options)
    return [event.side or event.kind for event in episode.trajectory().events()[:-1]]


def test_a_robot_that_backs_up_is_neither_turned_round_nor_mirrored():
    assert events_of(Drive([-6], [])) == ["back"]
    assert events_of(Drive([-6, -5], [-90])) == ["back", "left", "back"]
    assert events_of(Drive([6, -3], [90])) == ["straight", "right", "back"]
    twice = Drive([6, -3, 4], [90, 90])  # Mirrored yaws of a plain drive would look the same.
    with pytest.raises(pathgen.PathgenError, match=r"mirrored.*does back up"):
        events_of(twice)
    assert events_of(twice, frame="ros") == ["straight", "right", "back", "right", "straight"]


def test_a_sidestep_that_no_robot_makes_is_a_jump():
    at = np.arange(60)
    Path("a.csv").write_text(table(at / 10, at / 5, 1.8 * (at >= 30), header="t x y"))
    with pytest.raises(pathgen.PathgenError, match=r"line 32: the position jumps by 1\.8 m"):
        pathgen.read("a.csv")


def test_a_long_route_with_few_turns_is_one_episode():
    found = events_of(Drive([60, 3, 60, 3, 60], [-90, 90, -90, -90]))
    assert found[1::2] == ["left", "right", "left", "left"]


def test_actions_have_the_size_that_is_given():
    Path("a.json").write_text(json.dumps([{"id": 1, "actions": [-1, 1, 1, 3, 3, 3, 1, 1, 2, 2]}]))
    (episode,) = pathgen.read("a.json", turn=30, stride=1)
    sizes = [event.degrees or event.metres for event in episode.trajectory().events()]
    assert sizes == [2, 90, 2, -60, None]
    with pytest.raises(pathgen.PathgenError, match="`turn=` is 0"):
        pathgen.read("a.json", turn=0)


def test_a_frame_that_was_given_is_believed_of_the_output_too(run):
    up = np.arange(0, 10, 0.05)
    Path("a.csv").write_text(table(0 * up, 0 * up, up, header="x y z"))
    assert "--frame" in run("describe", "a.csv").output
    run("describe", "a.csv", "--frame", "ros", "--style", "precise", "--out", "a.json")
    assert next(iter(pathgen.read("a.json"))).instructions[0].startswith("Rise 10 meters.")
    assert run("verify", "a.json").exit_code == 0


def test_the_size_of_actions_is_reported_and_remembered(run):
    record = {"id": 1, "actions": [-1, *[1] * 9, 3, 3, 3, *[1] * 9], "instructions": ["Old."]}
    Path("a.json").write_text(json.dumps([record]))
    done = run("describe", "a.json", "--turn", 30, "--style", "precise", "--out", "b.json")
    assert "turns of 30° and strides of 0.25 m" in done.output and "90 degrees right" in done.output
    assert run("verify", "b.json").exit_code == 0
    assert run("verify", "b.json", "--turn", 15).exit_code == 1
    pathgen.export("b.json", "chat", "chat.jsonl")
    assert "turn right 90 degrees" in Path("chat.jsonl").read_text()


@pytest.mark.parametrize("back", [0.5, 1, 2, 3])
@pytest.mark.parametrize("degrees", [-90, -45, 90])
def test_undocking_is_not_mirrored(back, degrees):
    side = "left" if degrees < 0 else "right"
    assert events_of(Drive([-back, 5], [degrees])) == ["back", side, "straight"]


def test_noisy_positions_keep_their_headings():
    found = events_of(Drive([5, -3, 5, 3], [-90, -90, -90]), noise=0.08, frame="ros")
    assert found == ["straight", "left", "back", "left", "straight", "left", "straight"]


@pytest.mark.parametrize("yaws", [(0, 90, 180, 90, 90), (0, 0, 90, 180, 90)], ids=["next", "last"])
def test_a_waypoint_may_face_either_neighbour(yaws):
    Path("a.csv").write_text(table([0, 5, 5, 0, 0], [0, 0, 4, 4, 8], yaws, header="x y yaw_deg"))
    assert sides("a.csv") == ["left", "left", "right"]


def test_orientations_that_are_not_used_are_reported():
    Path("a.csv").write_text(table(EAST, NORTH, YAW + 0.7, header="x y yaw"))
    with pytest.warns(UserWarning, match="orientations .* are not used"):
        assert sides("a.csv") == SAID[1:]
