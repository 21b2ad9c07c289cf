"""A segmenter's words with their counts, as models keep them and exports take them."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

from kireme.segmenter.base import Segmenter
from kireme.text.tokens import is_term

_BATCH = 2000  # lines
_FEW_WORDS = 10_000


def count_words(model: Segmenter, lines: Iterable[str]) -> dict[str, int]:
    """Every lone character, and the terms; commonest first. Unless the text is very short, a term
    must occur twice."""
    counts: Counter[str] = Counter()
    lines = iter(lines)
    while batch := list(islice(lines, _BATCH)):
        counts.update(chain.from_iterable(model.segment_batch(batch)))
    least = 1 if counts.total() < _FEW_WORDS else 2
    return {
        word: count
        for word, count in counts.most_common()
        if (len(word) == 1 or (count >= least and is_term(word))) and word.isprintable()
    }
