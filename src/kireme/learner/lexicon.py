"""The counts of a hidden semi-Markov model: which classes follow which, and the words of each.

A class emits a word with the Pitman-Yor probability, at one table for each word it holds:

    (max(count - DISCOUNT, 0) + (CONCENTRATION + DISCOUNT * types) * new) / (tokens + CONCENTRATION)

`new` is the class's probability of the word's *shape*, its string of scripts, times its spelling.
"""

from typing import NamedTuple, Self

import numpy as np

from kireme.learner.corpus import Corpus
from kireme.learner.lanes import aligned_zeros
from kireme.learner.ngrams import NONE, index_ngrams
from kireme.learner.spelling import Spelling, count_spelling
from kireme.text.kernels import inlined

CLASSES = 32
EDGE_CLASS = 0  # passages start and end in it
DISCOUNT = 0.85
CONCENTRATION = 50
SHAPE_CONCENTRATION = 10
_TRANSITION_PRIOR = 0.125  # a power of two, so that adding and removing counts is exact


class Candidates:
    """Every string of a corpus that could be a word. Chains over the same text share one."""

    def __init__(self, corpus: Corpus, autonomy: np.ndarray, weight: float) -> None:
        longest, barriers = len(autonomy), np.flatnonzero(corpus.forced)
        words = index_ngrams(corpus.symbols, barriers, longest)
        shapes = index_ngrams(corpus.scripts, barriers, longest)
        self.corpus = corpus
        # Arrays over (start, length - 1), in the order that the sampler walks them.
        self.words = words._replace(ids=np.asfortranarray(words.ids))
        self.shapes = np.ascontiguousarray(shapes.ids.T)
        self.weights = np.exp(weight * autonomy.T.astype(np.float32, order="C").clip(-4, 4))
        # Before any word is known, each length is half as likely as the one before.
        of_length = np.bincount(shapes.lengths, shapes.counts).clip(1)[shapes.lengths]
        self.shape_prior = shapes.counts / of_length * 0.5**shapes.lengths


class Lexicon(NamedTuple):
    words: np.ndarray  # int32 (units, longest), the id of each candidate or `NONE`
    shapes: np.ndarray  # int32 (units, longest)
    # Few candidates are ever words, so they borrow rows of counts. Row 0 stays empty for the rest.
    rows: np.ndarray  # int32 (word ids,)
    spare_rows: np.ndarray  # int32, a stack whose first entry is its height
    uses: np.ndarray  # int32 (rows,)
    word_counts: np.ndarray  # (rows, CLASSES)
    shape_counts: np.ndarray  # (shape ids, CLASSES), of types
    tokens: np.ndarray  # (CLASSES,)
    types: np.ndarray  # (CLASSES,)
    successors: np.ndarray  # (CLASSES, CLASSES), transitions with their prior
    predecessors: np.ndarray  # the same, transposed
    departures: np.ndarray  # (CLASSES,), the sum of each row of `successors`

    @classmethod
    def empty(cls, candidates: Candidates) -> Self:
        rows = len(candidates.corpus) + 1
        successors, predecessors = aligned_zeros(CLASSES, CLASSES), aligned_zeros(CLASSES, CLASSES)
        successors[:] = predecessors[:] = _TRANSITION_PRIOR
        return cls(
            words=candidates.words.ids.T,
            shapes=candidates.shapes,
            rows=np.zeros(len(candidates.words.counts), np.int32),
            spare_rows=np.arange(rows, 0, -1, dtype=np.int32),
            uses=np.zeros(rows, np.int32),
            word_counts=aligned_zeros(rows, CLASSES),
            shape_counts=aligned_zeros(len(candidates.shape_prior), CLASSES),
            tokens=np.zeros(CLASSES, np.float32),
            types=np.zeros(CLASSES, np.float32),
            successors=successors,
            predecessors=predecessors,
            departures=successors.sum(axis=1),
        )

    def shared_shapes(self, prior: np.ndarray) -> np.ndarray:
        """The pseudo-counts that every class adds to its own counts of shapes."""
        counts = self.shape_counts.sum(axis=1) + SHAPE_CONCENTRATION * prior
        return (SHAPE_CONCENTRATION * counts / counts.sum()).astype(np.float32)


class Analysis(NamedTuple):
    """A segmentation with classes. Both arrays are read at the first unit of each word."""

    lengths: np.ndarray  # int8 (units,), 0 inside words
    classes: np.ndarray  # int8 (units,)


@inlined
def count_passage(
    lexicon: Lexicon, spelling: Spelling, analysis: Analysis, opening: int, end: int, change: int
) -> None:
    """Add the words after an opening edge to the counts (`change` 1), or take them out (-1)."""
    start, previous = opening + 1, EDGE_CLASS
    while start < end:
        length, kind = analysis.lengths[start], analysis.classes[start]
        word = lexicon.words[start, length - 1]
        if lexicon.rows[word] == NONE:
            lexicon.spare_rows[0] -= 1
            lexicon.rows[word] = lexicon.spare_rows[lexicon.spare_rows[0]]
        row = lexicon.rows[word]
        others = lexicon.word_counts[row, kind] + min(change, 0)
        lexicon.word_counts[row, kind] += change
        lexicon.uses[row] += change
        lexicon.tokens[kind] += change
        lexicon.successors[previous, kind] += change
        lexicon.predecessors[kind, previous] += change
        lexicon.departures[previous] += change
        if others == 0:
            lexicon.types[kind] += change
            lexicon.shape_counts[lexicon.shapes[start, length - 1], kind] += change
            count_spelling(spelling, start, length, change)
        if lexicon.uses[row] == 0:
            lexicon.rows[word] = NONE
            lexicon.spare_rows[lexicon.spare_rows[0]] = row
            lexicon.spare_rows[0] += 1
        start, previous = start + length, kind
