"""What every mask does, under every tagger."""

import subprocess
import sys

import pytest

import pathgen
from pathgen.ablation.masks import MASKS, WORD_CLASSES
from pathgen.scoring.metrics import CONVENTIONS
from pathgen.text.taggers import TAGGERS
from pathgen.text.words import MASK, TOKEN
from tests.reference import corridor, dataset, episode

HOUSE = corridor((0, 0), (0, 2), (2, 2))
TEXT = "Turn left,  walk past two white chairs and wait at the exit.\n"
# Stated here, and not asked of the masks. An underscore is a hidden token.
EXPECTED = {
    "nouns": "Turn left , walk past two white _ and wait at the _ .",
    "adjectives": "Turn left , walk past two _ chairs and wait at the exit .",
    "verbs": "_ left , _ past two white chairs and _ at the exit .",
    "objects": "Turn left , walk past two white _ and wait at the exit .",
    "numerals": "Turn left , walk past _ white chairs and wait at the exit .",
    "spatial": "Turn _ , walk _ two white chairs and wait at the exit .",
    "left-right": "Turn _ , walk past two white chairs and wait at the exit .",
    "swap": "Turn right , walk past two white chairs and wait at the exit .",
    "all": "_ _ _ _ _ _ _ _ _ _ _ _ _ _",
    "random": "Turn left , _ past two white chairs and wait at the exit .",
}
# NLTK's tagger learned from news, and does not know commands.
EXPECTED_OF_NLTK = EXPECTED | {
    "nouns": "_ left , walk past two white _ and _ at the _ .",
    "verbs": "Turn _ , _ past two white chairs and wait at the exit .",
}


@pytest.fixture(params=MASKS)
def name(request):
    if request.param in ("nouns", "adjectives", "verbs", "numerals"):
        request.getfixturevalue("tagger")
    return request.param


@pytest.mark.parametrize("tagger_name", TAGGERS)
def test_it_changes_its_words_and_nothing_else(name, tagger_name):
    source = dataset(HOUSE, episode(HOUSE, instructions=[TEXT, ""]))
    ablated = pathgen.ablate(source, name, tagger=tagger_name)
    (original,), (changed,) = source, ablated
    stated = (EXPECTED_OF_NLTK if tagger_name == "nltk" else EXPECTED)[name]
    expected = stated.replace("_", MASK).split()
    differences = sum(map(str.__ne__, expected, TOKEN.findall(TEXT)))
    assert TOKEN.findall(changed.instructions[0]) == expected
    for now, was in zip(TOKEN.split(changed.instructions[0]), TOKEN.split(TEXT), strict=True):
        assert now == was or (name != "swap" and (was, now) == ("", " "))
    assert changed.instructions[0].split().count(MASK) == expected.count(MASK)
    assert changed.instructions[1] == ""
    mark = {"false_text": "swap"} if name == "swap" else {}
    assert changed == original.changed(instructions=changed.instructions, extra=mark)
    assert list(ablated) == [changed]
    assert ablated.meta["summary"]["tokens_changed"] == differences > 0
    options = {"source", "mask", "tagger", "token"}
    assert set(ablated.meta["options"]) == options | (
        {"like", "seed"} if name == "random" else set()
    )


def test_only_a_word_class_has_a_density_and_a_control(name, tagger):
    source = dataset(HOUSE, episode(HOUSE, instructions=[TEXT]))
    density = pathgen.stats(source, tagger="nav").density
    is_word_class = name not in ("swap", "all", "random")
    assert (name in density) == is_word_class
    if is_word_class:
        (control,) = pathgen.ablate(source, "random", like=name)
        hidden = control.instructions[0].count(MASK)
        assert hidden / len(TOKEN.findall(TEXT)) == pytest.approx(density[name])
    else:
        with pytest.raises(pathgen.PathgenError, match=f"no `like={name}`"):
            pathgen.ablate(source, "random", like=name)


@pytest.mark.parametrize("mask", MASKS)
def test_only_a_test_of_directions_gives_a_verdict(mask):
    source = dataset(HOUSE, episode(HOUSE, instructions=[TEXT]))
    results = pathgen.baseline("shortest", source)
    report = pathgen.diagnose({"original": results, mask: results}, source)
    tests = {
        "spatial": "hiding spatial words",
        "left-right": "hiding left and right",
        "swap": "swapping left and right",
    }
    assert tests.get(mask, "add its results") in report.verdict


@pytest.mark.parametrize(
    ("command", "flag", "choices"),
    [
        ("ablate", "--mask", MASKS),
        ("ablate", "--like", WORD_CLASSES),
        ("stats", "--tagger", TAGGERS),
        ("score", "--convention", CONVENTIONS),
    ],
)
def test_the_help_lists_the_choices_and_imports_no_heavy_library(command, flag, choices):
    words = [sys.executable, "-X", "importtime", "-m", "pathgen", command, "--help"]
    result = subprocess.run(words, check=True, capture_output=True, text=True)
    help = "".join(result.stdout.split(f"  {flag} ")[-1].split("\n  --")[0].split())
    assert all(choice in help for choice in choices)
    assert not {"nltk", "matplotlib", "networkx", "torch"} & set(result.stderr.split())
