"""Markup changes no token, no suspicion and no word's place."""

import random
import re

import pytest

import pathgen
from pathgen.text.markup import without_markup
from pathgen.text.mentions import read_text

MARKS = ["**{}**", "*{}*", "_{}_", "__{}__", "`{}`", '"{}"', "<b>{}</b>", "[{}](http://a.b/left)"]
# What comes first, each item, what joins them, and what comes last.
LAYOUTS = [
    ("", "{item}", " ", ""),
    ("### Route\n", "- {item}", "\n", ""),
    ("**Directions:**\n\n", "* {item}", "\r\n", "\n"),
    ("Route\n=====\n", "{number}. {item}", "\n", "\n\n---"),
    ("", "{number}) {item}", " ", ""),
    ("", "**Step {number}:** {item}", "\n\n", ""),
    ("", "Step {number}: {item}", " ", ""),
    ("", "## Step {number}\n{item}", "\n", ""),
    ("", "> {item}", "\n", ""),
    ("```text\n", "\u2022 {item}", "\n", "\n```"),
    ("| # | Action |\n|---|:--|\n", "| {number} | {item} |", "\n", ""),
    ("<h2>Your route</h2><ol>", "<li>{item}</li>", "", "</ol>"),
    ("<table><tr><th>Do</th></tr>", "<tr><td>{item}</td></tr>", "", "</table>"),
]


def marked_up(text, layout, rng):
    def mark(word):
        return rng.choice(MARKS).format(word[0]) if rng.random() < 0.2 else word[0]

    first, item, join, last = layout
    sentences = re.split(r"(?<=\.) +", re.sub(r"(?<!\S)\w+(?=[ ,]|\.(?!\d))", mark, text))
    if "\n" in join and "##" not in item and ">" not in item and rng.random() < 0.5:
        sentences = [sentence.removesuffix(".") for sentence in sentences]
    items = (item.format(number=at + 1, item=one) for at, one in enumerate(sentences))
    return first + join.join(items) + last


def check(episodes):
    rng = random.Random(0)
    for at, (episode, data) in enumerate(episodes):
        text = " ".join(episode.instructions[0].split())
        marked = marked_up(text, LAYOUTS[at % len(LAYOUTS)], rng)
        assert read_text(marked).words == read_text(text).words, marked
        route = episode.path, episode.scan, episode.heading
        plain, found = (pathgen.audit_text(one, *route, data=data) for one in (text, marked))
        assert (found.verdict, found.suspicion) == (plain.verdict, plain.suspicion), marked
        for word, same in zip(found.words, plain.words, strict=True):
            assert marked[word.start : word.end] == word.word
            assert (word.word[0], word.word[-1]) == (same.word[0], same.word[-1])
            assert (word.step, word.suspicion) == (same.step, same.suspicion)


@pytest.mark.parametrize("style", ["precise", "natural"])
def test_generated_text_is_judged_the_same(style):
    true, data = pathgen.sample("demo", 39, style=style), pathgen.Data()
    check((episode, data) for episode in [*true, *pathgen.ablate(true, "swap")])


def test_people_s_text_is_judged_the_same(real):
    episodes = pathgen.read("val_seen", real)
    check((episode, real) for episode in episodes if episode.instructions[0].strip()[-1] == ".")


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("# Turn left\n## Walk to the sink", "Turn left. Walk to the sink."),
        ("|Do|How far|\n|-|-|\n|Walk|4&nbsp;m|\n|Stop|-|", "Walk, 4 m. Stop."),
        ("> Walk to the\n> sink.", "Walk to the sink."),
        ("- Walk to the\n  sink\n- stop", "Walk to the sink. stop."),
    ],
)
def test_lines_become_sentences(marked, plain):
    assert without_markup(marked).string == plain


@pytest.mark.parametrize(
    "text",
    [
        "Go to room 1. Stop on step 2. Don't turn.",
        "Step 1.5 m ahead - past the 3*4 rug -> stop.",
        "2.5 m on, turn_left.",
        "Walk to the\nsink",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert without_markup(text).string.split() == text.split()
