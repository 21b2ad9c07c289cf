"""Attention for sequences that lie end to end, with no padding between them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kireme.transformer.attention import attend

MOST_SCORES = 1 << 17  # for each head at once, so that they stay in the processor's cache
FEWEST_QUERIES = 128  # at once, even so


def starts_of(counts: np.ndarray) -> np.ndarray:
    return counts.cumsum() - counts


def offsets_in(counts: np.ndarray) -> np.ndarray:
    """`0 ... count - 1` for each count, end to end."""
    return np.arange(counts.sum()) - starts_of(counts).repeat(counts)


class _Grid(NamedTuple):
    rows: int
    queries: int
    keys: int
    penalty: Tensor | None


class Pattern:
    """Who sees whom: the next `query_counts[i]` queries see `key_counts[i]` keys from
    `key_starts[i]` on. If `causal`, the n-th of those queries sees only the first n of its keys.

    Sequences of like length are gathered into one grid, so only attention itself is ever padded.
    """

    def __init__(
        self,
        query_counts: np.ndarray,
        key_starts: np.ndarray,
        key_counts: np.ndarray,
        device: torch.device,
        *,
        causal: bool = False,
    ) -> None:
        query_starts = starts_of(query_counts)
        # Padding changes the last bits, which rounding to int8 would blow up.
        padded = torch.is_grad_enabled() or device.type != "cpu"
        self.grids: list[_Grid] = []
        query_slots, key_slots = [], []
        places, filled = np.zeros(query_counts.sum(), np.int64), 0
        for members in _alike(query_counts, key_counts, padded):
            asking, real_queries = _lay_out(query_starts[members], query_counts[members])
            answering, seen = _lay_out(key_starts[members], key_counts[members])
            places[asking[real_queries]] = filled + np.flatnonzero(real_queries)
            filled += asking.size
            query_slots.append(asking.ravel())
            key_slots.append(answering.ravel())
            seen = seen[:, None, None]
            if causal:
                seen = seen & np.tri(asking.shape[1], answering.shape[1], dtype=bool)
            penalty = torch.where(torch.as_tensor(seen, device=device), 0.0, -torch.inf)
            sizes = len(asking), asking.shape[1], answering.shape[1]
            self.grids.append(_Grid(*sizes, None if seen.all() else penalty))
        self.query_slots, self.key_slots, self.places = (
            torch.as_tensor(np.concatenate([places[:0], *parts]), device=device)
            for parts in (query_slots, key_slots, [places])
        )

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, heads: int, dropout: float = 0.0
    ) -> Tensor:
        """Takes `(queries, width)` and twice `(keys, width)`; returns `(queries, width)`."""
        if not self.grids:
            return query
        queries = query.index_select(0, self.query_slots)
        queries_by_grid = queries.split([grid.rows * grid.queries for grid in self.grids])
        keys_by_grid, values_by_grid = (
            part.index_select(0, self.key_slots).split([g.rows * g.keys for g in self.grids])
            for part in (key, value)
        )
        results = []
        for grid, *parts in zip(
            self.grids, queries_by_grid, keys_by_grid, values_by_grid, strict=True
        ):
            query, key, value = (
                part.view(grid.rows, -1, heads, part.shape[1] // heads).transpose(1, 2).contiguous()
                for part in parts
            )
            whole = grid.penalty is not None or not query.is_cpu
            step = grid.queries if whole else max(FEWEST_QUERIES, MOST_SCORES // grid.keys)
            attended = [
                attend(some, key, value, grid.penalty, dropout).transpose(1, 2)
                for some in query.split(step, 2)
            ]
            results.append(torch.cat(attended, 1).flatten(2).flatten(0, 1))
        return torch.cat(results).index_select(0, self.places)


def _lay_out(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row of slots for each sequence, and which of them are its own and not padding."""
    columns = np.arange(counts.max())
    return starts[:, None] + np.minimum(columns, counts[:, None] - 1), columns < counts[:, None]


def _alike(queries: np.ndarray, keys: np.ndarray, padded: bool) -> Iterator[list[int]]:
    """Groups of sequences with equal counts or, if `padded`, with about as many keys."""
    group: list[int] = []
    for index in np.lexsort((-queries, -keys)).tolist():
        if not queries[index]:
            continue
        if group:
            first = group[0]
            equal = keys[index] == keys[first] and queries[index] == queries[first]
            fits = keys[index] + 16 >= 0.75 * keys[first] if padded else equal
            if not fits or len(group) * queries[first] * keys[first] >= MOST_SCORES:
                yield group
                group = []
        group.append(index)
    if group:
        yield group
