"""The README's figure, from the demo houses. It needs the `plot` extra, and writes route.png."""

import pathgen

dataset = pathgen.sample("demo", n=400, seed=0)


def is_good_to_show(episode: pathgen.Episode) -> bool:
    text = episode.instructions[0]
    has_all = all(word in text for word in ("left", "right", "up the stairs"))
    return has_all and text.count(".") == 6 and "around" not in text


episode = max(filter(is_good_to_show, dataset), key=lambda it: it.distance)
pathgen.plot(dataset, episode.path_id, out="route.png")
print(f"route.png shows path {episode.path_id} in {episode.scan}")
