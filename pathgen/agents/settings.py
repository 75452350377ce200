"""Everything that decides what training makes. A checkpoint keeps it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pathgen.agents.policy import check_options, policy_named
from pathgen.errors import PathgenError
from pathgen.registry import POLICIES, check_choice

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Without = Literal["language", "vision"] | None

DEFAULT_POLICY = "discriminative"


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    policy: str = DEFAULT_POLICY
    steps: Count
    batch: Count
    pretrain_steps: Count
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    senses: Literal["geometry", "rooms", "captions"] = "geometry"
    without: Without = None
    teacher: Literal["goal", "path", "fidelity"] = "goal"
    sampled: Share
    mix: Share = 0.75
    finish: Share = 0.0
    mirror: Share = 0.5
    negatives: tuple[Literal["shuffled", "counterfactual", "swapped"], ...] = ()
    sll: bool = False
    scratch: bool = False
    width: Annotated[int, Meta(ge=2, le=2048, multiple_of=2)] = 64
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.012

    def __post_init__(self) -> None:
        check_choice("policy", self.policy, POLICIES)

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """From `train`'s options. Those that are absent or None take the policy's defaults."""
        given = {key: value for key, value in options.items() if value is not None}
        policy = policy_named(given.get("policy", DEFAULT_POLICY))
        defaults = {
            "steps": policy.steps,
            "batch": policy.batch,
            "pretrain_steps": given.get("steps", policy.pretrain_steps),
            "sampled": policy.sampled,
        }
        try:
            msgspec.convert(defaults | given, cls)  # The policy is shown only sound values.
            settings = msgspec.convert(defaults | policy.suited_to(given) | given, cls)
        except msgspec.ValidationError as error:
            problem = str(error).replace("`$.", "`--").replace("_", "-")
            raise PathgenError(f"{problem}. See `pathgen agent train --help`.") from None
        rankers = {"negatives": bool(settings.negatives), "sll": settings.sll}
        check_options(settings.policy, **rankers, scratch=settings.scratch)
        return settings
