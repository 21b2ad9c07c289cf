"""The features by which labels change the scores of a model's patterns.

*General* features are shared by many patterns, and carry a standard over to unlabelled words.
*Specific* ones name a single pattern, and make the labelled sentences themselves come out right.
"""

from typing import NamedTuple

import numpy as np

from kireme.learner import traits as trait
from kireme.learner.ngrams import NONE
from kireme.learner.roles import Block, RoleMap, spreads
from kireme.segmenter.patterns import Patterns
from kireme.segmenter.scoring import SCRIPT_BITS
from kireme.text.units import SYMBOL_COUNT

LONGEST_NGRAM = 3  # longer patterns are words
_LENGTH_CLASSES = 4
_PAIRED_AXES = 8
_SHARE_STEPS = (0.05, 0.2, 0.45, 0.7, 0.9)


class Items(NamedTuple):
    """Whatever gets a row of scores: a symbol pattern, or else a script pattern."""

    nodes: np.ndarray  # of the symbol patterns, or the root
    grades: np.ndarray  # of that pattern as a labelled word, from `grade`
    scripts: np.ndarray  # nodes of the script patterns, or the root


def grade(uses: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """How often and how reliably labels made a string a word; 0 for never."""
    share = np.searchsorted((0.2, 0.5, 0.9), uses / occurrences.clip(1))
    return (uses > 0) * (4 * np.searchsorted((1, 2, 4), uses, "right") + share)


class Descriptions:
    """`trust`, from 0 to 1, is how freely the general features may move."""

    def __init__(
        self, symbols: Patterns, scripts: Patterns, traits: np.ndarray, trust: float
    ) -> None:
        self.parents, self.keys, self.trust = symbols.parents, symbols.keys(), trust
        self.lengths = (self.keys >= 0).sum(axis=1)
        self.script_lengths = (scripts.keys() >= 0).sum(axis=1)
        self.last = symbols.symbols.astype(np.int64)
        self.traits = traits * trait.STEPS
        self.counts, self.uses = np.expm1(self.traits[:, [trait.COUNT, trait.USES]].T).round()
        self.shares = self.uses / (self.counts + 1)
        self.shapes = traits[:, trait.SCRIPT].astype(np.int64)  # the script of each unit
        for length in range(2, self.lengths.max() + 1):
            level = self.lengths == length
            self.shapes[level] |= self.shapes[self.parents[level]] << SCRIPT_BITS
        shortest = np.flatnonzero(self.lengths == 1)
        node_of = np.zeros(SYMBOL_COUNT, np.int32)
        node_of[self.last[shortest]] = shortest
        self.last_units = node_of[self.last]
        self.statistics = self._statistics()

    def maps(self, labelled: Items, every: Items) -> tuple[RoleMap, RoleMap, np.ndarray]:
        """Maps for both from the same weights, and the prior deviation of each weight."""
        both = Items(*map(np.concatenate, zip(labelled, every, strict=True)))
        columns, deviations, count = [], [spreads(0)[None]], 1
        for values, applies, spread in self._categories(both):
            seen = np.unique(values[: len(labelled.nodes)][applies[: len(labelled.nodes)]])
            known = applies & np.isin(values, seen)
            columns.append(np.where(known, count + np.searchsorted(seen, values), NONE))
            deviations.append(np.tile(spread, (len(seen), 1)))
            count += len(seen)
        categories = np.split(np.stack(columns, axis=1, dtype=np.int32), [len(labelled.nodes)])
        first, second = (
            RoleMap(self._lengths(items), part, count, self._blocks(items.nodes))
            for items, part in zip((labelled, every), categories, strict=True)
        )
        deviations += [np.tile(b.spreads, (b.values.shape[1], 1)) for b in first.blocks]
        return first, second, np.vstack(deviations)

    def _lengths(self, items: Items) -> np.ndarray:
        return self.lengths[items.nodes] + self.script_lengths[items.scripts]

    def _categories(self, items: Items) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each kind: every item's value, whether it has one, and the kind's prior."""
        nodes, grades, scripts = items
        lengths, shapes, shares = self.lengths[nodes], self.shapes[nodes], self.shares[nodes]
        length_class, first = np.minimum(lengths, _LENGTH_CLASSES), self.keys[nodes, 0]
        in_corpus, is_long = self.counts[nodes] > 0, lengths > 1
        second_script = shapes >> SCRIPT_BITS * (lengths - 2).clip(0) & 15
        use = np.searchsorted((2, 4, 16), self.uses[nodes], "right")
        general = [
            (scripts, scripts > 0, spreads(0.25, 0.3)),
            (nodes, lengths == 1, spreads(0.6, 0.3)),
            (_pair(grades, length_class), grades > 0, spreads(0.4)),
            (_pair(grades % 4 > 1, is_long), grades > 0, spreads(0.5)),
            (_pair(shapes, lengths, shares > 0.2), in_corpus, spreads(0.4)),
            (
                _pair(self.last[nodes], shapes >> SCRIPT_BITS & 15),
                in_corpus & is_long,
                spreads(0.4),
            ),
            (_pair(first, second_script), in_corpus & is_long, spreads(0.5)),
            (
                _pair(np.searchsorted(_SHARE_STEPS, shares), use, length_class),
                in_corpus,
                spreads(0.15),
            ),
        ]
        # With the general features held back, these must do more.
        specific = spreads(0.6 + 0.9 * (1 - self.trust), 0.3 * self.trust)
        return [
            *((values, applies, self.trust * spread) for values, applies, spread in general),
            (nodes, is_long & ((lengths <= LONGEST_NGRAM) | (grades > 0)), specific),
        ]

    def _blocks(self, nodes: np.ndarray) -> list[Block]:
        blocks = []

        def add(members: np.ndarray, values: np.ndarray, *prior: float) -> None:
            blocks.append(Block(members, values, self.trust * spreads(*prior)))

        lengths = np.minimum(self.lengths, _LENGTH_CLASSES)[nodes] * (self.counts[nodes] > 0)
        contexts = self.traits[:, trait.AFTER.start :]
        for length in range(1, _LENGTH_CLASSES + 1):
            members = np.flatnonzero(lengths == length)
            add(members, self.statistics[nodes[members]], 0.4, 0.3)
            if length <= LONGEST_NGRAM:
                add(members, contexts[nodes[members]], 0.5, 0.3)
        members = np.flatnonzero(self.shares[nodes] > 0.02)
        add(members, contexts[nodes[members]] * np.sqrt(self.shares[nodes[members], None]), 0.9)
        # How the last unit goes with the rest, as an ending goes with a class of stems.
        members = np.flatnonzero(lengths > 1)
        stems = self.traits[self.parents[nodes[members]], trait.AFTER][:, :_PAIRED_AXES, None]
        endings = self.traits[self.last_units[nodes[members]], trait.BEFORE][:, None, :_PAIRED_AXES]
        add(members, (stems * endings).reshape(len(members), _PAIRED_AXES**2), 1.5)
        return blocks

    def _statistics(self) -> np.ndarray:
        """Scaled to vary about equally, and for n-grams centred on the usual one of each length."""
        traits = self.traits.T
        entropies = traits[[trait.ENTROPY_AFTER, trait.ENTROPY_BEFORE]]
        columns = [
            *traits[[trait.COUNT, trait.USES]] / 3,
            *traits[[trait.CUT_AFTER, trait.CUT_BEFORE]] * 2,
            *entropies / 1.5,
            *entropies / traits[trait.COUNT].clip(0.5) * 2,
            self.shares * 2,
            np.sqrt(self.shares) * 2,
        ]
        statistics = np.stack(columns, axis=1)
        for length in range(1, LONGEST_NGRAM + 1):
            level = self.lengths == length
            statistics[level] -= (
                self.counts[level] @ statistics[level] / max(self.counts[level].sum(), 1)
            )
        return np.pad(statistics, ((0, 0), (0, 1)), constant_values=1)


def _pair(value: np.ndarray, *small: np.ndarray) -> np.ndarray:
    """One number for each combination of `value` with numbers below 16."""
    for part in small:
        value = value.astype(np.int64) << 4 | part
    return value
