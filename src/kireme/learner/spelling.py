"""How a new word is spelt, given its scripts: a bigram model of the words in the lexicon.

A word is counted while some class holds it, however often it is used. The sampler takes a passage
out before it scores it, so a rare word is never evidence for its own spelling.
"""

from typing import NamedTuple, Self

import numpy as np

from kireme.learner.ngrams import NONE, Ngrams
from kireme.text.characters import Script
from kireme.text.kernels import inlined

ALONE, FIRST, LATER, ANYWHERE = range(4)  # where a unit stands in its word

# A pair seen this often or less is not trusted: with less, chance pairs turn into words.
_DISCOUNT = 3
_PLACE_PRIOR = 100
_UNIT_PRIOR = 0.5
_SCRIPTS = len(Script)


class Spelling(NamedTuple):
    units: np.ndarray  # int32 (units,), ids
    pairs: np.ndarray  # int32 (units,), the id of each unit with the one before, or `NONE`
    scripts: np.ndarray  # uint8 (units,)
    unit_counts: np.ndarray  # (unit ids, places)
    script_counts: np.ndarray  # (scripts, places)
    pair_counts: np.ndarray  # (pair ids,)
    contexts: np.ndarray  # (unit ids, next script, 2): pairs counted, and how many were discounted

    @classmethod
    def empty(cls, words: Ngrams, scripts: np.ndarray) -> Self:
        unit_ids, pair_ids = np.searchsorted(words.lengths, [2, 3])
        unit_counts = np.zeros((unit_ids, 4), np.float32)
        script_counts = np.zeros((_SCRIPTS, 4), np.float32)
        unit_counts[1:, ANYWHERE] = _UNIT_PRIOR
        np.add.at(script_counts[:, ANYWHERE], scripts[words.examples[1:unit_ids]], _UNIT_PRIOR)
        return cls(
            words.ids[0].copy(),
            np.roll(words.ids[1], 1),
            scripts,
            unit_counts,
            script_counts,
            np.zeros(pair_ids, np.float32),
            np.zeros((unit_ids, _SCRIPTS, 2), np.float32),
        )


@inlined
def count_spelling(model: Spelling, start: int, length: int, change: int) -> None:
    """Add the word at `start` to the counts (`change` 1), or take it out (-1)."""
    for position in range(start, start + length):
        unit, script = model.units[position], model.scripts[position]
        place = ALONE if length == 1 else FIRST
        if position > start:
            place, pair, previous = LATER, model.pairs[position], model.units[position - 1]
            others = model.pair_counts[pair] + min(change, 0)
            model.pair_counts[pair] += change
            model.contexts[previous, script, 0] += change
            if others >= _DISCOUNT:
                continue  # the pair explains this unit, so it does not back off
            model.contexts[previous, script, 1] += change
        for column in (place, ANYWHERE):
            model.unit_counts[unit, column] += change
            model.script_counts[script, column] += change


@inlined
def unit_probabilities(model: Spelling, position: int) -> tuple[float, float, float]:
    """The probability of a unit within its script: `ALONE`, `FIRST` and `LATER` in a word."""
    unit, script, pair = model.units[position], model.scripts[position], model.pairs[position]
    alone = model.unit_counts[unit, ANYWHERE] / model.script_counts[script, ANYWHERE]
    first = (model.unit_counts[unit, FIRST] + _PLACE_PRIOR * alone) / (
        model.script_counts[script, FIRST] + _PLACE_PRIOR
    )
    later = (model.unit_counts[unit, LATER] + _PLACE_PRIOR * alone) / (
        model.script_counts[script, LATER] + _PLACE_PRIOR
    )
    if pair != NONE:
        previous = model.units[position - 1]
        trusted = max(model.pair_counts[pair] - _DISCOUNT, 0)
        spare = 1 + model.contexts[previous, script, 1]
        later = (trusted + spare * later) / (1 + model.contexts[previous, script, 0])
    return alone, first, later
