"""Cuts other than the best, from the log-odds of gaps taken as independent."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator
from itertools import filterfalse, pairwise
from typing import NamedTuple

import numpy as np

from kireme.text.kernels import kernel


class Candidate(NamedTuple):
    words: list[str]
    log_probability: float


@kernel
def draw_cuts(log_odds: np.ndarray, noise: bytes, temperature: float) -> np.ndarray:
    """The offsets of one draw, given four random bytes for each gap."""
    uniform = (np.frombuffer(noise, np.uint32) + 0.5) / 2.0**32
    return np.flatnonzero(log_odds > temperature * np.log(uniform / (1 - uniform)))


def likeliest(text: str, log_odds: np.ndarray, count: int) -> Iterator[Candidate]:
    """Best first. Each differs from the best at a few gaps, and shares its other strings."""
    offsets, log_probability, doubtful, costs = _doubts(log_odds, min(count, len(log_odds)))
    best_cuts, gaps = offsets.tolist(), doubtful.tolist()
    best_pieces = [text[start:end] for start, end in pairwise(best_cuts)]
    for cost, flipped in _cheapest_subsets(costs.tolist(), count):
        cuts, pieces = best_cuts.copy(), best_pieces.copy()
        for index in flipped:
            gap = gaps[index]
            at = bisect_left(cuts, gap)
            if cuts[at] == gap:
                pieces[at - 1 : at + 1] = [pieces[at - 1] + pieces[at]]
                del cuts[at]
            else:
                pieces[at - 1 : at] = text[cuts[at - 1] : gap], text[gap : cuts[at]]
                cuts.insert(at, gap)
        yield Candidate(list(filterfalse(str.isspace, pieces)), log_probability - cost)


@kernel
def _doubts(log_odds: np.ndarray, count: int) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    """The best cuts and their log-probability; the gaps cheapest to flip and what each costs."""
    costs = np.abs(log_odds).astype(np.float64)
    doubtful = np.argsort(costs, kind="mergesort")[: min(count, np.isfinite(costs).sum())]
    return np.flatnonzero(log_odds > 0), -np.log1p(np.exp(-costs)).sum(), doubtful, costs[doubtful]


def _cheapest_subsets(costs: list[float], count: int) -> Iterator[tuple[float, list[int]]]:
    """The subsets of rising `costs` with the smallest sums, in order."""
    heap: list[tuple[float, list[int]]] = [(0.0, [])]
    while heap and count:
        total, subset = heapq.heappop(heap)
        yield total, subset
        count -= 1
        following = subset[-1] + 1 if subset else 0
        if following < len(costs):
            # Every subset arises once: by adding the next item, or by moving its last item on.
            heapq.heappush(heap, (total + costs[following], [*subset, following]))
            if subset:
                step = costs[following] - costs[following - 1]
                heapq.heappush(heap, (total + step, [*subset[:-1], following]))
