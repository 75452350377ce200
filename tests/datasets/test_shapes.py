"""One contract for every shape of file: it is read, and comes back with only its words changed."""

import gzip
import json
import re
from pathlib import Path

import pytest

import pathgen
from pathgen.datasets.episode_file import SHAPES

EPISODES = list(pathgen.sample("demo", 12, instructions=2))
WORDS = ["<pad>", "<unk>", "turn", "left", "right", "go", "stop"]
OTHER = {"left": "right", "right": "left"}


def swapped(text):
    return re.sub("left|right", lambda side: OTHER[side[0]], text)


def word_ids(text):
    words = re.findall(r"\w+|[^\w\s]", text.lower().replace(",", ""))
    return ([WORDS.index(word) if word in WORDS else 1 for word in words] + [0] * 90)[:90]


def singles(say, **keys):
    return [
        {key: value for key, value in episode.to_record().items() if key != "instructions"}
        | {"instr_id": f"{episode.path_id}_{index}", "instruction": say(text)}
        | keys
        for episode in EPISODES
        for index, text in enumerate(episode.instructions)
    ]


def r2r(say):
    return [e.to_record() | {"instructions": [*map(say, e.instructions)]} for e in EPISODES]


def without(records, *keys):
    return [{key: value for key, value in record.items() if key not in keys} for record in records]


def vln_ce(say):
    episodes = []
    for number, record in enumerate(singles(say), start=1):
        scan = pathgen.Data().scan(record["scan"])
        places = scan.positions[[scan.node_of[viewpoint] for viewpoint in record["path"]]]
        points = [[x, z - 1.4, -y] for x, y, z in places.tolist()]
        text = record["instruction"]
        episodes.append(
            {
                "episode_id": number,
                "trajectory_id": record["path_id"],
                "scene_id": f"mp3d/{scan.name}/{scan.name}.glb",
                "start_position": points[0],
                "start_rotation": [0, 0, 0, 1],
                "instruction": {"instruction_text": text, "instruction_tokens": word_ids(text)},
                "reference_path": points,
            }
        )
    return {"instruction_vocab": {"word_list": WORDS}, "episodes": episodes, "note": "mine"}


FILES = {
    "r2r.json": r2r,
    "r2r.jsonl.gz": r2r,
    "reverie.json": lambda say: [
        record | {"id": f"{record['path_id']}_3", "objId": 3} for record in r2r(say)
    ],
    "reverie_test.json": lambda say: without(
        [
            record | {"id": str(record["path_id"]), "path": record["path"][:1]}
            for record in r2r(say)
        ],
        "path_id",
    ),
    "navgpt.json": singles,
    "annotations.json": lambda say: [
        {
            "id": record["path_id"],
            "instructions": record["instructions"],
            "actions": [-1, 1, 1, 3, 1],
        }
        for record in r2r(say)
    ],
    "shuffled.json": lambda say: singles(say)[::2] + singles(say)[1::2],
    "pretrain.jsonl": lambda say: without(singles(say), "heading", "path_id"),
    "words.jsonl": lambda say: without(singles(say), "heading", "path", "scan"),
    "rxr.jsonl": lambda say: without(
        [record | {"instruction_id": n} for n, record in enumerate(singles(say, language="en-US"))],
        "instr_id",
    ),
    "keyed.json": lambda say: {record.pop("instr_id"): record for record in singles(say)},
    "vln_ce.json.gz": vln_ce,
}
each_file = pytest.mark.parametrize("name", FILES)


def save(name, content):
    lines = ".jsonl" in name
    text = "\n".join(map(json.dumps, content)) if lines else json.dumps(content, indent=1)
    Path(name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    return name


def load(name):
    raw = Path(name).read_bytes()
    text = gzip.decompress(raw) if str(name).endswith(".gz") else raw
    return [*map(json.loads, text.splitlines())] if ".jsonl" in str(name) else json.loads(text)


def marked(content):
    """The file as a swap marks it."""
    mark = {"false_text": "swap"}
    if isinstance(content, list):
        return [record | mark for record in content]
    if "episodes" in content:
        return content | {"episodes": [record | {"info": mark} for record in content["episodes"]]}
    return {key: record | mark for key, record in content.items()}


def texts_of(source):
    return [text for episode in pathgen.read(source).words_only() for text in episode.instructions]


def test_every_shape_is_under_the_contract(run):
    datasets = (pathgen.read(save(name, make(str))) for name, make in FILES.items())
    assert {type(dataset.reader.shape()) for dataset in datasets} == set(SHAPES)


@each_file
def test_only_the_words_and_their_ids_change(run, name):
    done = run("ablate", save(name, FILES[name](str)), "--mask", "swap", "--json")
    out = json.loads(done.stdout)["out"]
    assert FILES[name](swapped) != FILES[name](str)
    assert json.dumps(load(out)) == json.dumps(marked(FILES[name](swapped)))  # In order too.


@pytest.mark.parametrize("name", ["r2r.jsonl.gz", "navgpt.json", "keyed.json", "vln_ce.json.gz"])
def test_a_copy_of_swapped_text_is_known_as_false_until_it_is_described(run, name):
    def false(file):
        return {
            episode.has_false_text for episode in pathgen.read(save(f"copy_{name}", load(file)))
        }

    run("ablate", save(name, FILES[name](str)), "--mask", "swap", "--out", f"swap_{name}")
    run("ablate", name, "--mask", "left-right", "--out", f"masked_{name}")
    run("ablate", f"swap_{name}", "--mask", "spatial", "--out", f"both_{name}")
    run("describe", f"swap_{name}", "--out", f"new_{name}")
    assert false(f"swap_{name}") == false(f"both_{name}") == {True}
    assert false(name) == false(f"masked_{name}") == false(f"new_{name}") == {False}


@pytest.mark.parametrize("name", ["negatives.json", "negatives.jsonl"])
def test_negatives_are_false_until_they_are_described(run, name):
    pathgen.write(pathgen.negatives(EPISODES, kinds=["swapped"]), name)
    run("describe", name, "--out", f"new_{name}")
    assert {episode.has_false_text for episode in pathgen.read(name)} == {True}
    assert {episode.has_false_text for episode in pathgen.read(f"new_{name}")} == {False}


def test_words_for_a_filled_path_are_not_put_beside_its_jump(run):
    ends = [record | {"path": [record["path"][0], record["path"][-1]]} for record in singles(str)]
    run("describe", save("ends.jsonl", ends), "--fill-paths", "--out", "new.jsonl")
    assert pathgen.verify("new.jsonl").true == 1


@each_file
def test_a_probe_is_the_same_records_under_every_mask(run, name):
    save(name, FILES[name](str))
    flags = "--suite", "suite", "--only", "swap", "--probe", 7, "--json"
    files = json.loads(run("ablate", name, *flags).stdout)["files"]
    original = texts_of(files["original"])
    assert len(original) == 7 and set(original) < set(texts_of(name))
    assert texts_of(files["swap"]) == list(map(swapped, original))


@each_file
def test_stats_need_only_the_words(run, tagger, name):
    done = run("stats", save(name, FILES[name](str)), "--tagger", "nav", "--json")
    assert json.loads(done.stdout)["instructions"] == 24


@pytest.mark.parametrize("name", ["r2r.json", "navgpt.json", "keyed.json", "vln_ce.json.gz"])
def test_the_audit_keeps_a_file_s_shape(run, name):
    content = FILES[name](str)
    run("audit", save(name, content), "--threshold", 1, "--keep", f"kept_{name}")
    assert load(f"kept_{name}") == content


def test_another_shape_is_written_only_when_named(run):
    run("ablate", save("a.json", singles(str)), "--mask", "swap", "--to", "r2r", "--out", "b.json")
    assert load("b.json") == marked(r2r(swapped))


@pytest.mark.parametrize("name", ["navgpt.json", "shuffled.json", "keyed.json", "vln_ce.json.gz"])
def test_describe_gives_a_true_text_for_each_and_keeps_the_shape(run, name):
    def said(texts):
        rest = iter(texts)
        return lambda _: next(rest)

    old = save(name, FILES[name](lambda _: "Old words."))
    new = f"new_{name}"
    assert run("describe", old, "--out", new).exit_code == 0
    texts = texts_of(new)
    assert len(texts) == 24 and "Old words." not in texts
    if name == "shuffled.json":
        blank = [record | {"instruction": "Old words."} for record in load(new)]
        assert blank == load(old)
    else:
        assert load(new) == FILES[name](said(texts))
    assert pathgen.verify(new).true == 1


def test_keys_that_restate_a_text_change_with_it(run):
    def records(one, other):
        timed = [
            {"word": word, "start_time": 1.5} for word in f"Turning {one}, go {other}.".split()
        ]
        return singles(
            lambda _: f"Turning {one}, go {other}.",
            timed_instruction=timed,
            new_instructions=repr([[["turn", one], ["go", other]]]),
        )

    save("a.json", records("left", "right"))
    run("ablate", "a.json", "--mask", "swap", "--out", "b.json")
    assert load("b.json") == marked(records("right", "left"))
    done = run("ablate", "a.json", "--mask", "all", "--token", "two words")
    assert done.exit_code == 2 and "one token" in done.stderr


def test_vln_ce_paths_are_found_and_a_stray_one_is_named(run):
    content = vln_ce(str)
    assert [e.path for e in pathgen.read(save("a.json", content))] == [e.path for e in EPISODES]
    content["episodes"][4]["reference_path"][1][0] += 40
    assert "episode_id 5" in run("counterfactuals", save("b.json", content)).stderr


def test_ids_that_cannot_be_made_anew_are_refused(run):
    content = vln_ce(str)
    for episode in content["episodes"][12:]:
        episode["instruction"]["instruction_tokens"][0] += 1
    for file in save("a.json", singles(str, instr_encoding=[7, 8, 9])), save("b.json", content):
        done = run("ablate", file, "--mask", "all", "--out", "out.json")
        assert done.exit_code == 2 and "would get the old words" in done.stderr
        assert not Path("out.json").exists()
    assert "episode 13" in done.stderr


def test_episodes_off_the_graph_are_no_silent_part(tmp_path):
    def read(moved, move, copies=1):
        content = vln_ce(str)
        episodes = [
            record | {"episode_id": at} for at, record in enumerate(content["episodes"] * copies)
        ]
        for record in episodes[:moved]:
            record["reference_path"] = [move(*point) for point in record["reference_path"]]
        (tmp_path / "a.json").write_text(json.dumps(content | {"episodes": episodes}))
        return sum(len(episode.instructions) for episode in pathgen.read(tmp_path / "a.json"))

    with pytest.raises(pathgen.PathgenError, match=r"22 of the 24 .* fit with z up"):
        read(22, lambda x, y, z: [x, -z, y])
    with pytest.raises(pathgen.PathgenError, match=r"2 of the 24 .* `scans="):
        read(2, lambda x, y, z: [x + 99, y, z])
    with pytest.warns(UserWarning, match="1 of the 72 .* left out"):
        assert read(1, lambda x, y, z: [x + 99, y, z], copies=3) == 71


def test_a_second_text_is_mentioned_and_can_be_chosen(run, tagger):
    save("a.json", singles(str, spoken="Turn left at the big sofa."))
    assert "--text spoken" in run("stats", "a.json", "--tagger", "nav").stderr
    run("ablate", "a.json", "--text", "spoken", "--mask", "swap", "--out", "b.json")
    assert load("b.json") == marked(singles(str, spoken="Turn right at the big sofa."))


def test_hindi_words_stay_whole_and_other_masks_refuse_them(run):
    hindi = singles(lambda _: "बाएं मुड़ें और रुकें", language="hi-IN")[:1]
    save("a.json", hindi + singles(lambda _: "Turn left")[1:])
    assert json.loads(run("ablate", "a.json", "--mask", "all", "--json").stdout)["tokens"] == 50
    for mask in "swap", "random":
        done = run("ablate", "a.json", "--mask", mask)
        assert done.exit_code == 2 and "hi-IN: 1" in done.stderr


def test_a_dataset_that_is_not_supported_is_told_what_is(run):
    done = run("stats", save("a.json", [{"scan": "demo-0", "planner_path": [], "idx": 1}]))
    assert done.exit_code == 2 and "planner_path, idx. pathgen reads" in done.stderr


@pytest.mark.parametrize("name", ["vlnce_val_seen", "vlnce_preprocessed_val_seen"])
def test_vln_ce_s_release(run, real, real_file, name):
    file = real_file(f"other/{name}.json.gz")
    run("ablate", file, "--mask", "swap", "--out", "swap.json.gz")
    before, after = load(file), load("swap.json.gz")
    left, right = map(before["instruction_vocab"]["word_list"].index, OTHER)
    exchanged = 0
    for old, new in zip(before["episodes"], after["episodes"], strict=True):
        was, now = (record.pop("instruction")["instruction_tokens"] for record in (old, new))
        assert new["info"].pop("false_text") == "swap"
        exchanged += now == [{left: right, right: left}.get(id, id) for id in was]
    assert before == after and exchanged >= 0.97 * 778
    paths = {episode.path_id: episode.path for episode in pathgen.read("val_seen", real)}
    assert (
        sum(episode.path == paths[episode.path_id] for episode in pathgen.read(file, real)) == 258
    )


def test_bert_s_ids_are_made_anew(run, real_file):
    vocab = real_file("vocab/bert_base_uncased_vocab.txt")
    pieces = vocab.read_text("utf-8").split("\n")

    def records(side):
        ids = [*map(pieces.index, ["[CLS]", "turn", side, ".", "[SEP]"]), 0, 0]
        return singles(lambda _: f"Turn {side}.", instr_encoding=ids)

    flags = "--mask", "swap", "--to", "same", "--vocab", vocab, "--out", "b.jsonl"
    run("ablate", save("a.jsonl", records("left")), *flags)
    assert load("b.jsonl") == marked(records("right"))


def test_a_label_or_a_note_is_not_taken_for_the_words(run):
    notes = {"label": "a long walk to the kitchen", "note": "checked by us in May"}
    save("a.json", [record | notes for record in r2r(str)])
    done = run("ablate", "a.json", "--mask", "swap", "--out", "b.json")
    assert not done.stderr and load("b.json") == marked([it | notes for it in r2r(swapped)])


@pytest.mark.parametrize("keys", [{"language": "hi-IN"}, {}])
def test_one_language_is_kept_and_the_rest_are_counted(run, keys):
    hindi = singles(lambda _: "बाएं मुड़ें और रुकें", **keys)[:1]
    save("a.json", hindi + singles(str, language="en-IN")[1:])
    assert "--language en" in run("ablate", "a.json", "--mask", "swap").stderr
    done = run("ablate", "a.json", "--mask", "swap", "--language", "en", "--out", "b.json")
    assert done.stderr.count("leaves out 1 instruction of 24") == 1
    assert load("b.json") == marked(singles(swapped, language="en-IN")[1:])
    with pytest.raises(pathgen.PathgenError, match="en-IN: 23"):
        pathgen.read(list(pathgen.read("a.json")), language="en-US")


@pytest.mark.parametrize("command", ["describe", "export --to r2r", "audit"])
def test_a_file_s_edits_go_when_it_is_replaced(run, command):
    pathgen.write(pathgen.read(EPISODES[:2]), "few.json")
    for _ in range(2):
        run("repair", "few.json", "--out", "a.jsonl")
        assert Path("a.jsonl.edits.jsonl").exists()
    assert run("describe", "missing.json", "--out", "a.jsonl").exit_code == 2
    assert Path("a.jsonl.edits.jsonl").exists()
    assert run(*command.split(), "few.json", "--out", "a.jsonl").exit_code == 0
    assert not Path("a.jsonl.edits.jsonl").exists()
