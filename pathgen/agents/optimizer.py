"""Muon for the hidden matrices, which learns in far fewer updates here, and Adam for the rest."""

import math

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
SECOND_MOMENTUM = 0.99
# Jordan's polynomial, which pushes every singular value towards 1.
A, B, C = 3.4445, -4.7750, 2.0315
ITERATIONS = 4
MUON_SIZE = 0.2


class Optimizer:
    """`state` is all that it remembers, as tensors by name."""

    def __init__(self, model: nn.Module, state: dict[str, Tensor], decay: float) -> None:
        self._decay = decay
        self._weights = dict(model.named_parameters())
        self._matrices = {
            name for name, it in self._weights.items() if it.dim() == 2 and "embed" not in name
        }
        keys = [f"{name}.mean" for name in self._weights]
        keys += [f"{name}.square" for name in self._weights if name not in self._matrices]
        like = {key: self._weights[key.rpartition(".")[0]] for key in keys}
        self.state = {key: state.get(key, torch.zeros_like(it)).to(it) for key, it in like.items()}

    @torch.no_grad()
    def step(self, rate: float, count: int) -> None:
        """Use up the gradients. `count` numbers the updates from 1."""
        nn.utils.clip_grad_norm_(self._weights.values(), 1.0, foreach=True)
        unbiased = math.sqrt(1 - SECOND_MOMENTUM**count) / (1 - MOMENTUM**count)
        for name, weight in self._weights.items():
            if (gradient := weight.grad) is None:
                continue
            mean = self.state[f"{name}.mean"].lerp_(gradient, 1 - MOMENTUM)
            weight.mul_(1 - rate * self._decay).grad = None
            if name in self._matrices:
                size = MUON_SIZE * math.sqrt(max(weight.shape))
                weight.add_(_orthogonal(gradient.lerp_(mean, MOMENTUM)), alpha=-rate * size)
            else:
                square = self.state[f"{name}.square"].lerp_(gradient.square_(), 1 - SECOND_MOMENTUM)
                weight.addcdiv_(mean, square.sqrt().add_(1e-8), value=-rate * unbiased)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=B, alpha=C), matrix, beta=A)
    return matrix
