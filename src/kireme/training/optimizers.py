"""Optimisers, and how often each of them steps."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import nn

from kireme.training.muon import Muon


@dataclass(frozen=True)
class Group:
    """An optimiser that steps every `interval` loop steps, once `start` of the run has passed."""

    optimizer: torch.optim.Optimizer
    interval: int = 1
    start: float = 0.0
    clip: float | None = None  # the largest gradient norm


def adam(
    parameters: Iterable[nn.Parameter], rate: float, *, interval: int = 1, start: float = 0.0
) -> Group:
    return Group(torch.optim.Adam(parameters, rate, fused=True), interval, start)


def muon(model: nn.Module, rate: float, *, others: float | None = None) -> list[Group]:
    """Muon for the matrices inside Transformer blocks; Adam, at the rate `others`, for the rest."""
    matrices: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, weight in model.named_parameters():
        (matrices if ".c_" in name and weight.ndim == 2 else rest).append(weight)
    return muon_and_adam(matrices, rest, rate, others)


def muon_and_adam(
    matrices: list[nn.Parameter], rest: list[nn.Parameter], rate: float, others: float | None = None
) -> list[Group]:
    return [
        Group(Muon(matrices, rate), clip=1.0),
        Group(torch.optim.Adam(rest, others or rate, (0.9, 0.95), fused=True), clip=1.0),
    ]
