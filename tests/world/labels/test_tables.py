"""Every row and column of a user's table is used or reported."""

import json
from pathlib import Path
from unicodedata import normalize

import pyarrow as pa
import pytest
from pyarrow import parquet

import pathgen
from pathgen.world.labels.table import landmarks_in
from tests.reference import connectivity, corridor

pytestmark = pytest.mark.filterwarnings("error::pathgen.errors.PathgenWarning")
SCAN = corridor((0, 0), (2, 0), (4, 0))
ROOMS = "scan,viewpoint,room\nhouse,v0,kitchen\nhouse,v1,living room\n"
OBJECTS = "scan,viewpoint,object,degrees,meters\n"
BED = "house,v1,bed,0,1\n"


@pytest.fixture
def read(tmp_path):
    def labelled(text, kind="rooms", scan=SCAN, name="labels.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        scan = pathgen.Data(scans=[scan], **{kind: tmp_path / name}).scan(scan.name)
        return scan.rooms if kind == "rooms" else scan.sights

    return labelled


@pytest.mark.parametrize(
    "text",
    [
        *(ROOMS.replace(",", separator) for separator in (";", "\t", "|", ", ", " ; ")),
        *(f"sep={separator}\n{ROOMS.replace(',', separator)}" for separator in ",;:"),
        '"scan"; "viewpoint"; "room"\n"house"; "v0"; "kitchen"\n"house"; "v1"; "living room"',
        ROOMS.replace("scan,viewpoint,room", " SCAN,View_Point,Room "),
        ROOMS.replace("\n", ",,\n"),
        f"\n,,\n{ROOMS},,\n{ROOMS}",
        *(
            ROOMS.replace("living room", label)
            for label in ("living_room", "Living-Room", "LivingRoom", "living\xa0 room")
        ),
        *(f"{ROOMS}house,v2,{no}" for no in ("", "Unknown", "NaN", "N/A", "None", "NULL", "-")),
        f"{ROOMS}house,v0,nan",
    ],
)
def test_spellings_of_one_table(read, text):
    assert read(text) == ["kitchen", "living room", ""]


@pytest.mark.parametrize(
    ("text", "report"),
    [
        (f"```csv\n{ROOMS}```\n", "header is line 2"),
        (f"Rooms, first floor; draft\n\n{ROOMS}", "header is line 3.*Rooms, first floor"),
        (ROOMS.replace(",", ";").replace("room\n", "room;size, m2\n", 1), "not used: size, m2"),
        ("scan,viewpoint,room,note\nhouse,v0,kitchen,#1, big\nhouse,v1,living room", "used: note"),
        (",scan,viewpoint,room\n0,house,v0,kitchen\n1,house,v1,living room", "used: number 1"),
        (f"{ROOMS}house,V2,gym\nhouse,v9,gym", "2 labels for viewpoints .* such as 'V2'"),
        (f"{ROOMS}hose,v0,gym\nhose,v1,gym\nx,v0,gym", "3 labels for scans .* such as 'hose'"),
    ],
)
def test_what_is_not_used_is_reported(read, text, report):
    with pytest.warns(UserWarning, match=report):
        assert read(text) == ["kitchen", "living room", ""]


@pytest.mark.parametrize(("ours", "theirs"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_in_either_form(read, ours, theirs):
    scan = pathgen.Scan(normalize(ours, "château"), [normalize(ours, "entrée")], [(0, 0, 0)], [])
    row = normalize(theirs, "château,entrée,Café")
    assert read(f"scan,viewpoint,room\n{row}", scan=scan) == ["caf\xe9"]
    assert read(f"{OBJECTS}{row},0,1", "objects", scan) == [[("caf\xe9", 0, 1)]]


@pytest.mark.parametrize(
    "text",
    [
        "scan,viewpoint,object,degrees,Metres\nhouse,v0,Coffee_Table,-22.5,1.125",
        "scan;viewpoint;object;degrees;meters\nhouse;v0;coffee table;-22,5;1,125",
        f'{OBJECTS}house,v0,coffee-table,"-22,5",\'1.125',
        f"{OBJECTS}house,v0,coffee table,\N{MINUS SIGN}22.5°,1.125 m",
    ],
)
def test_numbers_as_text(read, text):
    assert read(text, "objects") == [[("coffee table", -22.5, 1.125)], [], []]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f'{OBJECTS}house,v0,bed,0,"1,125"', "line 2: .*Write 1.125 or 1125"),
        (f"{OBJECTS}house,v0,bed,0,3 ft", "line 2, column meters has '3 ft'"),
        (f"sep=,\n{OBJECTS}house,v0,bed,22,5,1", "line 3 has 6 fields"),
        (OBJECTS.replace("\n", ",metres\n"), "two columns of meters"),
        (f'{OBJECTS}house,v0,"bed,0,1\n{BED}', "line 2: a quote stays open"),
        (f"{OBJECTS}1,{BED}", "line 2 has 6 fields"),
        ("", "It is empty"),
    ],
)
def test_what_is_ambiguous_is_refused(read, text, problem):
    with pytest.raises(pathgen.PathgenError, match=problem):
        read(text, "objects")


@pytest.mark.parametrize(
    ("name", "text", "report"),
    [
        ("a.csv", f"{OBJECTS}{BED}house,v0,n/a,,", "1 label with no object's name, such as at v0"),
        ("a.csv", f"{OBJECTS}{BED}house,v7,bed,0,\nhouse,v7,tv,0,nan", "2 labels for viewpoints"),
        ("a.csv", f"{OBJECTS}{BED}barn,v0,bed,0,1", "1 label for scans .* 'barn'"),
    ],
)
def test_objects_that_are_not_used_are_reported(read, name, text, report):
    with pytest.warns(UserWarning, match=report):
        assert read(text, "objects", name=name) == [[], [("bed", 0, 1)], []]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", OBJECTS, "holds no label"),
        ("a.csv", OBJECTS.replace("meters", "Distance") + BED, "has a column Distance"),
        ("house.json", json.dumps({"v7": [""] * 8}), "only viewpoints .* 'v7'"),
        ("barn.json", json.dumps({"v0": [""] * 8}), "only scans .* 'barn'"),
    ],
)
def test_labels_of_no_use_are_refused(read, name, text, cause):
    with pytest.raises(pathgen.PathgenError, match=cause):
        read(text, "objects", name=name)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_label_in_each_record(tmp_path, name):
    bed = {"scan": "house", "viewpoint": "v0", "object": "bed", "degrees": -22.5}
    lamp = bed | {"viewpoint": "v1", "object": "lamp", "meters": 2}
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(bed)}\n{json.dumps(lamp)}\n")
    parquet.write_table(pa.Table.from_pylist([lamp, bed]), tmp_path / "a.parquet")
    scan = pathgen.Data(scans=[SCAN], objects=tmp_path / name).scan("house")
    assert scan.sights == [[("bed", -22.5, 0)], [("lamp", -22.5, 2)], []]


def test_a_viewpoint_that_the_graph_leaves_out_is_not_unknown(tmp_path):
    records = connectivity(SCAN)
    records[0]["included"] = False
    (tmp_path / "house_connectivity.json").write_text(json.dumps(records))
    (tmp_path / "rooms.csv").write_text(ROOMS)
    data = pathgen.Data(scans=tmp_path, rooms=tmp_path / "rooms.csv")
    assert data.scan("house").rooms == ["living room", ""]


def test_a_scans_rooms_are_spelt_alike():
    rooms = ["Living_Room", "unknown", None]
    scan = pathgen.Scan("house", SCAN.viewpoints, SCAN.positions, [], rooms=rooms)
    assert scan.rooms == ["living room", "", ""]


def test_a_templates_rooms_are_spelt_alike(tmp_path):
    source = (Path(__file__).parents[3] / "templates" / "natural.toml").read_text()
    (tmp_path / "copy.toml").write_text(
        source.replace("[rooms]\n", "[rooms]\nRoom_7 = {den = 1}\n")
    )
    links, rooms = [(0, 1), (1, 2)], ["kitchen", "hallway", "room-7"]
    scan = pathgen.Scan("house", SCAN.viewpoints, SCAN.positions, links, rooms=rooms)
    data = pathgen.Data(scans=[scan])
    made = pathgen.sample(
        n=2, data=data, min_edges=2, instructions=20, style=str(tmp_path / "copy.toml")
    )
    assert any(" den" in text for episode in made for text in episode.instructions)


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_report_reaches_the_user_once(run, jobs):
    Path("house_connectivity.json").write_text(json.dumps(connectivity(SCAN)))
    rows = "v0,left wing", "v1,hall", "v2,bedroom 2", "v9,gym"
    Path("r.csv").write_text("scan,viewpoint,room,note\n" + "".join(f"house,{r}\n" for r in rows))
    Path("o.csv").write_text(f"{OBJECTS}house,v0,3d printer,0,1\nhouse,v0,piano,0,1")
    flags = "--scans", ".", "--rooms", "r.csv", "--objects", "o.csv", "--style", "natural"
    done = run("sample", *flags, "--min-edges", 1, "--n", 4, "--jobs", jobs, "--out", "x.json")
    assert done.exit_code == 0
    said = " ".join(done.stderr.split())
    for report in '"left wing"', "room hallway", '"bedroom 2"', '"3d printer"', "'v9'", ": note":
        assert said.count(report) == 1
    assert "piano" not in said


@pytest.mark.parametrize("name", ["\x1b[31mgym\x1b[0m", "g\0ym", "\x9b1mgym"])
def test_control_characters_in_a_name_are_refused(read, tmp_path, name):
    refused = "line 2: .* control character"
    with pytest.raises(pathgen.PathgenError, match=refused):
        read(ROOMS.replace("kitchen", name))
    with pytest.raises(pathgen.PathgenError, match=refused):
        read(OBJECTS + BED.replace("bed", name), "objects")
    (names := tmp_path / "names.csv").write_text(f"name,x,y\n{name},1,1", encoding="utf-8")
    with pytest.raises(pathgen.PathgenError, match=refused):
        list(landmarks_in(names, are_rooms=True))
    with pytest.raises(pathgen.PathgenError, match=r"Scan house: .* control character"):
        pathgen.Scan("house", ["a", "b"], [(0, 0, 0), (2, 0, 0)], [(0, 1)], rooms=[name, "hall"])
