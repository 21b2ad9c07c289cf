"""Tries over symbols, kept as one hash table of edges so that a step never branches."""

import numpy as np
from numba import uint64

from kireme.text.kernels import inlined, kernel

# An edge is one uint64: the parent in 21 bits, the symbol in 22, the child in 21.
_NODE_BITS, _SYMBOL_BITS = 21, 22
MOST_NODES = (1 << _NODE_BITS) - 1
ROOT = 0
_MOST_EVICTIONS = 200


class InvalidModel(ValueError):
    """Arrays that the kernels cannot safely run on."""


def build_trie(keys: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the prefixes of some non-empty keys, which are laid end to end.

    Returns each node's parent and last symbol, and the node of each key. Parents come before
    their children and leaves come last, so a node's number tells whether a walk can go on.
    """
    starts = np.cumsum(lengths) - lengths
    nodes = np.zeros(len(lengths), np.int64)
    levels, count = [np.zeros(1, np.int64)], 1
    longer = np.arange(len(lengths))
    for depth in range(lengths.max(initial=0)):
        longer = longer[lengths[longer] > depth]
        edges = nodes[longer] << _SYMBOL_BITS | keys[starts[longer] + depth]
        level, position = np.unique(edges, return_inverse=True)
        nodes[longer] = count + position
        levels.append(level)
        count += len(level)
    parents, symbols = np.divmod(np.concatenate(levels), 1 << _SYMBOL_BITS)
    order = np.argsort(np.bincount(parents, minlength=count) == 0, kind="stable")
    numbers = np.argsort(order)
    return numbers[parents[order]].astype(np.int32), symbols[order].astype(np.int32), numbers[nodes]


def edge_table(parents: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """A cuckoo hash table of the edges, for `follow`."""
    if len(parents) > MOST_NODES:
        raise InvalidModel(f"a trie holds at most {MOST_NODES:,} nodes, not {len(parents):,}")
    for slots_per_node in (2.5, 3.3, 5, 9):
        table = np.zeros(int(len(parents) * slots_per_node) + 64, np.uint64)
        if _insert_edges(table, parents, symbols):
            return table
    raise InvalidModel("the trie repeats an edge")


@inlined
def edge_key(node: int, symbol: int) -> np.uint64:
    """Never 0, which marks an empty slot."""
    return (uint64(node) << uint64(_SYMBOL_BITS) | uint64(symbol)) + uint64(1)


@inlined
def follow(table: np.ndarray, key: np.uint64) -> np.uint64:
    """The node that an edge leads to; if there is no such edge, a number over `MOST_NODES`."""
    first, second = _slots(table, key)
    wanted = key << uint64(_NODE_BITS)
    # XOR leaves only the child's bits of a slot that holds this edge, and more of any other.
    return min(table[first] ^ wanted, table[second] ^ wanted)


@inlined
def _slots(table: np.ndarray, key: np.uint64) -> tuple[np.uint64, np.uint64]:
    half, size = uint64(32), uint64(len(table))
    mixed = key * uint64(0x9E3779B97F4A7C15)
    again = (mixed ^ (mixed >> half)) * uint64(0xD6E8FEB86659FD93)
    return (mixed >> half) * size >> half, (again >> half) * size >> half


@kernel
def _insert_edges(table: np.ndarray, parents: np.ndarray, symbols: np.ndarray) -> bool:
    shift = uint64(_NODE_BITS)
    for node in range(1, len(parents)):
        key = edge_key(parents[node], symbols[node])
        edge = key << shift | uint64(node)
        slot, other = _slots(table, key)
        if table[slot]:
            slot = other
        for _ in range(_MOST_EVICTIONS):
            edge, table[slot] = table[slot], edge
            if not edge:
                break
            first, second = _slots(table, edge >> shift)
            slot = second if slot == first else first
        if edge:
            return False
    return True
