"""The usual follower: it reads the text, and scores each way against what it wants next."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from torch import Tensor

from pathgen.agents.agent import Agent
from pathgen.agents.imitation import imitation_stage
from pathgen.agents.navigator import (
    EncodedPaths,
    EncodedText,
    Listener,
    Navigator,
    TextEncoder,
    log_softmax_by_step,
)
from pathgen.agents.policy import LONG_RUN, Policy, Stage
from pathgen.agents.senses import Senses
from pathgen.agents.walking import Walks
from pathgen.world.geometry import Ints

LONG_STEPS = 3000


class Follower(Navigator):
    """Scores each way against what it has heard."""

    def __init__(self, words: int, senses: int, width: int) -> None:
        super().__init__(senses, width)
        self.text, self.listener = TextEncoder(words, width), Listener(width)

    def encode_text(self, tokens: Ints) -> EncodedText:
        return self.text(tokens)

    def scores(self, text: EncodedText, encoded: EncodedPaths) -> Tensor:
        return encoded.agreement(self.listener(encoded.history, text))

    def incremental(self, senses: Senses, text: EncodedText) -> Callable[[Walks], Tensor]:
        """It remembers what it has heard, and so reads each step once."""
        past, since = text.states.new_zeros(3, *text.states[:, 0].shape), 0

        def log_probs(walks: Walks) -> Tensor:
            nonlocal since
            encoded, rows = self.paths(senses, walks, since), self.paths.tensor(walks.rows)
            texts = text if len(rows) == len(text.tokens) else text.take(rows)
            wanted, past[:, rows] = self.listener.resume(encoded.history, texts, past[:, rows])
            encoded, since = encoded.only(encoded.step == wanted.shape[1] - 1), walks.nodes.shape[1]
            return log_softmax_by_step(encoded.agreement(wanted), encoded, senses)

        return log_probs


class Discriminative(Policy):
    models: ClassVar = {"follower": Follower}
    navigator = "follower"
    steps = 2000
    batch = 128

    def suited_to(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return LONG_RUN | {"finish": 0.1} if given.get("steps", self.steps) >= LONG_STEPS else {}

    def stages(self, agent: Agent, senses: Senses, has_follower: bool) -> list[Stage]:
        settings = agent.settings
        return [imitation_stage("follower", agent, senses, settings.steps, settings.batch)]


POLICY = Discriminative()
