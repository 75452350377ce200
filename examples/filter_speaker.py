"""Filter a speaker's words inside its loop: ask again until the audit finds no wrong direction."""

import random

import pathgen

data, draw = pathgen.Data(), random.Random(0)


def speaker(episode: pathgen.Episode) -> str:
    """Put your speaker or language model here. This one says the wrong side 3 times in 10."""
    text = episode.instructions[0]
    return text.replace("left", "right", 1) if draw.random() < 0.3 else text


def filtered(episode: pathgen.Episode, tries: int = 5) -> str | None:
    for _ in range(tries):
        text = speaker(episode)
        # Asking again is cheap, so the threshold is lower than the default.
        found = pathgen.audit_text(
            text, episode.path, episode.scan, episode.heading, data=data, threshold=0.25
        )
        if found.verdict not in ("flagged", "not_english", "too_long"):
            return text
    return None


episodes = list(pathgen.sample("demo", 200, style="natural", instructions=1, data=data))
for speak in speaker, filtered:
    said = [(text, episode.instructions[0]) for episode in episodes if (text := speak(episode))]
    wrong = sum(text != true for text, true in said) / len(said)
    print(f"{speak.__name__}: {len(said)} texts, {wrong:.1%} wrong")
