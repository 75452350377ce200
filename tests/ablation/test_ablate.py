import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathgen
from pathgen.text import taggers as tagging
from tests.reference import corridor, dataset, episode

HOUSE = corridor((0, 0), (0, 2), (2, 2))


def of_texts(*texts):
    return dataset(HOUSE, episode(HOUSE, instructions=texts))


def ablated(text, mask, **options):
    return next(iter(pathgen.ablate(of_texts(text), mask, **options))).instructions[0]


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("LEFT,then go Right.\r\n", "RIGHT,then go Left.\r\n"),
        (
            "Take the leftmost door on the left-hand side",
            "Take the rightmost door on the right-hand side",
        ),
        ("Turn left and stop right there", "Turn right and stop right there"),
        ("Once you have left the room, go left", "Once you have left the room, go right"),
        ("Pass the bright leftover upright", "Pass the bright leftover upright"),
    ],
)
def test_swap_changes_directions_only(text, swapped):
    assert ablated(text, "swap") == swapped


def test_the_papers_tagger_takes_every_left_and_right():
    text = "Turn left and stop right there"
    assert ablated(text, "left-right", tagger="nltk") == "Turn [MASK] and stop [MASK] there"


WORDS = ["left", "Right", "LEFT", "turn", "go", "up", "the", "sofa", ",", ".", " ", " ", "\n", "é"]


@given(st.lists(st.sampled_from(WORDS), max_size=25).map("".join))
def test_all_but_the_target_words_stay(text):
    text += " Stop."  # Or it may not look English.
    assert ablated(ablated(text, "swap", tagger="nltk"), "swap", tagger="nltk") == text
    expected = re.sub(r"(?i)\b(left|right|up)\b", "[MASK]", text)
    expected = re.sub(r"(?<=\S)(?=\[MASK])|(?<=\[MASK])(?=\S)", " ", expected)
    assert ablated(text, "spatial", tagger="nltk") == expected
    control = ablated(text, "random", like="spatial", tagger="nltk")
    assert control.split().count("[MASK]") == control.count("[MASK]") == expected.count("[MASK]")
    assert control.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "how", [["--mask", "left-right"], ["--suite", ".", "--only", "left-right"]]
)
@pytest.mark.parametrize(("to", "mask"), [("vln-bert", "[MASK]"), ("envdrop", "masked")])
def test_each_mask_is_one_word_for_its_trainer(run, tmp_path, how, to, mask):
    texts = ["Go left, take the right-hand door (on the left)."] * 3
    pathgen.write(next(iter(pathgen.read("demo"))).changed(instructions=texts), "a.json")
    assert run("ablate", "a.json", *how, "--to", to).exit_code == 0
    (file,) = (
        file
        for file in tmp_path.glob("R2R_*left-right*.json")
        if not file.name.endswith((".meta.json", "_beams.json"))
    )
    assert json.loads(file.read_text())[0]["instructions"][0].split().count(mask) == 3


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        ("nouns", "Turn left, pass two white _ and wait at the _ ."),
        ("verbs", "_ left, _ two white chairs and _ at the exit."),
        ("adjectives", "Turn left, pass two _ chairs and wait at the exit."),
        ("numerals", "Turn left, pass _ white chairs and wait at the exit."),
        ("objects", "Turn left, pass two white _ and wait at the exit."),
        ("all", " ".join("_" * 13)),
    ],
)
def test_each_class(tagger, mask, expected):
    text = "Turn left, pass two white chairs and wait at the exit."
    assert ablated(text, mask, token="_") == expected


def test_without_the_tagger(monkeypatch):
    def missing():
        raise LookupError

    monkeypatch.setattr("nltk.tag.PerceptronTagger", missing)
    monkeypatch.setattr("nltk.download", lambda *_, **__: False)
    tagging._perceptron.cache_clear()
    assert ablated("Go left", "swap") == "Go right"
    with pytest.raises(pathgen.PathgenError, match=r"python -m nltk\.downloader"):
        ablated("A text that no other test has tagged", "nouns")


def test_stale_token_ids_go_and_other_keys_stay():
    source = of_texts("Go left.")
    next(iter(source)).extra = {"instr_encodings": [[1, 2]], "note": "mine"}
    assert next(iter(pathgen.ablate(source, "swap"))).extra == {
        "note": "mine",
        "false_text": "swap",
    }


def test_a_suite_has_fresh_ids_for_each_mask(run, tagger, vocab, tmp_path):
    run("sample", "--env", "demo", "--n", 5, "--out", "d.json")
    result = run("ablate", "d.json", "--suite", "s", "--to", "duet", "--vocab", vocab, "--json")
    files = json.loads(result.stdout)["files"]
    assert len(files) == 11
    pieces = vocab.read_text().split("\n")
    for mask, file in files.items():
        for record in json.loads((tmp_path / file).read_text()):
            for text, ids in zip(record["instructions"], record["instr_encodings"], strict=True):
                for word in "[MASK]", "left", "right":
                    assert ids.count(pieces.index(word)) == text.count(word), mask


def test_a_suite_for_a_trainer_that_cannot_evaluate_it_leaves_no_file(run, real, vocab, tmp_path):
    flags = "--only", "swap", "--to", "recurrent-vln-bert", "--vocab", vocab, "--data", real.folder
    result = run("ablate", "val_unseen", "--probe", 5, "--suite", "s", *flags)
    assert result.exit_code == 2 and "--to r2r" in result.stderr
    assert not list(tmp_path.glob("s/*"))


def test_sll_masks_the_spatial_words_and_nothing_else(vocab, tmp_path):
    pathgen.write_sll(of_texts("Turn left, go up the stairs."), tmp_path / "o.jsonl", vocab=vocab)
    example, pieces = json.loads((tmp_path / "o.jsonl").read_text()), vocab.read_text().split("\n")
    words = " ".join(pieces[at] for at in example["input_ids"])
    assert words == "[CLS] turn [MASK] , go [MASK] the stairs . [SEP]"
    assert [pieces[at] for at in example["labels"] if at != -100] == ["left", "up"]
    whole = np.where(np.equal(example["labels"], -100), example["input_ids"], example["labels"])
    inputs, labels = pathgen.mask_spatial(whole[None], vocab=vocab)
    assert (inputs[0].tolist(), labels[0].tolist()) == (example["input_ids"], example["labels"])


def test_stats_by_hand(tagger):
    report = pathgen.stats(of_texts("Go left.", "Go up, then go up"), tagger="nav")
    assert (report.instructions, report.vocabulary, report.length) == (2, 6, 4.5)
    assert report.density["left-right"] == pytest.approx(1 / 3 / 2)
    assert report.density["spatial"] == pytest.approx((1 / 3 + 2 / 6) / 2)
    assert (report.paths.edges, report.paths.meters, report.paths.turns) == (2, 4, 1)


def test_stats_of_r2r_train(real, tagger):
    report = pathgen.stats(pathgen.read("train", real))
    assert report.length == pytest.approx(29.41, abs=0.005)
    expected = {"nouns": 0.278, "adjectives": 0.046, "verbs": 0.122, "left-right": 0.048}
    assert {key: round(report.density[key], 3) for key in expected} == expected


def test_stats_counts_the_turns_with_a_choice_that_a_text_names(tagger):
    spots = [(0, 0, 0), (0, 3, 0), (0, 6, 0), (3, 6, 0), (-3, 6, 0)]
    fork = pathgen.Scan("house", list("abcde"), spots, [(0, 1), (1, 2), (2, 3), (2, 4)])
    texts = [f"Walk down the hall and {then}." for then in ("turn right", "turn left", "stop")]
    report = pathgen.stats(dataset(fork, episode(fork, "abcd", instructions=texts)))
    assert report.turns_named == pytest.approx(1 / 3)
