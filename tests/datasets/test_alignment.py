"""A sentence that says to turn left is given an edge that turns left, by plain geometry."""

import ast
import json
import math
import re
from itertools import pairwise

import pytest

import pathgen
from pathgen.datasets.alignment import alignments
from pathgen.datasets.worded import AsWorded

SAID = re.compile(r"\b(?:turn|take a|make a|go|veer|bear|head)(?: \w+)? (left|right)\b")


def sides_of(source, episode):
    """For each edge of the path, the side to which it turns by over 15°, or None."""
    scan = source.data.scan(episode.scan)
    facing, sides = round(math.degrees(episode.heading) / 30) * 30, []
    for a, b in pairwise(scan.positions[[scan.node_of[name] for name in episode.path]]):
        bearing = math.degrees(math.atan2(b[0] - a[0], b[1] - a[1]))
        turn, facing = (bearing - facing + 180) % 360 - 180, bearing
        sides.append(None if abs(turn) <= 15 else "left" if turn < 0 else "right")
    return sides


def lit(source, tmp_path):
    """For each turn that a sentence says, whether its edges have it: as drawn, and in FGR2R."""
    episodes = list(source)
    pathgen.export(source, "fgr2r", tmp_path / "out.json")
    records = json.loads((tmp_path / "out.json").read_text())
    each = alignments(episodes, list(map(AsWorded(source), episodes)))
    for episode, record, aligned in zip(episodes, records, each, strict=True):
        sides, chunks = sides_of(source, episode), ast.literal_eval(record["new_instructions"])
        for (spans, *_), views, words in zip(aligned, record["chunk_view"], chunks, strict=True):
            assert views == [[span.first + 1, span.last + 1] for span in spans]
            assert [span.first for span in spans] == [0, *(span.last for span in spans[:-1])]
            assert spans[-1].last == len(sides)
            for span, said in zip(spans, words, strict=True):
                for side in SAID.findall(" ".join(said)):
                    yield side in sides[span.first : span.last]


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
@pytest.mark.parametrize("seed", [0, 1])
def test_every_style(style, seed, tmp_path):
    found = list(lit(pathgen.sample("demo", 150, style=style, seed=seed), tmp_path))
    assert len(found) > 200 and all(found)


def test_natural_text_in_real_houses(real, tmp_path):
    found = list(lit(pathgen.sample("val_unseen", 600, style="natural", data=real), tmp_path))
    assert len(found) > 1000 and all(found)


@pytest.mark.filterwarnings("ignore:.*estimated")
def test_people_s_text(real, tmp_path):
    """An estimate, and people err too."""
    found = list(lit(pathgen.read("val_seen", real), tmp_path))
    assert sum(found) > 0.9 * len(found) > 500


def test_a_sentence_that_climbs_speaks_of_stairs_even_after_a_bare_turn():
    source, shared = pathgen.sample("demo", 200, style="natural"), 0
    episodes = list(source)
    each = alignments(episodes, list(map(AsWorded(source), episodes)))
    for episode, aligned in zip(episodes, each, strict=True):
        scan = source.data.scan(episode.scan)
        heights = [scan.positions[scan.node_of[name], 2] for name in episode.path]
        for span in (span for text in aligned for span in text.spans):
            if re.search(r"(?i)\b(go|walk|head) up the stairs", span.text):
                assert any(heights[step + 1] > heights[step] + 0.1 for step in span.moves), span
                shared += span.first == span.last
    assert shared
