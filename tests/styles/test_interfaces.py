"""A style that only speaks has nothing to stub, and a user's graph is not Matterport's."""

import numpy as np
import pytest

import pathgen
from pathgen.styles.style import Speech, Style, count_directions
from tests.reference import corridor


class Counting(Style):
    def speak(self, walks, keys, count, unique):
        texts = [[f"Take {steps} steps."] * count for steps in walks.steps.tolist()]
        return Speech(range(len(walks)), texts, count_directions(texts))


def test_a_style_that_only_speaks(monkeypatch):
    monkeypatch.setattr("pathgen.styles.loader._built_in", lambda _: Counting("paper", "", False))
    data = pathgen.Data(scans=[corridor((0, 0), (0, 2), (2, 2))])
    sampled = list(pathgen.sample(n=2, data=data, min_edges=2))
    assert sampled[0].instructions[0] == "Take 2 steps."
    with pytest.raises(pathgen.PathgenError, match="cannot read its text back"):
        pathgen.verify(sampled)


def test_heights_do_not_make_a_scan_matterports():
    scan = corridor((0, 0), (0, 2), (2, 2), heights=np.ones(3))
    assert "terms" not in pathgen.sample(n=1, data=pathgen.Data(scans=[scan]), min_edges=1).meta
