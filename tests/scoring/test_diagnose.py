import json

import pytest

import pathgen
from pathgen.errors import PathgenWarning
from pathgen.scoring.entries import by_condition
from tests.reference import corridor, dataset, episode


def results_of(agent, twins):
    sets = {"original": twins, "swap": pathgen.ablate(twins, "swap")}
    return {name: pathgen.baseline(agent, source) for name, source in sets.items()}


def test_it_tells_agents_apart(twins):
    listening = pathgen.diagnose(results_of("rules", twins), twins)
    assert listening.listens is True
    assert listening.conditions["original"].twins.share == 1
    assert listening.conditions["swap"].sr < 0.1
    deaf = pathgen.diagnose(results_of("side-blind", twins), twins)
    assert deaf.listens is False
    assert deaf.conditions["swap"].interval == (0, 0)
    assert deaf.conditions["original"].twins.share < 0.1


def test_choices_at_a_junction():
    spots = [(0, 0, 0), (0, 4, 0), (-4, 4, 0), (4, 4, 0)]
    tee = pathgen.Scan("tee", list("abLR"), spots, [(0, 1), (1, 2), (1, 3)])
    source = dataset(tee, episode(tee, "abL", instructions=["left"] * 4))
    walks = "abL", "abR", "ab", "a"
    results = [{"instr_id": f"1_{k}", "trajectory": list(walk)} for k, walk in enumerate(walks)]
    report = pathgen.diagnose({"original": results}, source)
    turns = report.conditions["original"].turns
    assert (turns.right, turns.count, report.listens) == (1, 3, None)


def test_the_command_takes_named_files(run, twins, tmp_path):
    pathgen.write(twins, tmp_path / "t.json")
    for file, results in zip(
        ("mine", "mine_swap"), results_of("rules", twins).values(), strict=True
    ):
        (tmp_path / f"{file}.json").write_text(json.dumps(results))
    words = "diagnose", "swap=mine_swap.json", "mine.json", "a_b&c=mine.json", "--on", "t.json"
    report = json.loads(run(*words, "--json").stdout)
    assert list(report["conditions"]) == ["original", "swap", "a_b&c"]
    assert "This agent listens to directions" in run(*words).stdout
    assert r"a\_b\&c & 100.0" in run(*words, "--format", "latex").stdout
    assert r"| a\_b\&c | 100.0" in run(*words, "--format", "markdown").stdout


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("R2R_x_all R2R_x_original R2R_x_left-right", "all original left-right"),
        ("random original swap", "random original swap"),
        ("all_data_original all_data_nouns", "original nouns"),
        ("original/x_swap original/x_original", "swap original"),
        ("swap/x_swap original/x_original", "swap original"),
        ("original_0 original_1 swap_0 swap_1", "original original swap swap"),
        ("runs/swap/preds runs/original/preds b=hamt", "swap original b"),
        ("random_agent chance=random", "original chance"),
        ("original=a swap=b swap=c", "original swap swap"),
    ],
)
def test_conditions_come_from_a_suite_s_names_or_are_given(files, names):
    files, expected = [f"{file}.json" for file in files.split()], {}
    for name, file in zip(names.split(), files, strict=True):
        expected.setdefault(name, []).append(file.split("=")[-1])
    assert by_condition(files) == expected


@pytest.mark.parametrize(
    "files",
    [
        "res res_swapped",
        "duet duet_swap",
        "trained_val_unseen random_val_unseen",
        "hamt_original duet_swap",
        "x_original x_swap x_other",
        "original=duet duet_swap",
        "unoriginal unswap",
    ],
)
def test_no_condition_is_guessed(files):
    with pytest.raises(pathgen.PathgenError, match="Write it as NAME=FILE"):
        by_condition([f"{file}.json" for file in files.split()])


def straight_paths(texts):
    house = corridor((0, 0), (0, 4))
    each = enumerate(texts)
    return dataset(house, *(episode(house, instructions=said, path_id=at) for at, said in each))


@pytest.mark.parametrize(
    ("paths", "worse", "listens"),
    [(2, 0, None), (29, 0, None), (30, 0, False), (2, 2, None), (7, 5, None), (6, 6, True)],
)
def test_a_few_paths_are_too_few_to_tell(paths, worse, listens):
    """However many instructions each has."""
    source = straight_paths([["Turn left."] * 20] * paths)
    results = {name: pathgen.baseline("shortest", source) for name in ("original", "swap")}
    for record in results["swap"][: 20 * worse]:
        del record["trajectory"][1:]
    report = pathgen.diagnose(results, source)
    assert (report.listens, "too few to tell" in report.verdict) == (listens, listens is None)


def test_one_file_twice_gives_no_verdict_but_two_equal_files_do(twins, tmp_path):
    results = pathgen.baseline("shortest", twins)
    for name in "a.json", "b.json":
        (tmp_path / name).write_text(json.dumps(results))
    (tmp_path / "link.json").symlink_to("a.json")
    for original, swap in (results, results), (tmp_path / "a.json", tmp_path / "link.json"):
        report = pathgen.diagnose({"original": original, "swap": swap}, twins)
        assert (report.listens, "same results" in report.verdict) == (None, True)
    files = {"original": tmp_path / "a.json", "swap": tmp_path / "b.json"}
    assert pathgen.diagnose(files, twins).listens is False


@pytest.mark.parametrize(
    ("sided", "masks", "listens", "reason"),
    [
        (0, ["swap"], None, "changes none of the 30"),
        (2, ["swap"], None, "changes only 2 of the 30"),
        (3, ["swap"], False, "swapping left and right"),
        (0, ["swap", "spatial"], False, "hiding spatial words"),
    ],
)
def test_an_ablation_must_change_enough_text(sided, masks, listens, reason):
    source = straight_paths([["Turn left."]] * sided + [["Go toward the front."]] * (30 - sided))
    results = {name: pathgen.baseline("shortest", source) for name in ["original", *masks]}
    report = pathgen.diagnose(results, source)
    assert (report.listens, reason in report.verdict) == (listens, True)


@pytest.mark.filterwarnings("ignore:results lacks")
def test_partial_results_are_compared_where_they_overlap(twins):
    results = results_of("rules", twins)
    some = {"original": iter(results["original"][:80]), "swap": iter(results["swap"][20:])}
    report = pathgen.diagnose(some, twins, partial=True)
    assert (report.instructions, report.conditions["original"].twins.count) == (60, 30)


def test_the_rules_agent_says_how_many_texts_it_could_not_read():
    masked = pathgen.ablate(pathgen.sample("demo", 4), "all")
    with pytest.warns(PathgenWarning, match="at the start for 12 instructions"):
        pathgen.baseline("rules", masked)
