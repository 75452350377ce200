"""What every style must do. A new template in templates/ is tested here as it is."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import pathgen
from pathgen.registry import STYLES
from pathgen.routes.walks import Walks
from pathgen.styles.loader import load_style
from pathgen.styles.style import Unreadable, tokens_of
from pathgen.world import demo
from tests import reference

SPANISH = Path(__file__).parents[2] / "examples" / "spanish.toml"
OPPOSITE = {"left": "right", "right": "left", "izquierda": "derecha", "derecha": "izquierda"}
SIDE = re.compile(rf"\b({'|'.join(OPPOSITE)})\b")
SCAN = demo.house("demo-0")
each_style = pytest.mark.parametrize("name", [*STYLES, SPANISH], ids=lambda name: Path(name).stem)

# Words that are replayed need no graph, and test_prose.py has their sides and twins.
each_style_of_legs = pytest.mark.parametrize(
    "name", [*sorted({*STYLES} - {"motion"}), SPANISH], ids=lambda name: Path(name).stem
)


def shortest_walks(count=60):
    draw = np.random.default_rng(0)
    paths = [SCAN.way(*draw.choice(len(SCAN), 2, replace=False).tolist())[:7] for _ in range(count)]
    return Walks.of(SCAN, paths, draw.uniform(0, 7, count))


def spoken(style, walks, unique=False):
    speech = style.speak(walks, np.arange(len(walks), dtype=np.uint64), 2, unique)
    kept = walks.take(speech.kept)
    assert unique or len(kept) == len(walks)
    assert len(speech.word_counts) == 2 * len(kept)
    return [(kept.take([at]), texts) for at, texts in enumerate(speech.instructions)]


def ends(style, route, text):
    (found,) = style.follow_all(route.poses(), [style.parse(text)], lambda *_: False)
    assert not found.undecided
    return {walk[-1] for walk in found.walks}


@each_style
def test_what_is_spoken_parses_and_is_true_even_of_walks_that_loop(name):
    style = load_style(name)
    for route, texts in spoken(style, reference.wander(SCAN, seed=1, count=60)):
        for text, match in zip(texts, style.match_all(route, [texts]), strict=True):
            assert match.verdict == "true", (text, match.problem)
            assert match.route == style.parse(text) == style.parse(f"  {text.upper()}\r\n")


@each_style
def test_following_finds_the_goal_and_unique_words_find_no_other(name):
    style = load_style(name)
    for route, (text, _) in spoken(style, shortest_walks(20)):
        assert route.goals[0] in ends(style, route, text)
    unique = spoken(style, shortest_walks(20), unique=True)
    assert unique
    for route, (text, _) in unique:
        assert ends(style, route, text) == {route.goals[0]}
        assert style.best_walks(route.poses(), [style.parse(text)])[0][-1] == route.goals[0]


@each_style_of_legs
def test_a_swapped_side_is_caught(name):
    style, swaps = load_style(name), 0
    for route, (text, _) in spoken(style, shortest_walks()):
        for side in SIDE.finditer(text):
            swapped = text[: side.start()] + OPPOSITE[side[0]] + text[side.end() :]
            (match,) = style.match_all(route, [[swapped]])
            assert match.verdict == "untrue", swapped
            assert style.align_all(route, [[swapped]]) == [None]
            assert match.clause < len(match.route) and "viewpoint" in match.problem
            assert style.without_sides(match.route) == style.without_sides(style.parse(text))
            swaps += 1
    assert swaps > 50


@each_style
def test_other_text_is_unreadable(name):
    style, text = load_style(name), "Mind the gap."
    route, _ = spoken(style, shortest_walks(1))[0]
    with pytest.raises(Unreadable):
        style.parse(text)
    assert style.match_all(route, [[text]])[0].verdict == "unreadable"
    assert style.align_all(route, [[text]]) == [None]


@each_style
def test_alignment_covers_the_text_and_the_path_in_order(name):
    style = load_style(name)
    for route, (text, _) in spoken(style, shortest_walks()):
        (spans,) = style.align_all(route, [[text]])
        assert " ".join(span.text for span in spans) == text
        assert (spans[0].first, spans[-1].last) == (0, len(route.paths()[0]) - 1)
        assert all(one.first <= one.last == after.first for one, after in pairwise(spans))


@each_style
def test_a_walks_words_do_not_depend_on_its_neighbours(name):
    style, walks, keys = load_style(name), shortest_walks(9), np.arange(9, dtype=np.uint64)
    alone = style.speak(walks.take([4]), keys[4:5], 2, False).instructions
    assert alone == style.speak(walks, keys, 2, False).instructions[4:5]


@each_style_of_legs
def test_twins_differ_in_one_side_and_each_is_untrue_of_the_other(name):
    data = pathgen.Data(scans=[SCAN])
    twins = list(pathgen.pairs(None, 5, data=data, style=name, min_edges=2, max_edges=3))
    assert pathgen.verify(twins).within_3m == 1
    for left, right in zip(twins[::2], twins[1::2], strict=True):
        for texts in zip(left.instructions, right.instructions, strict=True):
            ((one, other),) = (
                words for words in zip(*map(tokens_of, texts), strict=True) if len(set(words)) > 1
            )
            assert OPPOSITE[one] == other and one in ("left", "izquierda")
        assert pathgen.verify(left.edited(right.instructions)).untrue == 1
        assert pathgen.verify(right.edited(left.instructions)).untrue == 1
