"""Hard negatives for path rankers: records whose path and instructions do not belong together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FIRST_ID, NEGATIVE_KINDS, Episode, Origin, as_id
from pathgen.datasets.grouping import ScanGroup, by_scan, in_chunk_order
from pathgen.datasets.provenance import Merge
from pathgen.datasets.read import Source, read
from pathgen.datasets.runner import Run, options_of
from pathgen.datasets.worded import AsWorded, Worded, align_each
from pathgen.errors import warn
from pathgen.registry import check_choice
from pathgen.routes.wrong_paths import SHUFFLES, counterfactual_paths, shuffled_path
from pathgen.sampling.env import val_seen_test
from pathgen.sampling.pool import check_first_id
from pathgen.seeding import SeededRandom, key_of
from pathgen.styles.sides import swapped
from pathgen.styles.style import Style
from pathgen.text.words import swap_sides
from pathgen.world.geometry import SUCCESS_METRES
from pathgen.world.scan import Scan

MAX_VIEWPOINTS = 1000
DONORS_TRIED = 20
DONORS_KEPT = 100_000
Leaks = Callable[[Scan, list[int]], bool]

# A path, its texts, the keys that say how it was made, and the episode whose words it has.
Candidate = tuple[list[int], list[str], dict[str, Any], Episode]


def negatives(
    source: Source,
    *,
    kinds: Iterable[str] | None = None,
    shuffle: str = "any",
    seed: int = 0,
    first_id: int = FIRST_ID,
    as_published: bool = False,
) -> Dataset:
    """Make, for each episode, one negative of each kind that it allows.

    Generated text that happens to be true of its negative is left out.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        kinds: Some of "shuffled" (the viewpoints in another order), "counterfactual" (another way
            at one turn), "swapped" (left and right exchanged) and "mismatched" (another path's
            words). The default is all four.
        shuffle: How viewpoints are shuffled: into "any" other order, or by swapping two
            "non-adjacent" ones, as Airbert does.
        seed: The same seed gives the same records.
        first_id: The first path_id.
        as_published: Allow new paths that contain one of val_seen's.

    Returns:
        A Dataset. An episode's `extra` has its `kind`, and its source's path_id as `source_id`.

    Examples:
        >>> negative = next(iter(pathgen.negatives("demo", kinds=["swapped"])))
        >>> negative.extra
        {'kind': 'swapped', 'source_id': 1}
    """
    check_first_id(first_id)
    kinds = [kinds] if isinstance(kinds, str) else list(dict.fromkeys(kinds or NEGATIVE_KINDS))
    for kind in kinds:
        check_choice("kinds", kind, NEGATIVE_KINDS)
    check_choice("shuffle", shuffle, SHUFFLES)
    source = read(source)
    as_worded, provenance = AsWorded(source), source.provenance.with_labels_of(source.data)
    leaks = None if as_published else val_seen_test(source.data)
    run = Run("negatives", options_of(negatives, locals()), source.data, provenance.under_new_ids)

    def negatives_of(group: ScanGroup, donors: dict[str, list[Episode]]) -> list[list[Episode]]:
        positives = []
        for episode in group.episodes:
            _check(source, episode)
            worded, style = as_worded(episode), as_worded.users_style(episode)
            positives.append(
                _Positive(episode, worded, style, donors.get(episode.scan, []), shuffle)
            )
        made: list[list[Episode]] = [[] for _ in positives]
        for kind in kinds:
            for at, (negative, speaker) in _first_negatives(positives, kind, seed, leaks).items():
                if provenance.parts:
                    data = source.data_of(positives[at].episode)
                    negative.origin = Origin(provenance.of_episode(speaker), data)
                made[at].append(negative)
        return made

    def make() -> Iterator[Episode]:
        donors = _donors(source) if "mismatched" in kinds else {}
        counts = {kind: Counter(paths=0, instructions=0) for kind in kinds}
        merge, episodes, path_id = Merge([provenance]), 0, first_id
        for groups in run.read(source):
            made = (negatives_of(group, donors) for group in groups)
            for of_one_episode in in_chunk_order(groups, made):
                episodes += 1
                for negative in of_one_episode:
                    negative.path_id, path_id = path_id, path_id + 1
                    merge.add(negative.path_id, provenance.of_episode(negative))
                    count = counts[negative.extra["kind"]]
                    count.update(paths=1, instructions=len(negative.instructions))
                    yield negative
        for kind, count in counts.items():
            count["without"] = episodes - count["paths"]
            if not count["paths"]:
                warn(f"No episode of {source.name} allows a {kind} negative, so there is none.")
        run.provenance = merge.result([provenance])
        by_kind = {kind: dict(count) for kind, count in counts.items()}
        run.finish(summary={"episodes": episodes, "kinds": by_kind})

    return source.derived(make, f"negatives of {source.name}", run.meta)


def _check(source: Dataset, episode: Episode) -> None:
    if not episode.instructions:
        raise source.error(episode, "it has no text. `pathgen describe` adds some.")
    if len(episode.path) > MAX_VIEWPOINTS:
        raise source.error(
            episode,
            f"its path has {len(episode.path):,} viewpoints, and the limit for negatives "
            f"is {MAX_VIEWPOINTS:,}. Cut it into shorter episodes.",
        )


def _donors(dataset: Dataset) -> dict[str, list[Episode]]:
    """By scan, the episodes that lend their words: all, or as many as may be kept. Which they are,
    and their order, do not depend on the order of the source."""
    donors: dict[str, list[Episode]] = defaultdict(list)

    def trim(episodes: list[Episode], slack: int) -> None:
        if len(episodes) > slack * (most := max(DONORS_TRIED, DONORS_KEPT // len(donors))):
            episodes.sort(key=lambda donor: key_of(donor.path_id, donor.path, donor.instructions))
            del episodes[most:]

    for episode in dataset:
        donors[episode.scan].append(episode)
        trim(donors[episode.scan], slack=2)
    for episodes in donors.values():
        trim(episodes, slack=1)
        by_scan(dataset, episodes)  # Refuses a path that is no walk.
        episodes.sort(key=_by_id)
    return donors


def _by_id(episode: Episode) -> tuple[Any, ...]:
    name = as_id(episode.path_id)
    return isinstance(name, str), name, episode.path, episode.instructions


@dataclass
class _Positive:
    """An episode, with all that its negatives are made from. A method for each kind offers some."""

    episode: Episode
    worded: Worded
    users_style: Style | None
    donors: list[Episode]
    shuffle: str

    def candidates(self, kind: str, seed: int, leaks: Leaks | None) -> Iterator[Candidate]:
        rng = SeededRandom(key_of(int(seed), kind, self.episode.scan, *self.episode.path))
        for walk, *rest in getattr(self, kind)(rng):
            if walk == self.worded.path or not (leaks and leaks(self.worded.scan, walk)):
                yield walk, *rest

    def is_linked(self, walk: list[int]) -> bool:
        return all(there in self.worded.scan.exits[here] for here, there in pairwise(walk))

    def along(self, walk: list[int]) -> Worded:
        """No words are true of a walk that jumps or begins elsewhere, so that one gets no path."""
        can_fit = walk[0] == self.worded.path[0] and self.is_linked(walk)
        return self.worded._replace(path=walk if can_fit else [])

    def negative(
        self, kind: str, walk: list[int], texts: list[str], extra: dict[str, Any]
    ) -> Episode:
        scan = self.worded.scan
        return Episode(
            path_id=0,
            scan=scan.name,
            path=[scan.viewpoints[node] for node in walk],
            heading=self.episode.heading,
            distance=round(scan.length_of(walk), 2) if self.is_linked(walk) else None,
            instructions=texts,
            extra={"kind": kind, "source_id": self.episode.path_id, **extra},
        )

    def shuffled(self, rng: SeededRandom) -> Iterator[Candidate]:
        if walk := shuffled_path(self.worded.path, self.shuffle, rng):
            yield walk, self.episode.instructions, {}, self.episode

    def counterfactual(self, rng: SeededRandom) -> Iterator[Candidate]:
        for walk, turn, instead in counterfactual_paths(self.worded.scan, self.worded.path, rng):
            how = {"step": turn.step, "taken": turn.taken, "instead": instead}
            yield walk, self.episode.instructions, {"turn": how}, self.episode

    def swapped(self, rng: SeededRandom) -> Iterator[Candidate]:
        texts = []
        for text in self.episode.instructions:
            sides = self.users_style and self.users_style.sides_in(text)
            if (new := swapped(text, sides) if sides else swap_sides(text)) != text:
                texts.append(new)
        yield self.worded.path, texts, {}, self.episode

    def mismatched(self, rng: SeededRandom) -> Iterator[Candidate]:
        scan, path = self.worded.scan, self.worded.path
        for _attempt in range(DONORS_TRIED):
            donor = rng.pick(self.donors)
            if scan.distances_from(path[-1])[scan.node_of[donor.path[-1]]] > SUCCESS_METRES:
                texts = [
                    text for text in donor.instructions if text not in self.episode.instructions
                ]
                yield path, texts, {"instructions_of": donor.path_id}, donor


def _first_negatives(
    positives: list[_Positive], kind: str, seed: int, leaks: Leaks | None
) -> dict[int, tuple[Episode, Episode]]:
    """Return by positive the first candidate that will do, and the episode whose words it has."""
    offers = {at: one.candidates(kind, seed, leaks) for at, one in enumerate(positives)}
    found = {}
    while tried := {at: offer for at in offers if (offer := next(offers[at], None))}:
        # Rule-made words can be true of a second path by chance.
        worded = [positives[at].along(offer[0]) for at, offer in tried.items()]
        aligned = align_each(worded, [offer[1] for offer in tried.values()])
        for (at, (walk, texts, extra, speaker)), spans in zip(tried.items(), aligned, strict=True):
            if false := [text for text, is_true in zip(texts, spans, strict=True) if not is_true]:
                found[at] = positives[at].negative(kind, walk, false, extra), speaker
        offers = {at: offers[at] for at in tried if at not in found}
    return found
