import re
from pathlib import Path

import pytest

import pathgen
from pathgen.styles.sides import SideWords, swapped

SPANISH = Path(__file__).parents[2] / "examples" / "spanish.toml"
ARABIC = "انعطف يسارا ثم توقف"


def texts(dataset):
    return [text for episode in dataset for text in episode.instructions]


def episode(*instructions):
    return next(iter(pathgen.read("demo"))).changed(instructions=list(instructions))


@pytest.mark.filterwarnings("error")
def test_a_templates_sides_are_swapped_and_hidden(tmp_path):
    pathgen.write(pathgen.sample("demo", 30, style=SPANISH), file := tmp_path / "a.json")
    other, side = {"izquierda": "derecha", "derecha": "izquierda"}, re.compile("izquierda|derecha")
    before = texts(pathgen.read(file))
    expected = [side.sub(lambda match: other[match[0]], text) for text in before]
    assert texts(pathgen.ablate(file, "swap")) == expected
    assert texts(pathgen.ablate(file, "left-right")) == [
        re.sub(r"](?=\S)", "] ", side.sub("[MASK]", it)) for it in before
    ]
    negatives = texts(pathgen.negatives(file, kinds=["swapped"]))
    assert negatives == [text for text in expected if side.search(text)] != []


@pytest.mark.parametrize(
    ("left", "right", "text", "expected"),
    [
        ("a l'esquerra", "a la dreta", "A la dreta, tot dreta.", "A l'esquerra, tot dreta."),
        ("links abbiegen", "rechts abbiegen", "Links  abbiegen.", "Rechts  abbiegen."),
        ("port {n} points", "{n} points starboard", "Port 2,5 points.", "2,5 points starboard."),
        ("turn", "turn back", "Turn back, then turn.", "Turn, then turn back."),
        ("à bâbord", "à tribord", "A\u0300 ba\u0302bord.", "A\u0300 tribord."),
    ],
)
def test_a_side_word_counts_only_in_its_phrase(left, right, text, expected):
    assert swapped(text, SideWords([(left, [right]), (right, [left])])(text)) == expected


FOREIGN = [ARABIC, "向左转然后停下", "Gira a la izquierda y espera."]


@pytest.mark.parametrize("text", FOREIGN)
@pytest.mark.parametrize("beside", [[], [""], ["Turn left."]])
@pytest.mark.parametrize("mask", ["swap", "objects", "random"])
def test_another_language_is_refused_whatever_is_beside_it(tmp_path, text, beside, mask):
    with pytest.raises(pathgen.PathgenError, match="in another language, such as 1_0"):
        pathgen.write(pathgen.ablate(episode(text, *beside), mask), tmp_path / "a.json")
    assert not list(tmp_path.iterdir())


def test_terse_text_is_told_by_the_rest_of_its_file():
    with pytest.raises(pathgen.PathgenError, match="no everyday English"):
        texts(pathgen.ablate(episode("Links abbiegen.", ""), "swap"))
    terse = episode("Fetch my small red pillow.", *["Turn left."] * 20)
    assert texts(pathgen.ablate(terse, "objects"))[0] == "Fetch my small red [MASK] ."


@pytest.mark.parametrize("text", FOREIGN)
def test_another_language_has_no_densities_and_no_examples(tmp_path, vocab, text):
    with pytest.warns(UserWarning, match="leave out 1 instruction not in English"):
        assert set(pathgen.stats(episode(text, "", ".")).density.values()) == {None}
    with pytest.raises(pathgen.PathgenError, match="no English spatial word"):
        pathgen.write_sll(episode(text), tmp_path / "sll.jsonl", vocab=vocab)
    assert not (tmp_path / "sll.jsonl").exists()


def test_a_run_that_changed_nothing_says_so():
    with pytest.warns(UserWarning, match="changed no instruction"):
        list(pathgen.ablate(episode("Go straight."), "swap"))
    with pytest.warns(UserWarning, match="allows a swapped negative"):
        list(pathgen.negatives(episode("Go straight."), kinds=["swapped"]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("split", ["train", "val_seen", "val_unseen", "test"])
def test_all_of_r2r_looks_english(real, split):
    assert texts(pathgen.ablate(pathgen.read(split, real), "swap"))
