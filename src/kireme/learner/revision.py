"""Changes to every occurrence of a word at once, which sampling one passage at a time never makes.

Likelihood cannot judge them, since it favours every common phrase. They go by *cohesion*: how often
two parts occur together, over the geometric mean of how often each occurs.
"""

import numpy as np

from kireme.learner.ngrams import NONE, Ngrams, words_of

_LEAST_COUNT = 4
_MOST_COHESION = 0.6  # no word this cohesive is split, however long


def bound_gaps(words: Ngrams, cuts: np.ndarray, *, share: float, cohesion: float) -> np.ndarray:
    """The cuts between words that reach `cohesion` (ประ|เทศ), or where the second follows the first
    more than `share` of the time (こ|の)."""
    starts, _, ids = words_of(words, cuts)
    pairs = ids[:-1].astype(np.int64) * len(words.counts) + ids[1:]
    _, pair, pair_counts = np.unique(pairs, return_inverse=True, return_counts=True)
    together, counts = pair_counts[pair], np.bincount(ids)[ids].astype(np.float64)
    first, second = counts[:-1], counts[1:]
    bound = (together > share * first) | (together > cohesion * np.sqrt(first * second))
    known = (ids[:-1] != NONE) & (ids[1:] != NONE) & (together >= _LEAST_COUNT)
    return starts[1:][known & bound]


def loose_gaps(words: Ngrams, cuts: np.ndarray, *, cohesion: float) -> np.ndarray:
    """The gaps inside words whose two parts mostly occur apart, as words of their own (が|ある).

    A word needs `cohesion` for each unit of its shorter part, times the share of the weaker part's
    occurrences in which that part is a word. A lone letter that is now and then a word is chance.
    """
    starts, lengths, ids = words_of(words, cuts)
    counts = np.bincount(ids, minlength=len(words.counts)).astype(np.float64)
    counts[NONE] = 0
    common = counts[ids] >= _LEAST_COUNT
    gaps = []
    for head in range(1, len(words.ids)):
        chosen = common & (lengths > head)
        start, tail, whole = starts[chosen], lengths[chosen] - head, counts[ids[chosen]]
        parts = np.stack([words.ids[head - 1, start], words.ids[tail - 1, start + head]])
        uses = counts[parts] + whole
        needed = cohesion * np.minimum(head, tail) * (uses / words.counts[parts]).min(axis=0)
        loose = whole < np.minimum(needed, _MOST_COHESION) * np.sqrt(uses.prod(axis=0))
        gaps.append(start[loose] + head)
    return np.concatenate(gaps)
