"""What twins have in common, on a graph and on a map: their kinds, their order and their keys."""

from collections.abc import Sequence
from itertools import product

from pathgen import seeding
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError
from pathgen.registry import check_choice
from pathgen.routes.twin_drives import DISTANCE, KINDS, Wish


def kinds_of(vary: str | Sequence[str]) -> list[str]:
    given = [vary] if isinstance(vary, str) else list(vary)
    if not given:
        raise PathgenError(f"`vary=` is empty. Choose from {', '.join(KINDS)}.")
    for kind in given:
        check_choice("vary", kind, KINDS)
    return [kind for kind in KINDS if kind in given]


def wish_for(kind: str, number: int, seed: int) -> Wish:
    """Return the side and order of a kind's pair of this number.

    Each two pairs have both sides and both orders, and each four have all their combinations.
    """
    four, at = divmod(number, 4)
    combinations = list(product((-1, 1), (False, True)))
    key = seeding.key_of(int(seed), kind, four)
    first = key % 4
    third = first ^ (1 + key // 4 % 2)
    return Wish(kind, *combinations[(first, first ^ 3, third, third ^ 3)[at]])


def twin_keys(
    twin: Episode, kind: str | None, leg: int, step: int, side: float
) -> dict[str, object]:
    """Return the keys of an episode that differs from its twin at the `leg` that begins at `step`.

    `side` is negative if it turns left there. Twins of no stated kind differ in their side.
    """
    keys: dict[str, object] = {"twin_id": twin.path_id} | ({"twin_kind": kind} if kind else {})
    if kind == DISTANCE:
        return keys | {"twin_move": {"leg": leg, "step": step}}
    return keys | {"twin_turn": {"leg": leg, "step": step, "side": "left" if side < 0 else "right"}}
