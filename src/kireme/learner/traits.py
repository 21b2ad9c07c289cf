"""What raw text tells about each of a model's patterns: how it is used, and what surrounds it.

Patterns with like traits are cut alike under any standard, so a few labels go a long way.
"""

import numpy as np
from numba import int64

from kireme.learner.corpus import Corpus
from kireme.segmenter.patterns import Patterns
from kireme.segmenter.scoring import LONGEST_PATTERN
from kireme.segmenter.trie import MOST_NODES, ROOT, edge_key, edge_table, follow
from kireme.text.characters import Script
from kireme.text.kernels import kernel

# The columns of a matrix of traits. Counts are log(1 + n), and entropies are in nats.
SCRIPT, COUNT, USES, ENTROPY_AFTER, ENTROPY_BEFORE, CUT_AFTER, CUT_BEFORE = range(7)
AXES = 16
AFTER, BEFORE = slice(7, 7 + AXES), slice(7 + AXES, 7 + 2 * AXES)
# Traits are kept as small integers, in these steps.
STEPS = np.array([1, *[1 / 8] * 4, *[1 / 16] * 2, *[1 / 20] * 2 * AXES], np.float32)

_NEIGHBOURS = 112  # the commonest units; any other counts as its script
_LEAST_COUNT = 4  # for neighbours to tell anything
_TYPICAL_PATTERNS = 20_000


def find_patterns(patterns: Patterns, symbols: np.ndarray, longest: int) -> np.ndarray:
    """int32 ``(units, longest)``: the node of each length that starts at each unit, or `ROOT`."""
    edges = edge_table(patterns.parents, patterns.symbols)
    return _walk(edges, symbols.astype(np.int32, copy=False), longest)


def measure_traits(patterns: Patterns, corpus: Corpus, cuts: np.ndarray) -> np.ndarray:
    """int8 ``(nodes, traits)``. `cuts` is the probability of a cut at each gap of the corpus."""
    size = len(patterns.parents)
    found = find_patterns(patterns, corpus.symbols, LONGEST_PATTERN)
    word_starts = np.flatnonzero(cuts > 0.5)
    word_lengths = np.zeros(len(corpus), np.int32)
    word_lengths[word_starts] = np.diff(word_starts, append=len(corpus))
    _, units, unit_counts = np.unique(corpus.symbols, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-unit_counts, kind="stable"))[units]
    kinds = np.where(ranks < _NEIGHBOURS, ranks, _NEIGHBOURS + corpus.scripts)

    traits = np.zeros((size, len(STEPS)), np.float32)
    neighbours = np.zeros((2, size, _NEIGHBOURS + len(Script)), np.float32)
    for length in range(1, LONGEST_PATTERN + 1):
        starts = np.flatnonzero(found[:, length - 1])
        nodes, ends = found[starts, length - 1].astype(np.int64), (starts + length) % len(corpus)
        counts = np.bincount(nodes, minlength=size)
        traits[nodes, SCRIPT] = corpus.scripts[ends - 1]
        traits[:, COUNT] += counts
        traits[:, USES] += np.bincount(nodes, word_lengths[starts] == length, size)
        for side, (gaps, beside) in enumerate([(ends, ends), (starts, starts - 1)]):
            pairs, times = np.unique(nodes * len(unit_counts) + units[beside], return_counts=True)
            owners = pairs // len(unit_counts)
            shares = times / counts[owners]
            traits[:, ENTROPY_AFTER + side] -= np.bincount(owners, shares * np.log(shares), size)
            traits[:, CUT_AFTER + side] += np.bincount(nodes, cuts[gaps], size) / counts.clip(1)
            cells = nodes * neighbours.shape[2] + kinds[beside]
            np.add.at(neighbours[side].reshape(-1), cells, np.float32(1))
    for columns, table in zip((AFTER, BEFORE), neighbours, strict=True):
        traits[:, columns] = _principal_components(table, traits[:, COUNT, None])
    traits[:, [COUNT, USES]] = np.log1p(traits[:, [COUNT, USES]])
    return np.rint(traits / STEPS).clip(-127, 127).astype(np.int8)


def _principal_components(neighbours: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of the square roots of each row's shares, shrunk where there are few. Spoils `neighbours`."""
    roots = np.sqrt(np.divide(neighbours, counts.clip(1), out=neighbours), out=neighbours)
    typical = np.argsort(-counts[:, 0], kind="stable")[:_TYPICAL_PATTERNS]
    roots -= roots[typical].mean(axis=0)
    axes = np.linalg.eigh(roots[typical].T @ roots[typical])[1][:, : -AXES - 1 : -1]
    return roots @ axes * np.sqrt(counts / (counts + 3)) * (counts >= _LEAST_COUNT)


@kernel
def _walk(edges: np.ndarray, symbols: np.ndarray, longest: int) -> np.ndarray:
    nodes = np.zeros((len(symbols), longest), np.int32)
    for start in range(len(symbols)):
        node = ROOT
        for last in range(min(longest, len(symbols) - start)):
            step = follow(edges, edge_key(node, symbols[start + last]))
            if step > MOST_NODES:
                break
            node = nodes[start, last] = int64(step)
    return nodes
