"""Masked self-attention and its key-value cache."""

from typing import Self

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

WORTH_COPYING = 0.85  # a cache is cut down to its unfinished rows once they are this share of it
# Not cuDNN's, which plans anew for each shape; hardly two batches here have the same.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class KeyValueCache:
    """The keys and values of the first `length` slots of each row.

    Slots have no order of their own: the mask says which of them a query sees, so one row can
    hold a whole tree of continuations. Attention runs over the spare slots too, masked, because
    a CPU multiplies a contiguous tensor three times faster than a slice of one.
    """

    def __init__(self) -> None:
        self.length = self.capacity = 0
        self.layers: list[Tensor] = []  # each (2, rows, heads, capacity, head width)

    def reserve(self, new: int, spare: int | None = None) -> None:
        """Make room for `new` slots and `spare` more; by default, for a few more such calls."""
        if self.length + new > self.capacity:
            if spare is None:
                spare = max(7, 3 * new, self.length // 8) if self.length else 0
            added = self.length + new + spare - self.capacity
            self.layers = [functional.pad(layer, (0, 0, 0, added)) for layer in self.layers]
            self.capacity += added

    def store(self, layer: int, pairs: Tensor) -> Tensor:
        """Put `(2, rows, heads, new, head width)` after the filled slots, and return all slots."""
        if layer == len(self.layers):
            self.layers.append(pairs.contiguous())
        else:
            self.layers[layer][:, :, :, self.length : self.length + pairs.shape[3]] = pairs
        return self.layers[layer]

    def select(self, rows: Tensor) -> Self:
        """A copy that holds the given rows, which may repeat."""
        chosen = type(self)()
        chosen.length, chosen.capacity = self.length, self.capacity
        chosen.layers = [layer.index_select(1, rows) for layer in self.layers]
        return chosen


def attend(
    query: Tensor, key: Tensor, value: Tensor, penalty: Tensor | None, dropout: float = 0.0
) -> Tensor:
    """Attention over `(rows, heads, length, head width)`; `penalty` is -inf for a hidden key."""
    penalty = None if penalty is None else penalty.to(query.dtype)
    if not query.is_cpu:
        with sdpa_kernel(KERNELS):
            return functional.scaled_dot_product_attention(query, key, value, penalty, dropout)
    # On a CPU the fused kernel is up to four times slower, both in training and with a cache.
    scores = (query * query.shape[-1] ** -0.5) @ key.mT
    weights = torch.softmax(scores if penalty is None else scores.add_(penalty), -1)
    return (functional.dropout(weights, dropout) if dropout else weights) @ value
