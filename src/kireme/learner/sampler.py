"""Blocked Gibbs sampling of words and their classes: filter forwards, then draw backwards.

The classes come out like parts of speech. They explain why words go together, which would
otherwise make every common phrase a word.
"""

from typing import NamedTuple, Self

import numpy as np

from kireme.learner.lanes import aligned_zeros, loader, positive_part, store, total
from kireme.learner.lexicon import (
    CLASSES,
    CONCENTRATION,
    DISCOUNT,
    EDGE_CLASS,
    SHAPE_CONCENTRATION,
    Analysis,
    Candidates,
    Lexicon,
    count_passage,
)
from kireme.learner.ngrams import NONE
from kireme.learner.spelling import ALONE, FIRST, LATER, Spelling, unit_probabilities
from kireme.text.kernels import inlined, kernel
from kireme.text.units import EDGE

_load = loader(CLASSES)
_INSIDE_SCALE = 100  # about one over a unit's probability, for gaps where no word may end
_LARGEST_WEIGHT = np.float32(1e30)  # a string of rare units would overflow, and 0 * inf is NaN


class Lattice(NamedTuple):
    """Work space for one passage. Gaps count from its first unit."""

    words: np.ndarray  # (gaps * longest, CLASSES): the paths that end at a gap with each word
    entries: np.ndarray  # (gaps, CLASSES): the next class, given the text before the gap
    scales: np.ndarray  # (gaps,), what kept each gap's paths in the range of float32
    spellings: np.ndarray  # (units, places)
    scratch: np.ndarray  # (CLASSES,)

    @classmethod
    def empty(cls, gaps: int, longest: int) -> Self:
        return cls(
            aligned_zeros(gaps * longest, CLASSES),
            aligned_zeros(gaps, CLASSES),
            np.zeros(gaps, np.float32),
            np.zeros((gaps, 3), np.float32),
            aligned_zeros(1, CLASSES)[0],
        )


class Evidence(NamedTuple):
    """Factors on the probability of a path that stay fixed for a sweep."""

    cuts: np.ndarray  # float32 (units,)
    words: np.ndarray  # float32 (units, longest)
    shared_shapes: np.ndarray  # float32 (shape ids,)


class Chain:
    """One Markov chain over analyses of a corpus. It starts from `cuts`, with random classes."""

    def __init__(self, candidates: Candidates, cuts: np.ndarray, rng: np.random.Generator) -> None:
        corpus = candidates.corpus
        self.candidates, self.rng = candidates, rng
        self.lexicon = Lexicon.empty(candidates)
        self.spelling = Spelling.empty(candidates.words, corpus.scripts)
        longest = self.lexicon.words.shape[1]
        self.lattice = Lattice.empty(np.diff(corpus.starts).max(), longest)

        units = np.arange(len(corpus))
        last_cut = np.maximum.accumulate(units * (cuts | corpus.forced))
        starts = np.flatnonzero((units - last_cut) % longest == 0)
        self.analysis = Analysis(np.zeros(len(corpus), np.int8), np.zeros(len(corpus), np.int8))
        self.analysis.lengths[starts] = lengths = np.diff(starts, append=len(corpus))
        class_of_word = rng.integers(CLASSES, size=len(self.lexicon.rows), dtype=np.int8)
        self.analysis.classes[starts] = class_of_word[self.lexicon.words[starts, lengths - 1]]
        self.analysis.classes[corpus.symbols == EDGE] = EDGE_CLASS
        _count_corpus(self.lexicon, self.spelling, self.analysis, corpus.starts)

    def sweep(
        self, cut_weights: np.ndarray, *, keep_cuts: bool = False, order: np.ndarray | None = None
    ) -> np.ndarray:
        """Draw each passage anew given all the others, in `order` or at random; return the cuts."""
        starts = self.candidates.corpus.starts
        shared_shapes = self.lexicon.shared_shapes(self.candidates.shape_prior)
        _sweep(
            self.lexicon,
            self.spelling,
            self.analysis,
            self.lattice,
            Evidence(cut_weights, self.candidates.weights, shared_shapes),
            starts,
            self.rng.permutation(len(starts) - 1) if order is None else order,
            self.rng.random(starts[-1], np.float32),
            keep_cuts,
        )
        return self.analysis.lengths > 0


@kernel
def _count_corpus(
    lexicon: Lexicon, spelling: Spelling, analysis: Analysis, starts: np.ndarray
) -> None:
    for passage in range(len(starts) - 1):
        count_passage(lexicon, spelling, analysis, starts[passage], starts[passage + 1], 1)


@kernel
def _sweep(
    lexicon: Lexicon,
    spelling: Spelling,
    analysis: Analysis,
    lattice: Lattice,
    evidence: Evidence,
    starts: np.ndarray,
    order: np.ndarray,
    uniforms: np.ndarray,
    keep_cuts: bool,
) -> None:
    for passage in order:
        opening, end = starts[passage], starts[passage + 1]
        first, size = opening + 1, end - opening - 2
        count_passage(lexicon, spelling, analysis, opening, end, -1)
        for unit in range(size):
            alone, leading, later = unit_probabilities(spelling, first + unit)
            lattice.spellings[unit, ALONE] = alone
            lattice.spellings[unit, FIRST] = leading
            lattice.spellings[unit, LATER] = later
        _filter_forwards(lexicon, analysis, lattice, evidence, first, size, keep_cuts)
        _draw_backwards(lexicon, analysis, lattice, uniforms, first, size)
        count_passage(lexicon, spelling, analysis, opening, end, 1)


@inlined
def _filter_forwards(
    lexicon: Lexicon,
    analysis: Analysis,
    lattice: Lattice,
    evidence: Evidence,
    first: int,
    size: int,
    keep_cuts: bool,
) -> None:
    longest, types = lexicon.words.shape[1], _load(lexicon.types, 0)
    per_token = 1 / (_load(lexicon.tokens, 0) + CONCENTRATION)
    novelty = (CONCENTRATION + DISCOUNT * types) / (types + SHAPE_CONCENTRATION)
    per_departure, nothing = 1 / _load(lexicon.departures, 0), types * 0
    opening = _load(lexicon.successors, EDGE_CLASS) / lexicon.departures[EDGE_CLASS]
    store(lattice.entries, 0, opening * per_token)
    for gap in range(1, size + 1):
        if keep_cuts and not analysis.lengths[first + gap]:
            lattice.scales[gap] = _INSIDE_SCALE
            continue
        arrivals, weight = nothing, evidence.cuts[first + gap]
        ending = np.float32(1)  # the probability of the word's units after its first
        for last in range(min(longest, gap)):
            unit = gap - last - 1
            start = first + unit
            word = lexicon.words[start, last]
            if word == NONE:
                break
            if last:
                weight = min(weight * lattice.scales[unit + 1], _LARGEST_WEIGHT)
                ending *= lattice.spellings[unit + 1, LATER] * lattice.scales[unit + 1]
            paths = nothing
            if not keep_cuts or analysis.lengths[start] == last + 1:
                shape = lexicon.shapes[start, last]
                spelt = lattice.spellings[unit, FIRST if last else ALONE] * ending
                new = (_load(lexicon.shape_counts, shape) + evidence.shared_shapes[shape]) * novelty
                known = positive_part(_load(lexicon.word_counts, lexicon.rows[word]) - DISCOUNT)
                emission = known * weight + new * (spelt * evidence.cuts[first + gap])
                paths = emission * evidence.words[start, last] * _load(lattice.entries, unit)
            store(lattice.words, gap * longest + last, paths)
            arrivals += paths
        lattice.scales[gap] = scale = np.float32(1) / (total(arrivals) + np.float32(1e-30))
        store(lattice.scratch, 0, arrivals * per_departure)
        # Four sums, so that each multiply-add need not wait for the one before.
        one = two = three = four = nothing
        for kind in range(0, CLASSES, 4):
            one += _load(lexicon.successors, kind) * lattice.scratch[kind]
            two += _load(lexicon.successors, kind + 1) * lattice.scratch[kind + 1]
            three += _load(lexicon.successors, kind + 2) * lattice.scratch[kind + 2]
            four += _load(lexicon.successors, kind + 3) * lattice.scratch[kind + 3]
        store(lattice.entries, gap, ((one + two) + (three + four)) * scale * per_token)


@inlined
def _draw_backwards(
    lexicon: Lexicon,
    analysis: Analysis,
    lattice: Lattice,
    uniforms: np.ndarray,
    first: int,
    size: int,
) -> None:
    longest, per_departure = lexicon.words.shape[1], 1 / _load(lexicon.departures, 0)
    for unit in range(size):
        analysis.lengths[first + unit] = 0
    gap, kind = size, EDGE_CLASS
    while gap:
        onward = _load(lexicon.predecessors, kind) * per_departure
        choices, mass = 0, np.float32(0)
        while choices < min(longest, gap) and lexicon.words[first + gap - choices - 1, choices]:
            mass += total(_load(lattice.words, gap * longest + choices) * onward)
            lattice.scratch[choices] = mass
            choices += 1
        # One uniform picks the length, and what is left of it picks the class.
        point, last = uniforms[first + gap] * mass, 0
        while (
            last < choices - 1 and lattice.scratch[last] <= point and lattice.scratch[last] < mass
        ):
            last += 1
        if last:
            point -= lattice.scratch[last - 1]
        store(lattice.scratch, 0, _load(lattice.words, gap * longest + last) * onward)
        kind = 0
        while kind < CLASSES - 1 and lattice.scratch[kind] <= point:
            point -= lattice.scratch[kind]
            kind += 1
        gap -= last + 1
        analysis.lengths[first + gap], analysis.classes[first + gap] = last + 1, kind
