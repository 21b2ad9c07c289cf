"""The sentences whose corrections would teach a model most."""

import heapq
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from kireme.learner.corpus import sample_passages
from kireme.segmenter.base import Segmenter
from kireme.text.characters import code_points

POOL_CHARACTERS = 2_000_000
_TEMPERATURE = 3  # a model is sure of many of its mistakes
_REPEAT_POWER = 0.7
_STILL_OPEN = 0.3  # what is left of the doubt about a pair, each time that a sentence shows it
_READING_COST = 10  # characters


def suggest(
    model: Segmenter,
    lines: Iterable[str],
    count: int = 100,
    *,
    done: Iterable[str] = (),
    seed: int = 0,
) -> list[str]:
    """Up to `count` sentences, best first, other than those in `done` (spaced in any way).

    A pair of neighbouring characters is worth the model's doubt about it, summed over the corpus.
    Each sentence in turn covers the most worth for its length. Choosing the most doubtful sentences
    instead does worse than chance, because they are full of rare words.
    """
    if isinstance(lines, str):
        raise TypeError("suggest takes lines of text, not one string; try text.splitlines()")
    pool = sample_passages(
        lines, seed=seed, symbols=False, most_characters=POOL_CHARACTERS, whole_lines=True
    )
    seen = dict.fromkeys(map(_bare, done))
    pool = [text for text in pool if _bare(text) not in seen]
    if not pool:
        return []
    texts = [*pool, *seen]
    log_odds = np.concatenate([scores for _, scores in model.scored(texts)])
    doubts = 1 / (1 + np.exp(np.abs(log_odds / _TEMPERATURE).clip(max=80)))
    codes = code_points("\n".join(["", *texts, ""])).astype(np.int64)
    pairs = np.unique(codes[:-1] << 21 | codes[1:], return_inverse=True)[1]
    worth = np.bincount(pairs, doubts) ** _REPEAT_POWER
    spans = pairwise(np.cumsum([0, *(len(text) + 1 for text in texts)]))
    shown = [np.unique(pairs[start:end]) for start, end in spans]
    for known in shown[len(pool) :]:
        worth[known] *= _STILL_OPEN

    def entry(number: int) -> tuple[float, int]:
        return -worth[shown[number]].sum() / (len(pool[number]) + _READING_COST) ** 0.5, number

    # Worth only falls, so a sentence that still leads once it is scored afresh is the best.
    queue = sorted(map(entry, range(len(pool))))
    chosen: list[str] = []
    while queue and len(chosen) < count:
        fresh = entry(heapq.heappop(queue)[1])
        if queue and fresh > queue[0]:
            heapq.heappush(queue, fresh)
        else:
            chosen.append(pool[fresh[1]])
            worth[shown[fresh[1]]] *= _STILL_OPEN
    return chosen


def _bare(text: str) -> str:
    return "".join(text.split())
