"""Optimisers, and how often each of them steps."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import nn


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


def muon(model: nn.Module, rate: float, *, decay: float = 0.1) -> list[Group]:
    """Muon for the matrices inside Transformer blocks, AdamW for tables, gains and biases."""
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            (matrices if ".c_" in name and weight.ndim == 2 else others).append(weight)
    return [
        Group(torch.optim.Muon(matrices, rate, decay, adjust_lr_fn="match_rms_adamw"), clip=1.0),
        Group(torch.optim.AdamW(others, rate, (0.9, 0.95), weight_decay=0, fused=True), clip=1.0),
    ]
