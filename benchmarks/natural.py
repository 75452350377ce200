"""The preset's text beside people's, in R2R train.

python benchmarks/natural.py > benchmarks/results/natural.md
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from figures import print_table

import pathgen

GO = "walk|go|head|continue|move|proceed|travel|going|walking"
BARE = rf"\b({GO}) (straight|forward)( ahead)?([.,]| and | then )"
SHARES = {
    "Texts with a left or right": r"\b(left|right)\b",
    'Texts with a bare "walk straight"': BARE,
    'Texts with "slight", "veer" or "bear"': r"slight|veer|\bbear",
    'Texts with "until"': r"\buntil\b",
}


def texts_of(source: pathgen.Dataset) -> list[str]:
    return [text.lower() for episode in source for text in episode.instructions]


def word_pairs(texts: list[str]) -> Iterator[tuple[str, str]]:
    return (pair for text in texts for pair in pairwise(re.findall("[a-z0-9]+", text)))


def column(texts: list[str]) -> list[str]:
    shares = [
        fmean(bool(re.search(pattern, text)) for text in texts) for pattern in SHARES.values()
    ]
    used, held_out = Counter(word_pairs(texts)), word_pairs(texts_of(pathgen.read("val_unseen")))
    shares.append(fmean(used[pair] >= 3 for pair in held_out))
    return [f"{share:.1%}" for share in shares]


if __name__ == "__main__":
    sources = pathgen.read("train"), pathgen.sample("train", 30_000, preset="augment")
    columns = (column(texts_of(source)) for source in sources)
    rows = zip([*SHARES, "Pairs of words"], *columns, strict=True)
    print_table(["Measure", "People", "The preset"], rows)
