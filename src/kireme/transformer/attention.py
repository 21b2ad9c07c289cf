"""Masked self-attention and its key-value cache."""

from typing import Self

import torch
from torch import Tensor
from torch.nn import functional


class KeyValueCache:
    """The keys and values of up to `capacity` slots a row, filled from the left.

    Slots have no order of their own: the mask says which of them a query sees, so one row can
    hold a whole tree of continuations.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.length = 0
        self.layers: list[Tensor] = []  # each (2, rows, heads, capacity, head width)

    def extend(self, layer: int, pairs: Tensor) -> Tensor:
        """Store `(2, rows, heads, new, head width)`; return them behind all earlier ones."""
        if layer == len(self.layers):
            self.layers.append(self._allocate(pairs))
        end = self.length + pairs.shape[3]
        self.layers[layer][:, :, :, self.length : end] = pairs
        return self.layers[layer][:, :, :, :end]

    def select(self, rows: Tensor, capacity: int | None = None) -> Self:
        """A copy that holds the given rows, which may repeat."""
        chosen = type(self)(capacity or self.capacity)
        for index, layer in enumerate(self.layers):
            chosen.extend(index, layer[:, rows, :, : self.length])
        chosen.length = self.length
        return chosen

    def _allocate(self, like: Tensor) -> Tensor:
        return like.new_empty(*like.shape[:3], self.capacity, like.shape[4])


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Attention over `(rows, heads, length, head width)`, where `mask` is True for "may see"."""
    if query.is_cpu and query.dtype == torch.bfloat16 and query.shape == key.shape:
        # Torch's fused CPU kernel trains four times slower than this in bfloat16.
        penalty = torch.where(mask, 0.0, -torch.inf).to(query.dtype)
        return (query * query.shape[-1] ** -0.5 @ key.mT + penalty).softmax(-1) @ value
    return functional.scaled_dot_product_attention(query, key, value, mask)
