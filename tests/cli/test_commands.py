import json
import math
from pathlib import Path

import pytest

import pathgen
from tests.reference import connectivity, corridor

DEMO = "sample", "--env", "demo"


def test_sample_writes_r2r_and_its_meta(run):
    result = run(*DEMO, "--n", 50)
    records = json.loads(Path("R2R_pathgen_demo.json").read_text())
    meta = json.loads(Path("R2R_pathgen_demo.json.meta.json").read_text())
    assert len(records) == 50
    assert list(records[0]) == ["path_id", "scan", "path", "heading", "distance", "instructions"]
    assert meta["options"]["n"] == 50
    assert "terms" not in meta
    assert records[0]["instructions"][0] in result.stdout
    assert "R2R_pathgen_demo.json" in result.stdout


def test_sample_names_the_preset_to_train_on_unless_it_was_used(run):
    assert "--preset augment" in run(*DEMO, "--n", 5, "--out", "a.json").stdout
    with_preset = run(*DEMO, "--n", 5, "--preset", "augment", "--out", "b.json")
    assert with_preset.exit_code == 0 and "--preset" not in with_preset.stdout


def test_a_held_out_sample_gets_no_advice_to_train(run, real_folder):
    report = run("sample", "--env", "val_unseen", "--n", 5, "--data", real_folder).stdout
    assert "never train" in report and "--preset" not in report


def test_a_flag_at_its_default_overrides_the_preset(run):
    run(*DEMO, "--n", 5, "--preset", "augment", "--instructions", 3, "--out", "a.json")
    options = pathgen.read("a.json").meta["options"]
    assert (options["instructions"], options["style"]) == (3, "natural")


@pytest.mark.parametrize(
    ("flags", "count"),
    [(["r2r"], 3), (["vln-bert"], 3), (["duet"], 1), (["r2r", "--instructions", 2], 2)],
)
def test_the_preset_gives_a_trainer_the_instructions_that_it_needs(run, vocab, flags, count):
    run(
        *DEMO, "--n", 5, "--preset", "augment", "--vocab", vocab, "--out", "a.json", "--for", *flags
    )
    assert [len(episode.instructions) for episode in pathgen.read("a.json")] == [count] * 5


@pytest.mark.parametrize(
    "words",
    [
        (*DEMO, "--seed", 1, "--seed=2"),
        (*DEMO, "--rooms", "a.csv", "--rooms", "b.csv"),
        ("export", "demo", "--to", "r2r", "--to", "rxr"),
        ("score", "demo", "a.json", "--strict", "--allow-jumps"),
        ("data", "status", "--data", "a", "--data", "b"),
    ],
)
def test_a_second_value_of_a_flag_is_refused(run, words):
    result = run(*words)
    assert result.exit_code == 2 and "is given 2 times" in result.output


def test_a_switch_may_be_repeated(run):
    assert run("data", "status", "--json", "--json").exit_code == 0


def test_a_flag_has_the_default_and_the_meaning_of_its_parameter(run):
    page = " ".join(run("counterfactuals", "--help").stdout.split())
    assert "--threshold FLOAT A turn is a change of bearing" in page
    assert "degrees. [default: 30.0]" in page


def test_the_summary_counts_what_the_file_holds(run):
    summary = json.loads(run(*DEMO, "--n", 300, "--instructions", 1, "--json").stdout)
    records = json.loads(Path(summary["out"]).read_text())
    texts = [it["instructions"][0].lower().replace(",", " ,").replace(".", " .") for it in records]
    text = " ".join(texts)
    assert (summary["turns"], summary["stairs"]) == (text.count("turn"), text.count("stairs"))
    shares = [(it.count("left") + it.count("right")) / len(it.split()) for it in texts]
    assert summary["density"]["left-right"] == pytest.approx(sum(shares) / 300, abs=1e-6)


def test_standard_output_holds_only_records(run):
    assert len(json.loads(run(*DEMO, "--n", 5, "--out", "-").stdout)) == 5
    assert json.loads(run("counterfactuals", "demo", "--out", "-").stdout)[0]["taken"]
    assert not list(Path().iterdir())


def test_counterfactuals_keys(run):
    report = json.loads(run("counterfactuals", "demo", "--json").stdout)
    shares = {"counterfactuals_per_turn", "share_with_counterfactual"}
    assert report.keys() >= {"episodes", "turns", "turns_per_episode"} | shares
    assert report["with_way_back"].keys() == shares


def test_real_runs(run, real_folder):
    table = run("counterfactuals", "val_unseen", "--data", real_folder).stdout
    assert all(text in table for text in ("1,300", "87.31%", "published", "92.87%"))
    assert table.splitlines()[-1].startswith("published")
    run("describe", "val_seen", "--data", real_folder, "--out", "a.json")
    assert "MP_TOS" in Path("a.json.meta.json").read_text()
    refused = run("describe", "test", "--data", real_folder)
    assert refused.exit_code == 2
    assert "test split hides its paths" in refused.stderr


def refused(run, *words):
    """The message of a command that must exit 2 and leave the old output alone."""
    Path("out.json").write_text("old")
    before = set(Path().iterdir())
    result = run(*words, *([] if "--out" in words else ["--out", "out.json"]))
    assert result.exit_code == 2
    assert Path("out.json").read_text() == "old"
    assert set(Path().iterdir()) == before
    return result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sample --env trian", "train, val_seen, val_unseen, test, demo"),
        ("sample", "--env"),
        ("sample --env train", "`pathgen data download`, or point --data"),
        ("counterfactuals val_unseen", "`pathgen data download`, or point --data"),
        ("describe val_unsen", "train, val_seen, val_unseen, test, demo"),
        ("counterfactuals demo --threshold nan", "--threshold"),
        ("sample --env demo --min-edges 7 --max-edges 6", "above --max-edges"),
        ("sample --env demo --min-edges 500 --max-edges 600 --n all", "only 0 paths"),
        ("sample --env demo --n 0", "--n"),
        ("sample --env demo --n many", "--n"),
        ("sample --env demo --instructions 0", "--instructions"),
        ("sample --env demo --max-drift nan", "--max-drift"),
        ("sample --env demo --shard 0/2", "from 1 to N"),
        ("sample --env demo --shard 2", "K/N"),
        ("sample --env demo --jobs 0", "--jobs"),
        ("sample --env demo --style poetic", "paper"),
        ("sample --env demo --balance rooms", "Choose from scan, length"),
        ("sample --env demo --exclude none.json", "none.json"),
        ("sample --env train --out no/a.json", "no folder"),
        ("sample --env train --out .", "is a folder"),
    ],
)
def test_bad_usage(run, words, cause):
    assert cause in refused(run, *words.split())


@pytest.mark.parametrize("command", ["describe", "counterfactuals"])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"scan": "castle"}, "no graph of scan castle"),
        ({"path": ["v000", "moon"]}, "no included viewpoint moon"),
        ({"path": ["v000", "v100"]}, "jumps from v000 to v100"),
        ({"path": ["v000"]}, "no path"),
    ],
)
def test_bad_episodes(run, command, changes, cause):
    records = json.loads(run(*DEMO, "--n", 5, "--out", "-").stdout)
    records[3] |= changes
    Path("in.json").write_text(json.dumps(records))
    message = refused(run, command, "in.json")
    assert "in.json, path_id 1000003" in message
    assert cause in message


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"unobstructed": [False, False, True]}, "asymmetric"),
        ({"unobstructed": [True, False]}, "list of 3 values"),
        ({"unobstructed": [True, None, True]}, "true or false"),
        ({"pose": [math.nan] * 16}, "`pose`: a number is not finite"),
        ({"pose": [-math.inf] * 16}, "`pose`: a number is not finite"),
        ({"pose": [1e300] * 16}, "viewpoint v1 is not finite"),
        ({"pose": [0] * 3}, "$[1].pose"),
        ({"image_id": "v0"}, "twice"),
    ],
)
def test_bad_graphs(run, changes, cause):
    nodes = connectivity(corridor((0, 0), (0, 2), (2, 2)))
    nodes[1] |= changes
    Path("a_connectivity.json").write_text(json.dumps(nodes))
    message = refused(run, "sample", "--scans", "a_connectivity.json")
    assert "a_connectivity.json" in message
    assert cause in message


def test_a_pattern_may_find_the_meta_files_too(run):
    for name, first in ("a", 1), ("b", 100):
        run("sample", "--env", "demo", "--n", 5, "--first-id", first, "--out", f"set_{name}.json")
    run("ablate", "set_a.json", "--mask", "swap", "--out", "swapped.json")
    run("agent", "run", "rules", "set_a.json", "--out", "rules_original.json")
    run("agent", "run", "rules", "swapped.json", "--out", "rules_swap.json")
    sets, results = (sorted(Path().glob(f"{name}*.json")) for name in ("set", "rules"))
    assert len(sets) == len(results) == 4
    report = json.loads(run("diagnose", *results, "--on", "set_a.json", "--json").stdout)
    assert list(report["conditions"]) == ["original", "swap"]
    assert run("export", *sets, "--to", "r2r", "--out", "both.json").exit_code == 0
    pathgen.export(sets, "r2r", "again.json")
    assert len(pathgen.read("both.json")) == len(pathgen.read("again.json")) == 10
    assert run("audit", "set_a.json.meta.json").exit_code == 2


def test_python_is_told_of_parameters_and_the_shell_of_flags(run):
    with pytest.raises(pathgen.PathgenError, match="`min_edges=` is 0"):
        pathgen.sample("demo", min_edges=0)
    assert "--min-edges is 0" in run("sample", "--env", "demo", "--min-edges", 0).output
    assert "no --for nope." in run("check", "demo", "--for", "nope").output
