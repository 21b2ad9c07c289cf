"""Changes to every occurrence of a word at once, which sampling one passage at a time never makes.

Likelihood cannot judge them, since it favours every common phrase. They go by how much the two
sides of a gap need each other.
"""

import numpy as np

from kireme.learner.ngrams import NONE, Ngrams, words_of

_LEAST_COUNT = 4
_MOST_COHESION = 0.6


def bound_gaps(words: Ngrams, cuts: np.ndarray, *, share: float, cohesion: float) -> np.ndarray:
    """The cuts after a word that the same word follows more than `share` of the time (こ|の)."""
    starts, _, ids = words_of(words, cuts)
    pairs = ids[:-1].astype(np.int64) * len(words.counts) + ids[1:]
    _, pair, pair_counts = np.unique(pairs, return_inverse=True, return_counts=True)
    together, counts = pair_counts[pair], np.bincount(ids)[ids].astype(np.float64)
    bound = (together > share * counts[:-1]) | (
        together > cohesion * np.sqrt(counts[:-1] * counts[1:])
    )
    known = (ids[:-1] != NONE) & (ids[1:] != NONE)
    return starts[1:][known & (together >= _LEAST_COUNT) & bound]


def loose_gaps(words: Ngrams, cuts: np.ndarray, *, cohesion: float) -> np.ndarray:
    """The gaps inside words whose two parts mostly occur apart, as words of their own (が|ある).

    A word's cohesion is its count over the geometric mean of those of its parts. It must reach
    `cohesion` for each unit of the shorter part, because short parts are often words by chance.
    """
    starts, lengths, ids = words_of(words, cuts)
    counts = np.bincount(ids, minlength=len(words.counts)).astype(np.float64)
    counts[NONE] = 0
    gaps = []
    for head in range(1, len(words.ids)):
        chosen = (lengths > head) & (counts[ids] >= _LEAST_COUNT)
        start, tail, whole = starts[chosen], lengths[chosen] - head, counts[ids[chosen]]
        heads = counts[words.ids[head - 1, start]] + whole
        tails = counts[words.ids[tail - 1, start + head]] + whole
        needed = np.minimum(cohesion * np.minimum(head, tail), _MOST_COHESION)
        gaps.append(start[whole < needed * np.sqrt(heads * tails)] + head)
    return np.concatenate(gaps)
