"""Write speaker.json: 1,000 texts in the demo houses, of which about a tenth have a wrong side."""

import random
import re

import pathgen

draw, OTHER = random.Random(0), {"left": "right", "right": "left"}


def careless(text: str) -> str:
    sides = list(re.finditer(r"\b(left|right)\b", text))
    if not sides or draw.random() > 0.1:
        return text
    side = draw.choice(sides)
    return text[: side.start()] + OTHER[side[0]] + text[side.end() :]


episodes = list(pathgen.sample("demo", 1000, preset="augment"))
said = [episode.edited([careless(episode.instructions[0])]) for episode in episodes]
pathgen.write(said, "speaker.json")
wrong = sum(
    spoken.instructions != true.instructions for spoken, true in zip(said, episodes, strict=True)
)
print(f"speaker.json has {len(said):,} texts, and {wrong} of them have a wrong side.")
