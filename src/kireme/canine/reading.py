"""Run the encoder over any number of texts of any length, in batches of bounded size."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from kireme.canine.encoder import Encoder
from kireme.canine.inputs import frame
from kireme.transformer.windows import Window, batches, windows

T = TypeVar("T")
R = TypeVar("R")

BATCH_POSITIONS = 1500
SPACE = 0x20


@torch.inference_mode()
def map_batches(
    run: Callable[[list[T]], Sequence[R]], items: Sequence[T], size: Callable[[T], int]
) -> list[R]:
    """`run`'s result for each item. Batches are sorted by size, for attention to take together."""
    sizes = [size(item) + 2 for item in items]
    order = sorted(range(len(items)), key=sizes.__getitem__)
    results: dict[int, R] = {}
    for batch in batches(order, sizes.__getitem__, BATCH_POSITIONS):
        results.update(zip(batch, run([items[index] for index in batch]), strict=True))
    return [results[index] for index in range(len(items))]


def cover(length: int, capacity: int) -> list[Window]:
    """Windows whose kept parts tile a text, with context on both sides of each."""
    return list(windows([1] * length, capacity, lookahead=capacity // 8))


def character_states(
    encoder: Encoder, texts: Sequence[np.ndarray], shifts: Sequence[int]
) -> Tensor:
    """The states of all characters, end to end, of texts that fit the context.

    A shift puts that many spaces first, which changes how characters fall into molecules.
    """
    pairs = list(zip(texts, shifts, strict=True))
    framed = [frame(encoder.config, np.append(np.full(k, SPACE), codes)) for codes, k in pairs]
    return encoder(framed, [np.arange(len(codes)) + 1 + k for codes, k in pairs]).characters


def read_characters(
    encoder: Encoder,
    texts: Sequence[np.ndarray],
    capacity: int,
    head: Callable[[Tensor], Tensor] = lambda states: states,
    shift: int = 0,
) -> list[np.ndarray]:
    """`head` of each character's state. Texts over `capacity` are read through windows."""
    covers = [cover(len(codes), capacity) for codes in texts]
    parts = [(codes, w) for codes, cut in zip(texts, covers, strict=True) for w in cut]

    def run(batch: list[tuple[np.ndarray, Window]]) -> list[np.ndarray]:
        pieces = [codes[w.start : w.stop] for codes, w in batch]
        values = head(character_states(encoder, pieces, [shift] * len(batch))).float().cpu()
        return [
            part[w.first - w.start : w.last - w.start].numpy()
            for part, (_, w) in zip(values.split(list(map(len, pieces))), batch, strict=True)
        ]

    kept = iter(map_batches(run, parts, lambda part: part[1].stop - part[1].start))
    return [np.concatenate([next(kept) for _ in cut]) for cut in covers]
