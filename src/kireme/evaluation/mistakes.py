"""Where a segmentation goes wrong most often, and how far its F1 can be trusted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kireme.evaluation.scores import Pair, cuts_of, tally_sentence


class Mistake(NamedTuple):
    gold: tuple[str, ...]
    predicted: tuple[str, ...]
    times: int


class Mistakes(NamedTuple):
    merges: list[Mistake]  # several gold words came out as one
    splits: list[Mistake]  # one gold word came out as several
    shifts: list[Mistake]  # the cuts are in other places


def commonest_mistakes(pairs: Iterable[Pair], most: int = 10) -> Mistakes:
    """A mistake is a stretch between two right cuts, with no right cut inside."""
    mistakes = Mistakes([], [], [])
    counts = Counter(stretch for pair in pairs for stretch in _wrong_stretches(pair))
    for (gold, predicted), times in counts.most_common():
        kind = mistakes[0 if len(predicted) == 1 else 1 if len(gold) == 1 else 2]
        if len(kind) < most:
            kind.append(Mistake(gold, predicted, times))
    return mistakes


def f1_intervals(
    pairs: Sequence[Pair], *, seed: int = 0, draws: int = 1000
) -> dict[str, tuple[float, float]]:
    """95% percentile bootstrap intervals of word and boundary F1, resampling whole sentences."""
    tallies = np.array([tally_sentence(pair) for pair in pairs], np.float64)  # (sentences, 2, 3)
    # Many sentences have the same counts, so a draw only says how often each distinct one occurs.
    distinct, times = np.unique(tallies, axis=0, return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(len(pairs), times / len(pairs), draws)
    correct, gold, predicted = np.tensordot(drawn, distinct, 1).T
    f1 = np.where(gold + predicted, 200 * correct / (gold + predicted).clip(1), 100)
    word, boundary = np.percentile(f1, [2.5, 97.5], axis=1).T.tolist()
    return {"word": (word[0], word[1]), "boundary": (boundary[0], boundary[1])}


def _wrong_stretches(pair: Pair) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    gold, predicted = ({cut: index for index, cut in enumerate(cuts_of(side))} for side in pair)
    for start, end in pairwise(cut for cut in gold if cut in predicted):
        reference = pair.gold[gold[start] : gold[end]]
        guess = pair.predicted[predicted[start] : predicted[end]]
        if reference != guess:
            yield tuple(reference), tuple(guess)
