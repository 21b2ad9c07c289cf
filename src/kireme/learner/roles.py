"""A linear map from the features of patterns to their rows of scores.

A feature has a weight for each *role* that a gap can have to a pattern: its start, its end, inside
it and so on. Patterns of every length share those weights, so few labels are enough to set them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kireme.learner.ngrams import NONE
from kireme.segmenter.patterns import REACH, WIDTH
from kireme.segmenter.scoring import LONGEST_PATTERN
from kireme.text.kernels import kernel

ROLES = 9


def spreads(near: float, beyond: float = 0.0) -> np.ndarray:
    """The prior deviation of a weight in each role; `beyond` is a share, for gaps outside."""
    outside = [beyond / 2, beyond]
    return near * np.array([*outside, 1, 1.2, 1, 1.2, 1, *outside[::-1]], np.float32)


def _layout(length: int) -> np.ndarray:
    """``(ROLES, WIDTH)``: which gaps of a pattern's row have each role."""
    start, end = REACH, REACH + length
    layout = np.zeros((ROLES, WIDTH), np.float32)
    layout[[0, 1, 2, 6, 7, 8], [start - 2, start - 1, start, end, end + 1, end + 2]] = 1
    if length > 1:
        layout[3, start + 1] = layout[4, start + 1 : end] = layout[5, end - 1] = 1
    return layout


_LAYOUTS = [_layout(length) for length in range(LONGEST_PATTERN + 1)]


class Block(NamedTuple):
    """Features with real values, which some of the patterns have."""

    members: np.ndarray  # (members,)
    values: np.ndarray  # float32 (members, features)
    spreads: np.ndarray  # (ROLES,)


class RoleMap:
    """Weights are ``(features, ROLES)``: the categories first, then each block's features."""

    def __init__(
        self, lengths: np.ndarray, categories: np.ndarray, count: int, blocks: Sequence[Block]
    ) -> None:
        """`categories` is ``(patterns, kinds)``, with numbers below `count`, or `NONE`."""
        self.categories, self.count, self.blocks = categories, count, blocks
        self.by_length = [np.flatnonzero(lengths == length) for length in range(len(_LAYOUTS))]

    def rows(self, weights: np.ndarray) -> np.ndarray:
        """``(patterns, WIDTH)``."""
        roles, first = _gather(self.categories, weights), self.count
        for members, values, _ in self.blocks:
            roles[members] += values @ weights[first : first + values.shape[1]]
            first += values.shape[1]
        rows = np.empty((len(roles), WIDTH), np.float32)
        for members, layout in zip(self.by_length, _LAYOUTS, strict=True):
            rows[members] = roles[members] @ layout
        return rows

    def transposed(self, rows: np.ndarray, *, squared: bool = False) -> np.ndarray:
        """From a gradient in `rows` to one in weights; if `squared`, likewise for curvature."""
        roles = np.empty((len(rows), ROLES), np.float32)
        for members, layout in zip(self.by_length, _LAYOUTS, strict=True):
            roles[members] = rows[members] @ layout.T
        dense = [
            (values**2 if squared else values).T @ roles[members]
            for members, values, _ in self.blocks
        ]
        return np.vstack([_scatter(self.categories, roles, self.count), *dense])


@kernel
def _gather(categories: np.ndarray, weights: np.ndarray) -> np.ndarray:
    roles = np.zeros((len(categories), ROLES), np.float32)
    for pattern in range(len(categories)):
        for category in categories[pattern]:
            for role in range(ROLES * (category != NONE)):
                roles[pattern, role] += weights[category, role]
    return roles


@kernel
def _scatter(categories: np.ndarray, roles: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, ROLES), np.float32)
    for pattern in range(len(categories)):
        for category in categories[pattern]:
            for role in range(ROLES * (category != NONE)):
                sums[category, role] += roles[pattern, role]
    return sums
