"""Patterns, laid out for the scoring kernels."""

import numpy as np

from kireme.segmenter.patterns import Patterns
from kireme.segmenter.scoring import LONGEST_PATTERN, LONGEST_SCRIPT_PATTERN, SCRIPT_BITS
from kireme.segmenter.trie import ROOT, InvalidModel, edge_table
from kireme.segmenter.user_words import UserWords
from kireme.text.characters import Script, character_table
from kireme.text.units import PADDING, SYMBOL_COUNT


def scoring_tables(
    symbol_patterns: Patterns, script_patterns: Patterns, user_words: UserWords, plain: bool
) -> tuple:
    """The `tables` of `score_characters`. The kernels trust them, so bad patterns stop here.

    A plain tuple, because numba takes several times longer to accept a named one.
    """
    parents, symbols = symbol_patterns.parents, symbol_patterns.symbols
    lengths, rows = symbol_patterns.summed_rows(LONGEST_PATTERN, SYMBOL_COUNT)
    if (symbols == PADDING).any():
        raise InvalidModel("a pattern has an unknown symbol")
    shortest = np.flatnonzero(lengths == 1)
    first_nodes = np.zeros(SYMBOL_COUNT, np.uint32)
    first_nodes[symbols[shortest]] = shortest
    return (
        character_table(),
        plain,
        first_nodes,
        edge_table(parents, symbols),
        int(parents.max()) + 1,  # no node from here on has children
        rows,
        _rows_by_window(script_patterns),
        user_words.edges,
        user_words.is_word,
    )


def _rows_by_window(patterns: Patterns) -> np.ndarray:
    """For every window of four scripts, the summed rows of the patterns that it starts with."""
    lengths, rows = patterns.summed_rows(LONGEST_SCRIPT_PATTERN, len(Script))
    nodes = np.full(1 << SCRIPT_BITS * LONGEST_SCRIPT_PATTERN, ROOT)
    firsts = np.zeros(len(rows), np.int64)  # the first window that starts with each pattern
    for length in range(1, LONGEST_SCRIPT_PATTERN + 1):
        level = np.flatnonzero(lengths == length)
        span = 1 << SCRIPT_BITS * (LONGEST_SCRIPT_PATTERN - length)
        firsts[level] = firsts[patterns.parents[level]] + patterns.symbols[level] * span
        nodes[firsts[level, None] + np.arange(span)] = level[:, None]
    return rows.take(nodes, axis=0)
