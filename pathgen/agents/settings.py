"""Everything that decides what training makes. A checkpoint keeps it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pathgen.errors import PathgenError

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Without = Literal["language", "vision"] | None

# Updates, and instructions in each.
STEPS = {"discriminative": 2000, "generative": 600, "ranker": 300}
PRETRAIN_STEPS = {"generative": 1200, "ranker": STEPS["discriminative"]}
BATCH = {"discriminative": 128, "generative": 16, "ranker": 32}
# Kurita and Cho's share of sampled steps is a third. Fewer are quicker.
SAMPLED = {"discriminative": 0.25, "generative": 1 / 3, "ranker": 0.25}


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    policy: Literal["discriminative", "generative", "ranker"] = "discriminative"
    steps: Count
    batch: Count
    pretrain_steps: Count
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    senses: Literal["geometry", "rooms"] = "geometry"
    without: Without = None
    teacher: Literal["goal", "path", "fidelity"] = "goal"
    sampled: Share
    mix: Share = 0.75
    finish: Share = 0.0
    mirror: Share = 0.5
    negatives: tuple[Literal["shuffled", "counterfactual"], ...] = ()
    sll: bool = False
    width: Annotated[int, Meta(ge=2, le=2048, multiple_of=2)] = 64
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.012

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """The defaults of the sizes, and of `sampled`, depend on the policy."""
        given = {key: value for key, value in given.items() if value is not None}
        policy = given.get("policy", "discriminative")
        pretrain = given.get("steps", PRETRAIN_STEPS.get(policy, 1))
        sizes = {"steps": STEPS.get(policy), "batch": BATCH.get(policy), "pretrain_steps": pretrain}
        sizes["sampled"] = SAMPLED.get(policy)
        try:
            settings = msgspec.convert(given | sizes | given, cls)
        except msgspec.ValidationError as error:
            problem = str(error).replace("`$.", "`--").replace("_", "-")
            raise PathgenError(f"{problem}. See `pathgen agent train --help`.") from None
        if policy != "ranker" and (settings.negatives or settings.sll):
            raise PathgenError("--negatives and --sll are the ranker's. Give --policy ranker.")
        return settings
