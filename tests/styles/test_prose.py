"""The motion style, and templates of clauses."""

import json
import math
import random
import re

import numpy as np
import pytest

import pathgen
from pathgen import Trajectory
from pathgen.registry import TEMPLATES
from pathgen.routes.replay import Motion
from pathgen.seeding import key_of
from pathgen.styles.loader import load_style, style_from_toml
from pathgen.styles.metric.prose.speak import Speaker
from pathgen.styles.style import tokens_of
from pathgen.text.words import NUMBER, spelled, value_of
from tests.styles.plain_motion import orders

pytestmark = pytest.mark.usefixtures("run")

MOTION = (TEMPLATES / "motion.toml").read_text()


def said_alone(style, motions, key, count):
    """Word motions with no route, and so with no place."""
    speakers = (Speaker(style.prose, key_of(key, nth)) for nth in range(count))
    return [one.text(one.parts(motions, 0.25), [{}] * (len(motions) + 1)) for one in speakers]


def random_orders(seed, turn=30, stride=0.25):
    draw, found = random.Random(seed), []
    for _ in range(draw.randint(2, 5)):
        most = draw.choice([180, 180, 180, 360])
        found.append(("turn", draw.choice([-1, 1]) * turn * draw.randint(1, int(most / turn))))
        gear = -1 if draw.random() < 0.12 else 1
        found.append(("go", round(gear * stride * draw.randint(4, 20), 6)))
    return found[draw.randint(0, 1) :] + [("turn", 2 * turn)] * draw.randint(0, 1)


def driven(done, turn=30, stride=0.25):
    """A pose for each action."""
    poses = [(0.0, 0.0, 0.0, 1.0)]
    for kind, size in done:
        step = math.copysign(turn if kind == "turn" else stride, size)
        for _ in range(round(size / step)):
            x, y, z, heading = poses[-1]
            go, rise, turned = (step * (kind == one) for one in ("go", "rise", "turn"))
            x, y = x + go * math.sin(heading), y + go * math.cos(heading)
            poses.append((x, y, z + rise, heading + math.radians(turned)))
    poses = np.array(poses)
    return Trajectory(
        poses[:, :3].round(4), headings=(poses[:, 3] % math.tau).round(6), frame="ros"
    )


def described(done, count=4, **size):
    (episode,) = pathgen.describe(driven(done, **size), style="motion", instructions=count)
    return episode


def in_one_part(said):
    whole = []
    for kind, size in said:
        if whole and kind == whole[-1][0] == "go":
            size += whole.pop()[1]
        whole.append((kind, size))
    return whole


def assert_same(said, done, text):
    assert [kind for kind, _ in said] == [kind for kind, _ in done], text
    leeway = 0.032 if re.search("feet|foot", text) else 1e-6
    assert [size for _, size in said] == pytest.approx([size for _, size in done], abs=leeway), text


def failures(episode, *texts, style="motion"):
    return pathgen.verify(episode.edited(list(texts)), style=style).failures


@pytest.mark.parametrize(("turn", "stride"), [(30, 0.25), (15, 0.25), (22.5, 0.33)])
def test_a_plain_reader_finds_just_the_actions_in_text_and_chat(turn, stride, tmp_path):
    routes = [random_orders(seed, turn, stride) for seed in range(20)]
    made = pathgen.describe([driven(one, turn, stride) for one in routes], style="motion")
    assert pathgen.verify(made).true == 1
    pathgen.export(made, to="chat", out=tmp_path / "chat.jsonl")
    records = [json.loads(line) for line in (tmp_path / "chat.jsonl").read_text().splitlines()]
    for record, done in zip(records, [one for one in routes for _ in range(3)], strict=True):
        text, moves = (message["content"] for message in record["messages"])
        assert_same(in_one_part(orders(text)), done, text)
        assert_same(in_one_part(orders(moves.replace("\n", ", "))), done, moves)


def test_both_readers_read_every_kind_of_wording():
    style, texts = load_style("motion"), []
    for seed in range(300):
        done = [("turn", 30.0), *random_orders(seed)[-4:]]
        done = [one for at, one in enumerate(done) if at or done[1][0] == "go"]
        motions = []
        for kind, size in done:
            turned = motions.pop().degrees if kind == "go" and motions else 0.0
            motions.append(Motion(size) if kind == "turn" else Motion(turned, size))
        for text in said_alone(style, motions, seed, 3):
            assert_same(in_one_part(orders(text)), done, text)
            read = [(("turn", one.degrees), ("go", one.metres)) for one in style.parse(text)]
            assert_same(in_one_part(part for one in read for part in one if part[1]), done, "")
            texts.append(text)
    whole = " ".join(texts)
    for kind in "o'clock", "clockwise", "quarter", "half a", "feet", " cm", "point", "2. ", "again":
        assert kind in whole
    assert not re.search(
        r"(?<!\.)\b1 (meters|feet)|\ba (8|eight)|[a-z]°|[{}<>|]|  |\. [a-z]", whole
    )


def test_on_whole_actions_any_changed_side_or_number_is_untrue():
    style, changes = load_style("motion"), 0
    for seed in range(8):
        episode = described(random_orders(seed), count=2)
        wrong = []
        for text in episode.instructions:
            wrong += [text[:a] + other + text[z:] for a, z, other in style.sides_in(text)]
            for number in re.finditer(r"[\d.]+(?=[ -](met|degree|cent|feet))", text):
                wrong.append(
                    f"{text[: number.start()]}{float(number[0]) + 0.1:g}{text[number.end() :]}"
                )
        assert pathgen.verify(episode.edited(wrong), style="motion").untrue == 1
        changes += len(wrong)
    assert changes > 100


def test_the_long_way_round_is_not_the_short_way():
    episode = described([("go", 2), ("turn", -270), ("go", 2)])
    assert not failures(episode, "Go 2 m, turn left 270 degrees and go 2 m. Stop.")
    (fault,) = failures(episode, "Go 2 m, turn right 90 degrees and go 2 m. Stop.")
    assert fault.leg == 1 and "270° left" in fault.problem


def test_a_half_turn_has_a_side_only_where_the_route_shows_it():
    (episode,) = pathgen.describe(
        Trajectory([(0, 0), (0, 4), (0, 1)]), style="motion", instructions=20
    )
    assert not re.search("left|right|clock", " ".join(episode.instructions))
    assert pathgen.verify([episode], style="motion").true == 1
    assert failures(episode, "Go 4 m, turn left 180 degrees and go 3 m. Stop.")


def test_rises_are_said():
    done = [("go", 3), ("rise", 2.5), ("turn", 90), ("go", 3), ("rise", -1.5), ("go", 2)]
    for text in described(done, count=10).instructions:
        assert_same(in_one_part(orders(text)), done, text)


def test_on_a_graph_a_plain_follower_ends_at_the_goal():
    for episode in pathgen.sample("demo", 30, style="motion"):
        scan = pathgen.Data().scan(episode.scan)
        start, goal = (scan.positions[scan.node_of[episode.path[at]]] for at in (0, -1))
        for text in episode.instructions:
            (x, y, _), facing = start, 30 * round(math.degrees(episode.heading) / 30)
            for kind, size in orders(text):
                facing += size * (kind == "turn")
                x += size * (kind == "go") * math.sin(math.radians(facing))
                y += size * (kind == "go") * math.cos(math.radians(facing))
            assert math.hypot(x - goal[0], y - goal[1]) < 0.8, text


def test_the_rooms_and_things_that_it_names_are_there_and_others_are_untrue():
    rooms = things = 0
    for episode in pathgen.sample("demo", 60, style="motion"):
        scan = pathgen.Data().scan(episode.scan)
        nodes = [scan.node_of[viewpoint] for viewpoint in episode.path]
        for text in episode.instructions:
            for name in re.findall(r"(?:into|enter|out of|leave|exit|through) the (\w+)", text):
                assert name in {scan.rooms[node].split()[0] for node in nodes}, text
            if last := re.search(r"(?:[Ss]top|stopping|Wait) ([a-z ]+?) the ([a-z ]+)\.$", text):
                if is_room := last[1].endswith("in"):
                    assert last[2] == scan.rooms[nodes[-1]], text
                else:
                    assert last[2] in {sight.name for sight in scan.sights[nodes[-1]]}, text
                rooms, things = rooms + is_room, things + (not is_room)
                other = "classroom" if is_room else "treadmill"
                (fault,) = failures(episode, f"{text[: last.start(2)]}{other}.")
                assert fault.verdict == "untrue" and other in fault.problem
    assert rooms > 5 and things > 3


def test_the_audits_own_reader_finds_that_every_text_fits(tmp_path):
    routes = [driven(random_orders(seed)) for seed in range(40)]
    for made in (
        pathgen.describe(routes, style="motion"),
        pathgen.sample("demo", 20, style="motion"),
    ):
        pathgen.audit(made, out=tmp_path / "verdicts.jsonl")
        for verdict in map(json.loads, (tmp_path / "verdicts.jsonl").read_text().splitlines()):
            assert (verdict["verdict"], verdict["fits"]) == ("passed", True), verdict["instruction"]


def test_masks_swap_and_hide_every_side_word():
    made = pathgen.describe([driven(random_orders(seed)) for seed in range(30)], style="motion")
    swapped, hidden = (pathgen.ablate(made, mask=mask) for mask in ("swap", "left-right"))
    for episodes in zip(made, swapped, hidden, strict=True):
        for text, other, masked in zip(*(one.instructions for one in episodes), strict=True):
            mirrored = [(kind, -size if kind == "turn" else size) for kind, size in orders(text)]
            assert orders(other) == mirrored, other
            assert not re.search(r"left|right|wise|\d o'clock|MASK] \[MASK", masked)


def test_one_key_words_two_routes_alike():
    style, alike = load_style("motion"), 0
    for key in range(100):
        one, other = (
            said_alone(style, [Motion(60, 2), Motion(side * 90, 3.25), Motion(30, 1)], key, 1)[0]
            for side in (-1, 1)
        )
        pairs = list(zip(tokens_of(one), tokens_of(other), strict=False))
        alike += sum(a != b for a, b in pairs) == 1
    assert alike > 80


def test_numbers_in_words_are_read_as_they_were_meant():
    for value in [*range(1, 1001), *(count / 100 for count in range(1, 1500)), 22.5, 112.5, 359.9]:
        assert re.fullmatch(NUMBER, spelled(value)) and value_of(spelled(value)) == pytest.approx(
            value
        )


def test_the_template_in_the_docs_words_a_route_and_reads_it_back(tmp_path):
    page = (TEMPLATES.parent / "docs" / "templates.md").read_text()
    (tmp_path / "es.toml").write_text(re.search("```toml\n(.*?)```", page, re.DOTALL)[1])
    made = pathgen.describe(driven([("go", 1), ("turn", -90), ("go", 2)]), style="es.toml")
    assert pathgen.verify(made).true == 1
    assert all("90 grados a la izquierda" in text for text in made[0].instructions)
    with pytest.raises(pathgen.PathgenError, match=r'backs up.*way = "back"'):
        list(pathgen.describe(driven([("go", 3), ("turn", 90), ("go", -2)]), style="es.toml"))


@pytest.mark.parametrize(
    "text",
    ["", "Stop.", "Go 2 m.", "Go 2 m. Stop. Go 2 m. Stop.", "Go 0 m. Stop.", "Turn left. Stop."],
)
def test_other_text_is_unreadable(text):
    with pytest.raises(pathgen.PathgenError, match="style motion"):
        pathgen.parse(text, style="motion")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('side = ["<left|right>"]', 'side = ["left"]', r"turn\[0\].say.*has 0 sides"),
        ('side = ["<left|right>"]', 'side = ["{side}"]', "names itself"),
        ('side = ["<left|right>"]', 'side = ["<left|right>", "<right|left>"]', "two meanings"),
        ('length = ["{n} {units}"]', 'length = ["{n} meters"]', r"must hold \{n\} and \{units\}"),
        ('["{i}. {order}"]', '["{i}. {clause}"]', r"flow\[3\].first.*must end in"),
        ('["{i}. {order}"]', '["in the {room}, {order}"]', "names no place"),
        ('["{i}. {order}"]', '["{i} | {order}"]', "stray bracket"),
        ('"(rise|ascend) (by |){length}"', '"descend {length}"', "two meanings"),
        ('name = "cm"', 'name = "m"', "two lengths"),
        ('way = "rise"', 'way = "rise"\nform = "noun"', "no `form` or `after` for rise"),
        ("in_two_parts = 0.03", "in_two_parts = 3", "in_two_parts"),
    ],
)
def test_a_faulty_template_is_refused_with_its_key(old, new, message):
    assert old in MOTION
    with pytest.raises(pathgen.PathgenError, match=message):
        style_from_toml(MOTION.replace(old, new), "mine.toml")
