"""First evidence of words: what comes next is hard to predict at the end of one (Harris 1955).

The measure is the rise in branching entropy as an n-gram grows by one unit, standardised for each
length, as in Magistry and Sagot (2012).
"""

from typing import NamedTuple

import numpy as np

from kireme.learner.corpus import Corpus
from kireme.learner.ngrams import Ngrams
from kireme.text.units import EDGE


class Cues(NamedTuple):
    gaps: np.ndarray  # float32 (units,), high where n-grams end and start freely
    autonomy: np.ndarray  # float16 (longest, units), high where an n-gram is free at both ends


def measure_cues(corpus: Corpus, ngrams: Ngrams, *, context_bits: float) -> Cues:
    """`ngrams` must be one unit longer than the longest word.

    A gap is judged by the n-grams that hold up to `context_bits`: an alphabet needs longer ones.
    """
    longest = len(ngrams.ids) - 1
    context = max(round(context_bits / corpus.entropy), 1)
    gaps = np.zeros(len(corpus), np.float32)
    autonomy = np.zeros((longest, len(corpus)), np.float16)
    inside = corpus.symbols != EDGE
    after = before = np.zeros(len(corpus), np.float32)
    for length in range(1, longest + 1):
        shorter_after, shorter_before = after, np.roll(before, -1)
        whole = inside & np.roll(inside, 1 - length)
        after, before = (
            np.where(whole, branching_entropy(ngrams, length, backwards=backwards), np.nan)
            for backwards in (False, True)
        )
        ends, begins = _standardise(after - shorter_after), _standardise(before - shorter_before)
        autonomy[length - 1] = ends + begins
        if length <= context:
            gaps += np.roll(ends, length) + begins
    return Cues(gaps, autonomy)


def first_cuts(corpus: Corpus, cues: Cues, *, word_bits: float) -> np.ndarray:
    """Cut at the strongest cues, as often as makes the mean word hold `word_bits` of units."""
    free = ~corpus.forced
    if not free.any():
        return corpus.forced
    runs = np.count_nonzero(corpus.forced[:-1] & free[1:])
    words = (free.sum() + runs) * corpus.entropy / word_bits
    share = np.clip((words - runs) / free.sum(), 0.05, 0.95)
    return corpus.forced | (cues.gaps > np.quantile(cues.gaps[free], 1 - share))


def branching_entropy(ngrams: Ngrams, length: int, *, backwards: bool) -> np.ndarray:
    """For the n-gram at each unit, the entropy of the unit after it, or before it.

    NaN for n-grams seen once, which say nothing.
    """
    first, longer, end = np.searchsorted(ngrams.lengths, [length, length + 1, length + 2])
    parts = ngrams.ids[length - 1, ngrams.examples[longer:end] + backwards]
    shares = ngrams.counts[longer:end] / ngrams.counts[parts]
    entropy = np.bincount(parts - first, -shares * np.log(shares), longer - first)
    table = np.full(longer, np.nan, np.float32)
    table[first:] = np.where(ngrams.counts[first:longer] > 1, entropy, np.nan)
    return table[ngrams.ids[length - 1]]


def _standardise(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    if not known.size:
        return np.zeros_like(values)
    return np.nan_to_num((values - known.mean()) / max(known.std(), 1e-3))
