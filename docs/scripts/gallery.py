"""The gallery, from the demo houses: python -m docs.scripts.gallery"""

from difflib import SequenceMatcher
from functools import cache

import pathgen
from docs.scripts.pages import DOCS, Parts, table, write
from pathgen.ablation.masks import MASKS
from pathgen.registry import STYLES

# A short route on which `precise` has something to add.
SCAN, START, GOAL = "demo-4", "v065", "v090"
# It has a word of every class, which no style's text does.
TO_MASK = "Turn left, walk past the two red chairs and wait in the kitchen."


@cache
def route() -> dict[str, pathgen.Episode]:
    """In each style."""
    paths = pathgen.sample("demo", 1500, instructions=1, min_edges=5, max_edges=7)
    chosen = [
        route
        for route in paths
        if (route.scan, route.path[0], route.path[-1]) == (SCAN, START, GOAL)
    ]
    return {style: pathgen.describe(chosen, style=style, instructions=1)[0] for style in STYLES}


@cache
def twins() -> list[pathgen.Episode]:
    return list(pathgen.pairs("demo", 1, instructions=1, min_edges=4, max_edges=4, seed=1))


def mistaken() -> pathgen.Episode:
    episode = route()["paper"]
    return episode.edited(
        ["Turn left and walk past the plant. Turn left into the bathroom and stop."]
    )


def marked(old: str, new: str) -> str:
    """`new`, with the words that differ in bold."""
    words = new.split()
    same = SequenceMatcher(None, old.split(), words).get_matching_blocks()
    kept = {at for block in same for at in range(block.b, block.b + block.size)}
    return " ".join(word if at in kept else f"**{word}**" for at, word in enumerate(words))


def styles() -> str:
    texts = {style: episode.instructions[0] for style, episode in route().items()}
    texts["precise"] = marked(texts["paper"], texts["precise"])
    rows = [(f"`{style}`", texts[style]) for style in ("natural", "paper", "precise", "motion")]
    return table(("`--style`", "The same route"), rows)


def negatives() -> str:
    true = route()["paper"]
    others = pathgen.sample("demo", 40, instructions=1, max_edges=5)  # They lend their words.
    rows = [("the episode", " ".join(true.path), true.instructions[0])]
    for wrong in pathgen.negatives([true, *others]):
        if wrong.extra["source_id"] == true.path_id:
            changes = (" ".join(wrong.path), rows[0][1]), (wrong.instructions[0], rows[0][2])
            cells = ("the same" if new == old else new for new, old in changes)
            rows.append((f"`{wrong.extra['kind']}`", *cells))
    return table(("`--kind`", "Path", "Text"), rows)


def masks() -> str:
    episode = route()["paper"].edited([TO_MASK])
    rows = [
        (f"`{mask}`", f"`{pathgen.ablate(episode, mask, seed=1)[0].instructions[0]}`")
        for mask in MASKS
    ]
    return table(("`--mask`", TO_MASK), rows)


def parts() -> Parts:
    gallery = {"styles": styles(), "negatives": negatives(), "masks": masks()}
    return {DOCS / "gallery.md": gallery}


def draw() -> None:
    pathgen.plot(route()["natural"], out=DOCS / "images" / "route.png")
    pathgen.plot(twins(), out=DOCS / "images" / "twins.png")
    pathgen.plot(mistaken(), out=DOCS / "images" / "finding.png")


if __name__ == "__main__":
    write(parts())
    draw()
