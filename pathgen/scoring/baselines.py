"""Agents that need no training."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.read import Source, read
from pathgen.datasets.worded import AsWorded
from pathgen.errors import counted, warn
from pathgen.files import StrPath
from pathgen.registry import check_choice
from pathgen.seeding import SeededRandom, key_of
from pathgen.styles.style import Unreadable, as_prover
from pathgen.world.geometry import turn_between
from pathgen.world.scan import Scan

BASELINES = ("random", "shortest", "rules", "side-blind")
RANDOM_STEPS = 5


def baseline(
    name: str, source: Source, *, style: StrPath | None = None, seed: int = 0
) -> list[dict[str, Any]]:
    """Run an agent that needs no training.

    Args:
        name: "random", R2R's random walk; "shortest", which knows the goal; "rules", which follows
            pathgen's own text; or "side-blind", which does so as if left and right were one word.
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        style: The style in which "rules" and "side-blind" read: a name or a TOML template's path.
            The default is the one that the source remembers, then "paper".
        seed: Decides the walks of "random".

    Returns:
        A record an instruction, with its `instr_id` and `trajectory`, as `score` reads them.

    Examples:
        >>> dataset = pathgen.sample("demo", 20)
        >>> results = pathgen.baseline("rules", dataset)
        >>> len(results), results[0]["instr_id"]
        (60, '1000000_0')
    """
    check_choice("baseline", name, BASELINES)
    source = read(source)
    as_worded = AsWorded(source, style)
    results, unread = [], 0
    for episodes in source.map_chunks(list):
        if name in ("rules", "side-blind"):
            source.require_paths(episodes)
            followed = _by_rules(episodes, as_worded, blind=name == "side-blind")
        for place, episode in enumerate(episodes):
            scan = source.scan_of(episode)
            path = source.nodes_of(episode, scan)
            for number, instr_id in enumerate(episode.instr_ids()):
                if name == "random":
                    walk = _at_random(scan, path[0], SeededRandom(key_of(int(seed), instr_id)))
                elif name == "shortest":
                    by_scan(source, [episode])  # It needs a goal that can be reached.
                    walk = scan.way(path[0], path[-1])
                else:
                    walk = followed.get((place, number)) or [path[0]]
                    unread += (place, number) not in followed
                trajectory = [[scan.viewpoints[node]] for node in walk]
                results.append({"instr_id": instr_id, "trajectory": trajectory})
    if unread:
        warn(
            f"The agent {name} stayed at the start for {counted(unread, 'instruction')} that it "
            "could not read. It reads only pathgen's own text, with no word masked."
        )
    return results


def _at_random(scan: Scan, start: int, rng: SeededRandom) -> list[int]:
    """R2R's: face a random way, then take five steps, each as near to straight on as can be."""
    walk, facing = [start], 360 * rng.random()
    for _ in range(RANDOM_STEPS):
        ways = [(way.bearing, way.node) for way in scan.exits[walk[-1]].values()]
        turns = [(abs(turn_between(facing, to)), to, node) for to, node in ways if to is not None]
        if turns:
            _, facing, node = min(turns)
            walk.append(node)
    return walk


def _by_rules(
    episodes: list[Episode], as_worded: AsWorded, blind: bool
) -> dict[tuple[int, int], list[int] | None]:
    """Return the walk, if any fits, of each text that can be read, by its episode and its index."""
    batches, walks = defaultdict(list), dict[tuple[int, int], list[int] | None]()
    for place, episode in enumerate(episodes):
        worded = as_worded(episode)
        for number, text in enumerate(episode.instructions):
            style, pose = as_prover(worded.style), worded.pose
            with suppress(Unreadable):
                clauses = style.without_sides(style.parse(text)) if blind else style.parse(text)
                batches[style, pose.layout, pose.as_published].append(
                    ((place, number), pose, clauses)
                )
    for (style, *_), batch in batches.items():
        places, poses, texts = zip(*batch, strict=True)
        walks.update(zip(places, style.best_walks(poses, texts), strict=True))
    return walks
