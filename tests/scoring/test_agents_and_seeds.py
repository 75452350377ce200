import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import pathgen
from pathgen.errors import PathgenError
from pathgen.scoring.entries import by_agent
from pathgen.scoring.paired import holm, paired_test
from tests.reference import corridor, dataset, episode

HOUSE, PATHS = corridor((0, 0), (0, 4)), 40
SOURCE = dataset(HOUSE, *(episode(HOUSE, instructions=["Left."], path_id=k) for k in range(PATHS)))


def results(succeeding):
    """It succeeds on the first so many paths."""
    return [
        {"instr_id": f"{k}_0", "trajectory": ["v0", "v1"][: 1 + (k < succeeding)]}
        for k in range(PATHS)
    ]


@pytest.mark.parametrize(
    "names",
    [
        "duet:original duet:swap hamt:original hamt:swap",
        "original swap hamt hamt:swap",
        "original swap hamt hamt_swap",
        "original swap hamt_original hamt_swap",
        "original swap hamt swap-hamt",
        "duet duet/swap hamt hamt/swap",
    ],
)
def test_each_agent_is_compared_with_its_own_original(names):
    given = dict(zip(names.split(), map(results, (40, 10, 30, 30)), strict=True))
    report = pathgen.diagnose(given, SOURCE)
    duet, hamt = report.agents.values()
    assert (duet.conditions["swap"].drop, hamt.conditions["swap"].drop) == (0.75, 0)
    assert (report.listens, duet.listens, hamt.listens) == (True, True, False)
    assert [(it.measure, it.difference) for it in report.contrasts] == [
        ("sr", 0.25),
        ("drop", 0.75),
    ]
    assert "one seed of" in pathgen.diagnosis_table(report, "markdown")


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("duet hamt_swap=b", "nothing says whose original"),
        ("duet swap=a hamt=b swap2=c", "nothing says whose original"),
        ("duet hamt=a hamtSwapped=b", "nothing says whose original"),
        ("duet hamt:swap=b", "as hamt:original=FILE"),
        ("duet hamt=hamt swap=hamt_swap", "belongs with the results of hamt"),
        ("duet h=hamt_original hs=hamt_swap", "belongs with the results of h,"),
        ("a:original:1=s1 a:original:2=s2 a:swap:1=s2_swap a:swap:2=s1_swap", "belongs with"),
        ("a:original:1=a a:original:2=b a:swap:1=c", "no results for a:swap:2"),
        ("a:original:1=a a:original:2=a", "same results"),
        ("duet_original duet_swap hamt_original hamt_swap", "repeats.*AGENT:CONDITION"),
        ("nowhere/{agent}", "No file fits"),
    ],
)
def test_results_are_never_paired_by_a_guess(words, problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [f"{word}.json" for word in words.split()]
    for file in files:
        Path(Path(file.split("=")[-1]).name).write_text(json.dumps(results(20)))
    with pytest.raises(PathgenError, match=problem):
        pathgen.diagnose(files, SOURCE)


@pytest.mark.parametrize("name", ["ckpt:200", "random_agent", "all data", "duet_swap", "swapped"])
def test_other_names_keep_their_row(name):
    assert by_agent(["duet.json", f"{name}=b.json"]) == {
        "": {"": {"original": ["duet.json"], name: ["b.json"]}}
    }


def test_the_table_over_seeds(tmp_path):
    succeeding = {"a_b&c|5%": [(40, 10), (36, 10), (32, 13)], "hamt": [(30, 30), (34, 32)]}
    for agent, seeds in succeeding.items():
        for seed, counts in enumerate(seeds):
            for name, count in zip(("original", "swap"), counts, strict=True):
                (tmp_path / f"{agent}_{name}_{seed}.json").write_text(json.dumps(results(count)))
    pattern = str(tmp_path / "{agent}_{condition}_{seed}.json")
    report = pathgen.diagnose(pattern, SOURCE)
    swap = report.agents["a_b&c|5%"].conditions["swap"]
    assert swap.sr_by_seed == {"0": 0.25, "1": 0.25, "2": 0.325}
    assert (swap.drop, swap.drop_sd) == pytest.approx((25 / 40, np.std([30, 26, 19], ddof=1) / 40))
    assert report.contrasts[1].difference == pytest.approx(24 / 40)
    latex = pathgen.diagnosis_table(report, "latex")
    assert r"a\_b\&c\textbar{}5\% & 3 & 90.0 $\pm$ 10.0 & 27.5 $\pm$ 4.3 \\" in latex
    markdown = pathgen.diagnosis_table(report, "markdown")
    assert "a_b" not in markdown and "| hamt | 2 | 80.0 ± 7.1 | 77.5 ± 3.5 |" in markdown


def test_with_one_seed_it_is_the_paired_t_test():
    one, other = np.random.default_rng(0).integers(0, 4, (2, 1, 50)).astype(float)
    tested, expected = paired_test([one, -other], np.full(50, 3)), stats.ttest_rel(one[0], other[0])
    assert tested.p == pytest.approx(expected.pvalue)
    assert tested.interval == pytest.approx(np.divide(expected.confidence_interval(), 3))


def test_where_only_seeds_differ_it_is_welch_s_test():
    one, other = [0.3, 0.5, 0.45], [0.1, 0.2, 0.15, 0.4]
    terms = [np.outer(one, np.ones(50)), -np.outer(other, np.ones(50))]
    expected = stats.ttest_ind(one, other, equal_var=False).pvalue
    assert paired_test(terms, np.ones(50, int)).p == pytest.approx(expected)


def test_a_few_paths_that_agree_are_no_proof():
    assert paired_test([np.ones((1, 4))], np.ones(4, int)).p == stats.binomtest(4, 4).pvalue


def test_seeds_luck_is_seldom_called_a_difference():
    random, sizes, alarms = np.random.default_rng(0), np.full(200, 3), np.zeros(2)
    for _ in range(400):
        odds = random.normal(0, 1.5, 200) + random.normal(0, 0.4, (2, 3, 1))
        one, other = random.binomial(3, expit(odds))
        as_one_seed = [one.mean(axis=0)[None], -other.mean(axis=0)[None]]
        alarms += [paired_test(terms, sizes).p < 0.05 for terms in ([one, -other], as_one_seed)]
    assert alarms[0] / 400 < 0.07 and alarms[1] / 400 > 0.3


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_agents_with_no_ablation_still_get_their_verdicts():
    report = pathgen.diagnose({"a:original": results(40), "b:original": results(9)}, SOURCE)
    assert f"b: {report.agents['b'].verdict}" in pathgen.diagnosis_table(report, "markdown")


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["original:a", "original:b"], "write a:original=FILE"),
        ([("a", "0", "original")], "fields of the path"),
    ],
)
def test_parts_of_a_name_in_another_order_are_refused(names, problem):
    with pytest.raises(PathgenError, match=problem):
        by_agent({name: [] for name in names})


def test_a_mask_may_have_capitals():
    assert [*by_agent({"a:original": [], "a:Swap": []})["a"][""]] == ["original", "swap"]
