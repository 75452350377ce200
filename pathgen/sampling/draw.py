"""How many routes a sample takes, and how they are numbered and shared out."""

from dataclasses import dataclass
from typing import Literal

from pathgen.errors import PathgenError

MAX_FIRST_ID = 10**15  # Larger ids lose digits in JavaScript and in floats.


@dataclass(frozen=True)
class Draw:
    """The arguments of `sample` that do not decide which routes are eligible, or their words."""

    n: int | Literal["all"]
    seed: int
    balance: str | None
    first_id: int
    shard: tuple[int, int]

    def __post_init__(self) -> None:
        check_numbers(self.n, self.first_id)
        if self.balance not in (None, "scan", "length"):
            raise PathgenError(f"There is no `balance={self.balance}`. Choose scan or length.")
        if not 1 <= self.shard[0] <= self.shard[1]:
            raise PathgenError(
                "`shard=` is {}/{}. Give K/N with K from 1 to N.".format(*self.shard)
            )


def check_numbers(n: int | str, first_id: int) -> None:
    if n != "all" and (isinstance(n, str) or n < 1):
        raise PathgenError(f"`n=` is {n}. Give 1 or more, or `all`.")
    if not 0 <= first_id < MAX_FIRST_ID:
        raise PathgenError(f"`first_id=` is {first_id}. Give 0 to {MAX_FIRST_ID - 1:,}.")
