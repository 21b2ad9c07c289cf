"""Scored patterns: what a learner hands over and a model file stores."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numba import int64

from kireme.segmenter.trie import MOST_NODES, ROOT, InvalidModel, build_trie
from kireme.text.kernels import kernel

REACH = 3  # how many gaps a pattern scores before its start, and after its end
WIDTH = 16  # scores in a row: one vector register of int16
STEPS_PER_LOGIT = 256
LARGEST_STEP = 2**15 - 1
SMALLEST_SCORE = 0.02  # log-odds; anything less is not worth its two bytes


@dataclass(frozen=True, eq=False)
class Patterns:
    """A trie of patterns, each with a sparse row of scores. Make one with `from_rows`."""

    parents: np.ndarray  # int32 (nodes,), parents before children
    symbols: np.ndarray  # int32 (nodes,), the last symbol of each node's pattern
    columns: np.ndarray  # uint16 (nodes,), bit k set where column k of the row is stored
    scores: np.ndarray  # int16, the stored columns of all rows in order

    @classmethod
    def from_rows(cls, keys: np.ndarray, scores: np.ndarray) -> Self:
        """Take one row of `keys` and one of `scores` for each pattern.

        `keys` is int ``(patterns, longest)``: each pattern's symbols, padded on the right with -1.
        `scores` is float ``(patterns, at most WIDTH)`` in log-odds: where the pattern starts at
        unit i, column k is added to the gap before unit ``i + k - REACH``. So column 3 is the
        pattern's start, 3 + length its end, and columns past 6 + length must be zero.
        The rows of a repeated key add up. Scores are rounded to 1/256 and zeros take no space:
        a pattern costs 10 bytes, and 2 more for each score.
        """
        present = np.asarray(keys) >= 0
        if not present[:, 0].all() or not np.isfinite(scores).all():
            raise InvalidModel("patterns need at least one symbol each, and finite scores")
        parents, symbols, nodes = build_trie(np.asarray(keys)[present], present.sum(axis=1))
        rows = np.zeros((len(parents), WIDTH), np.float32)
        np.add.at(rows[:, : scores.shape[1]], nodes, scores)
        return cls._from_trie(parents, symbols, rows)

    @classmethod
    def _from_trie(cls, parents: np.ndarray, symbols: np.ndarray, rows: np.ndarray) -> Self:
        steps = to_steps(rows)
        columns = np.packbits(steps != 0, axis=1, bitorder="little").view("<u2")[:, 0]
        return cls(parents, symbols, columns, steps[steps != 0])

    def __post_init__(self) -> None:
        arrays = self.arrays().values()
        if [array.dtype for array in arrays] != [np.int32, np.int32, np.uint16, np.int16]:
            raise InvalidModel("an array has the wrong type")
        nodes = self.parents.size
        if [array.shape for array in arrays] != [(nodes,)] * 3 + [(self.scores.size,)]:
            raise InvalidModel("an array has the wrong shape")
        if not 1 <= nodes <= MOST_NODES:
            raise InvalidModel(f"need 1 to {MOST_NODES:,} patterns and prefixes, got {nodes:,}")
        if self.parents[ROOT] or self.columns[ROOT]:
            raise InvalidModel("the root has a parent or scores")
        if np.bitwise_count(self.columns).sum() != len(self.scores):
            raise InvalidModel("the scores do not fill the rows")

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def keys(self) -> np.ndarray:
        """Each node's pattern, as `from_rows` takes it. The root's is empty."""
        nodes = np.arange(len(self.parents))
        backwards: list[np.ndarray] = []
        while nodes.any() or not backwards:
            backwards.append(np.where(nodes != ROOT, self.symbols[nodes], -1))
            nodes = self.parents[nodes]
        keys = np.stack(backwards, axis=1)
        places = (keys >= 0).sum(axis=1, keepdims=True) - 1 - np.arange(keys.shape[1])
        return np.take_along_axis(keys, places, axis=1)  # negative places are the padding

    def rows(self) -> np.ndarray:
        """float32 ``(nodes, WIDTH)``: each node's own scores, in log-odds."""
        rows = np.zeros((len(self.parents), WIDTH), np.float32)
        stored = self.columns[:, None] >> np.arange(WIDTH, dtype=np.uint16) & 1 == 1
        rows[stored] = self.scores / STEPS_PER_LOGIT
        return rows

    def rescored(self, rows: np.ndarray) -> Self:
        return self._from_trie(self.parents, self.symbols, rows)

    def widened(self, keys: np.ndarray) -> tuple[Self, np.ndarray]:
        """The same scores in a trie that has `keys` too, and the new number of each old node."""
        both = self.keys(), keys
        parents, symbols, nodes = build_trie(
            np.concatenate([part[part >= 0] for part in both]),
            np.concatenate([(part >= 0).sum(axis=1) for part in both]),
        )
        places, rows = nodes[: len(self.parents)], np.zeros((len(parents), WIDTH), np.float32)
        rows[places] = self.rows()
        return self._from_trie(parents, symbols, rows), places

    def summed_rows(self, longest: int, symbol_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each node's length, and int16 ``(nodes, WIDTH)``: its row plus those of its prefixes."""
        lengths = np.zeros(len(self.parents), np.uint8)
        rows = np.zeros((len(self.parents), WIDTH), np.int16)
        bad = _sum_rows(self.parents, self.columns, self.scores, longest, lengths, rows)
        if bad or not 0 <= self.symbols.min() <= self.symbols.max() < symbol_count:
            raise InvalidModel("a pattern is too long, scores too far or has an unknown symbol")
        return lengths, rows


def to_steps(logits: np.ndarray | float) -> np.ndarray:
    steps = np.rint(np.multiply(logits, STEPS_PER_LOGIT))
    return np.clip(steps, -LARGEST_STEP, LARGEST_STEP).astype(np.int16)


@kernel
def _sum_rows(
    parents: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
    longest: int,
    lengths: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Fill `lengths` and `rows`; return the first node that is out of order or too long, or 0."""
    stored = 0
    for node in range(1, len(parents)):
        parent = parents[node]
        if not 0 <= parent < node or lengths[parent] >= longest:
            return node
        lengths[node] = lengths[parent] + 1
        if columns[node] >> (lengths[node] + 2 * REACH + 1):
            return node
        for column in range(WIDTH):
            total = int64(rows[parent, column])
            if columns[node] >> column & 1:
                total += scores[stored]
                stored += 1
            rows[node, column] = min(max(total, -LARGEST_STEP), LARGEST_STEP)
    return 0
