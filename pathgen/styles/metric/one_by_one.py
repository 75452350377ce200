"""A Prover made of methods for one route, since metric text gains nothing from batches."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from pathgen.routes.routes import Pose, Routes
from pathgen.styles.style import Clauses, Found, Match, Prover, Settles, Texts, Undecided
from pathgen.text.words import Span


class OneByOne(Prover):
    @abstractmethod
    def match(self, texts: Iterable[str], pose: Pose, path: Sequence[int]) -> Iterator[Match]: ...

    @abstractmethod
    def align(self, text: str, pose: Pose, path: Sequence[int]) -> list[Span] | None: ...

    @abstractmethod
    def follow(self, pose: Pose, clauses: Clauses, every: bool = False) -> Iterator[list[int]]:
        """Raises Undecided when the search reaches its bound."""

    def match_all(self, routes: Routes, texts: Texts) -> list[Match]:
        return list(chain.from_iterable(map(self.match, texts, routes.poses(), routes.paths())))

    def align_all(self, routes: Routes, texts: Texts) -> list[list[Span] | None]:
        each = zip(texts, routes.poses(), routes.paths(), strict=True)
        return [self.align(text, pose, path) for said, pose, path in each for text in said]

    def follow_all(
        self, poses: Sequence[Pose], texts: Sequence[Clauses], settles: Settles, every: bool = False
    ) -> list[Found]:
        found = []
        for at, (pose, clauses) in enumerate(zip(poses, texts, strict=True)):
            walks, undecided = [], False
            try:
                for walk in self.follow(pose, clauses, every):
                    walks.append(walk)
                    if settles(at, walk[-1]):
                        break
            except Undecided:
                undecided = True
            found.append(Found(walks, undecided))
        return found
