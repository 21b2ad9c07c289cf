"""Logistic regression of cuts on patterns, by AdaGrad with one passage a step.

A pattern has a row of weights, one for each gap near it, laid out as `Patterns.from_rows` takes it.
"""

from typing import NamedTuple

import numpy as np

from kireme.learner.corpus import Corpus
from kireme.learner.lanes import aligned_zeros, loader, square_root, store
from kireme.learner.ngrams import NONE
from kireme.segmenter.patterns import REACH, WIDTH
from kireme.text.kernels import inlined, kernel

_load = loader(WIDTH)


class Design(NamedTuple):
    """Which patterns occur where. Each column holds one kind, such as pairs of scripts."""

    rows: np.ndarray  # int32 (units, kinds), the pattern that starts at each unit, or `NONE`
    windows: np.ndarray  # float32 (kinds, WIDTH), 1 for the gaps that a kind may score


def window(length: int, reach: int) -> np.ndarray:
    """The gaps inside a pattern, at its ends and `reach` beyond; -1 leaves out the ends."""
    offsets = np.arange(WIDTH) - REACH
    return ((-reach <= offsets) & (offsets <= length + reach)).astype(np.float32)


def fit(
    corpus: Corpus,
    design: Design,
    targets: np.ndarray,
    rng: np.random.Generator,
    *,
    epochs: int,
    rate: float,
    dropout: float,
) -> np.ndarray:
    """Weights ``(patterns, WIDTH)`` that predict `targets`, a probability for each free gap."""
    shape = design.rows.max() + 1, WIDTH
    weights, squares = aligned_zeros(*shape), aligned_zeros(*shape)
    targets = np.where(corpus.forced, np.nan, targets).astype(np.float32)
    for _ in range(epochs):
        order = rng.permutation(len(corpus.starts) - 1)
        _descend(design, corpus.starts, order, targets, weights, squares, rate, dropout, rng)
    return weights


@kernel
def predict(rows: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The log-odds of a cut before each unit."""
    logits = np.empty(len(rows), np.float32)
    scores = np.empty(np.diff(starts).max() + WIDTH, np.float32)
    for passage in range(len(starts) - 1):
        start, end = starts[passage], starts[passage + 1]
        _score(rows[start:end], weights, scores)
        for unit in range(end - start):
            logits[start + unit] = scores[unit + REACH]
    return logits


def predict_transposed(rows: np.ndarray, errors: np.ndarray, patterns: int) -> np.ndarray:
    """From a gradient in the log-odds that `predict` gives, which is 0 at the edges of passages,
    to one in its weights."""
    sums = aligned_zeros(patterns, WIDTH)
    _spread(rows, np.pad(errors, (REACH, WIDTH)), sums)
    return sums


@kernel
def _spread(rows: np.ndarray, errors: np.ndarray, sums: np.ndarray) -> None:
    for unit in range(len(rows)):
        for row in rows[unit]:
            if row != NONE:
                store(sums, row, _load(sums, row) + _load(errors, unit))


@inlined
def _score(rows: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """Put the score of the gap before unit i at ``scores[i + REACH]``."""
    scores[: len(rows) + WIDTH] = 0
    # A stride of WIDTH keeps successive rows from overlapping, which would stall the processor.
    for phase in range(WIDTH):
        for unit in range(phase, len(rows), WIDTH):
            summed = _load(scores, unit)
            for kind in range(rows.shape[1]):
                summed += _load(weights, rows[unit, kind])
            store(scores, unit, summed)


@kernel
def _descend(
    design: Design,
    starts: np.ndarray,
    order: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    rate: float,
    dropout: float,
    rng: np.random.Generator,
) -> None:
    longest, kinds = np.diff(starts).max(), design.rows.shape[1]
    kept = np.empty((longest, kinds), np.int32)
    scores = np.empty(longest + WIDTH, np.float32)
    errors = np.empty_like(scores)
    for passage in order:
        start, size = starts[passage], starts[passage + 1] - starts[passage]
        for unit in range(size):
            for kind in range(kinds):
                row = design.rows[start + unit, kind]
                kept[unit, kind] = row * (rng.random() >= dropout) if row != NONE else NONE
        _score(kept[:size], weights, scores)
        errors[: size + WIDTH] = 0
        for unit in range(size):
            target = targets[start + unit]
            if not np.isnan(target):
                logit = scores[unit + REACH] / (1 - dropout)
                errors[unit + REACH] = 1 / (1 + np.exp(-logit)) - target
        for unit in range(size):
            for kind in range(kinds):
                row = kept[unit, kind]
                if row != NONE:
                    gradient = _load(errors, unit) * _load(design.windows, kind)
                    square = _load(squares, row) + gradient * gradient
                    step = rate * gradient / square_root(square + 1)
                    store(squares, row, square)
                    store(weights, row, _load(weights, row) - step)
