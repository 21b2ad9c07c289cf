"""Muon (Jordan et al. 2024): momentum whose singular values are all brought near one.

`torch.optim.Muon` takes the same steps, but always in bfloat16, which is thirty times slower than
float32 on a CPU that must emulate it.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from kireme.transformer.devices import has_bfloat16

MOMENTUM, WEIGHT_DECAY = 0.95, 0.1
ADAM_SIZE = 0.2  # the root mean square of a typical Adam step, so that one rate suits both


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[nn.Parameter], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            state = self.state[weight]
            if not state:
                state["momentum_buffer"] = torch.zeros_like(weight)
            average = state["momentum_buffer"].lerp_(weight.grad, 1 - MOMENTUM)
            direction = orthogonalise(weight.grad.lerp(average, MOMENTUM))  # Nesterov's look-ahead
            size = group["lr"] * ADAM_SIZE * math.sqrt(max(weight.shape))
            weight.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(direction, alpha=size)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, each of which maps a singular value s to a s + b s³ + c s⁵."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = 3.4445, -4.775, 2.0315
    wide = matrix.bfloat16() if has_bfloat16(matrix.device) else matrix
    wide = wide / wide.norm().clamp_min(1e-7)
    for _ in range(5):
        square = wide @ wide.T
        wide = wide.addmm(square.addmm(square, square, beta=b, alpha=c), wide, beta=a)
    return wide
