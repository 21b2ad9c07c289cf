"""The ordinary language-modelling task, for character and word models alike."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from kireme.transformer.gpt2 import Gpt2
from kireme.transformer.packing import flatten, sequence_states

T = TypeVar("T")


class Shuffled(Generic[T]):
    """Endless numbered batches of about `size` units each, in a new order every epoch."""

    def __init__(self, items: Sequence[T], lengths: Sequence[int], size: int, seed: int) -> None:
        self.items, self.lengths, self.seed = items, np.array(lengths), seed
        # A batch at least as large as the longest item always holds the start of one.
        self.per_epoch = max(1, int(self.lengths.sum()) // max(size, int(self.lengths.max())))
        self._epoch = -1

    def __getitem__(self, number: int) -> list[T]:
        epoch, index = divmod(number, self.per_epoch)
        if epoch != self._epoch:
            self._epoch = epoch
            self._order = np.random.default_rng((self.seed, epoch)).permutation(len(self.items))
            ends = self.lengths[self._order].cumsum()
            marks = np.arange(self.per_epoch + 1) * int(ends[-1]) // self.per_epoch
            self._bounds = np.searchsorted(ends - self.lengths[self._order], marks)
        chosen = self._order[self._bounds[index] : self._bounds[index + 1]]
        return [self.items[item] for item in chosen]


class SoftmaxLoss(torch.autograd.Function):
    """Mean cross-entropy of `states @ table.T`, with its gradients made in the same pass.

    The logits are by far the largest tensor of a step. Autograd would keep four copies of them in
    float32; this keeps one, in the precision of the product.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, table: Tensor, targets: Tensor) -> Tensor:
        scores = states @ table.T
        torch.softmax(scores, -1, dtype=scores.dtype, out=scores)
        rows = torch.arange(len(targets), device=targets.device)
        likelihood = scores[rows, targets]
        scores[rows, targets] = likelihood - 1
        ctx.save_for_backward(scores @ table, scores.T @ states)
        ctx.count = len(targets)
        return -likelihood.float().clamp_min(1e-30).log().mean()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        by_state, by_row = (part.float() * (gradient / ctx.count) for part in ctx.saved_tensors)
        return by_state, by_row, None


class NextTokenTask(nn.Module):
    """Cross-entropy of the next token. `batch(number)` gives sequences that begin with `<s>`."""

    def __init__(self, model: Gpt2, batch: Callable[[int], Sequence[Sequence[int]]]) -> None:
        super().__init__()
        self.model, self.batch = model, batch

    def forward(self, number: int) -> tuple[Tensor, dict[str, float]]:
        sequences = [tokens[: self.model.config.context + 1] for tokens in self.batch(number)]
        states = sequence_states(self.model, [tokens[:-1] for tokens in sequences])
        targets = flatten([tokens[1:] for tokens in sequences], states.device)
        loss = SoftmaxLoss.apply(states, self.model.output_table, targets)
        return loss, {"bits": loss.item() / math.log(2)}
