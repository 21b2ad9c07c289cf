"""A number for every distinct n-gram, so that counting and look-up are plain array indexing."""

from typing import NamedTuple

import numpy as np

NONE = 0


class Ngrams(NamedTuple):
    """Ids run from 1, shorter n-grams first."""

    ids: np.ndarray  # int32 (longest, units): row n - 1 has the n-gram that starts at each unit
    counts: np.ndarray  # int32 (ids,), 0 for `NONE`
    examples: np.ndarray  # int32 (ids,), a unit at which each starts
    lengths: np.ndarray  # uint8 (ids,)

    def spell(self, values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The values of the `chosen` n-grams, one a row, padded with -1."""
        lengths = self.lengths[chosen, None]
        offsets = np.arange(lengths.max(initial=1))
        rows = values.take(self.examples[chosen, None] + offsets, mode="clip").astype(np.int32)
        return np.where(offsets < lengths, rows, -1)


def index_ngrams(values: np.ndarray, barriers: np.ndarray, longest: int) -> Ngrams:
    """Index the n-grams of `values`. Those that cross a gap listed in `barriers` get `NONE`."""
    passable = np.ones(len(values) + 1, bool)
    passable[barriers] = passable[-1] = False
    radix = int(values.max()) + 1
    ids = np.zeros((longest, len(values)), np.int32)
    counts, examples = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)]
    starts, prefixes = np.arange(len(values)), np.zeros(len(values), np.int64)
    for last in range(longest):
        if last:
            going_on = passable[starts + last]
            starts, prefixes = starts[going_on], prefixes[going_on]
        _, prefixes, count = np.unique(
            prefixes * radix + values[starts + last], return_inverse=True, return_counts=True
        )
        ids[last, starts] = prefixes + sum(map(len, counts))
        counts.append(count.astype(np.int32))
        examples.append(np.empty(len(count), np.int32))
        examples[-1][prefixes] = starts
    lengths = np.arange(longest + 1, dtype=np.uint8).repeat(list(map(len, counts)))
    return Ngrams(ids, np.concatenate(counts), np.concatenate(examples), lengths)


def words_of(ngrams: Ngrams, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, length and id of each word between `cuts`; `NONE` where it is too long."""
    starts = np.flatnonzero(cuts)
    lengths = np.diff(starts, append=len(cuts))
    longest = len(ngrams.ids)
    ids = ngrams.ids[np.minimum(lengths, longest) - 1, starts]
    return starts, lengths, np.where(lengths <= longest, ids, NONE)
