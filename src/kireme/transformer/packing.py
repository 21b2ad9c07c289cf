"""Run many short sequences in a few full rows, each blind to the others."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from kireme.transformer.gpt2 import Decoder, Gpt2

ROW_WIDTH = 128  # wide enough to fill well, narrow enough for attention to stay cheap


def place(lengths: Sequence[int], width: int) -> tuple[np.ndarray, int]:
    """Give each sequence its first slot in a grid `width` wide; return those and the row count.

    Each row takes the longest sequence that still fits, until none does.
    """
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    starts, rows = np.zeros(len(lengths), np.int64), 0
    while waiting:
        used = 0
        while fitting := bisect_right(waiting, width - used, key=lengths.__getitem__):
            index = waiting.pop(fitting - 1)
            starts[index] = rows * width + used
            used += lengths[index]
        rows += 1
    return starts, rows


def run_packed(decoder: Decoder, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
    """States for sequences laid end to end in `(total, width)`, as if each were run alone."""
    width = max(*lengths, min(ROW_WIDTH, len(vectors)))
    starts, rows = place(lengths, width)
    offsets = np.arange(len(vectors)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    slots = torch.as_tensor(np.repeat(starts, lengths) + offsets, device=vectors.device)
    positions = slots.new_zeros(rows * width)
    positions[slots] = torch.as_tensor(offsets, device=vectors.device)
    positions = positions.view(rows, width)
    column = torch.arange(width, device=vectors.device)
    behind = column[:, None] - column
    mask = (behind >= 0) & (behind <= positions[:, :, None])
    grid = vectors.new_zeros(rows * width, vectors.shape[1]).index_copy(0, slots, vectors)
    states = decoder(grid.view(rows, width, -1), positions, mask)
    return states.flatten(0, 1).index_select(0, slots)


def flatten(sequences: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    return torch.as_tensor(np.fromiter(chain.from_iterable(sequences), np.int64), device=device)


def sequence_states(model: Gpt2, sequences: Sequence[Sequence[int]]) -> Tensor:
    """The states of all tokens of all sequences, end to end: `(total, width)`."""
    vectors = model.wte(flatten(sequences, model.device))
    return run_packed(model.decoder, vectors, [len(sequence) for sequence in sequences])
