"""Read sequences longer than the context through overlapping windows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")


class Window(NamedTuple):
    """Items `start:stop` are read, and the results for `first:last` are kept."""

    start: int
    first: int
    last: int
    stop: int


def windows(sizes: Sequence[int], capacity: int, *, lookahead: int = 0) -> Iterator[Window]:
    """Cover items of the given sizes, with a third of a window of context before kept items."""
    edges = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    start = first = 0
    while edges[-1] - edges[start] > capacity:
        stop = int(np.searchsorted(edges, edges[start] + capacity, "right")) - 1
        last = int(np.searchsorted(edges, edges[stop] - lookahead, "right")) - 1
        yield Window(start, first, last, stop)
        start, first = int(np.searchsorted(edges, edges[last] - capacity // 3)), last
    yield Window(start, first, len(sizes), len(sizes))


def batches(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Group consecutive items until their sizes reach `budget`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= budget:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
