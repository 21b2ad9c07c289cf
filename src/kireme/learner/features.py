"""The patterns that the tagger sees, and how their weights become a `Tagger`."""

import math

import numpy as np

from kireme.learner.corpus import Corpus
from kireme.learner.ngrams import NONE, Ngrams, index_ngrams, words_of
from kireme.learner.regression import Design, fit, window
from kireme.segmenter.patterns import REACH, SMALLEST_SCORE, WIDTH, Patterns
from kireme.segmenter.scoring import LONGEST_PATTERN
from kireme.text.characters import Script
from kireme.text.units import FIRST_LETTER

# How far beyond its ends an n-gram of each length scores gaps.
_SYMBOL_REACH = (1, 0, 0)
_SCRIPT_REACH = (2, 1, 0, -1)
_UNITS_PER_COUNT = 1_000_000  # in more text, a pattern must occur more often to be kept
# Words share a row with others of their length that are about as frequent and as reliable.
_USE_STEPS = (2, 4, 16)
_SHARE_STEPS = (0.05, 0.2, 0.45, 0.7, 0.9)
_GRADES = (LONGEST_PATTERN + 1, len(_USE_STEPS) + 1, len(_SHARE_STEPS) + 1)
_FOREIGN_SHARE = 1e-4  # a script this rare in a corpus has too few words to learn from
_FOREIGN_CUT, _FOREIGN_JOIN = 10, -4  # log-odds


class Features:
    """Numbers the patterns: script n-grams, the frequent symbol n-grams, then grades of words."""

    def __init__(self, corpus: Corpus, ngrams: Ngrams) -> None:
        self.corpus, self.ngrams = corpus, ngrams
        self.scripts = index_ngrams(corpus.scripts, corpus.starts, len(_SCRIPT_REACH))
        short = ngrams.counts[: np.searchsorted(ngrams.lengths, len(_SYMBOL_REACH) + 1)]
        self.frequent = np.flatnonzero(short >= 2 + len(corpus) // _UNITS_PER_COUNT)
        self.first_symbol_row = len(self.scripts.counts)
        self.first_grade_row = self.first_symbol_row + len(self.frequent)
        row_of = np.zeros(len(short), np.int32)
        row_of[self.frequent] = np.arange(self.first_symbol_row, self.first_grade_row)
        columns = [*self.scripts.ids, *row_of[ngrams.ids[: len(_SYMBOL_REACH)]]]
        windows = [
            window(length, reach)
            for reaches in (_SCRIPT_REACH, _SYMBOL_REACH)
            for length, reach in enumerate(reaches, 1)
        ]
        self.design = Design(np.stack(columns, axis=1), np.array(windows))

    def distil(self, targets: np.ndarray, rng: np.random.Generator) -> tuple[Patterns, Patterns]:
        """Fit the final model, which also knows the words; return its symbol and script patterns.

        In training, each occurrence of a word is graded by its other occurrences alone. Otherwise
        a word seen once would always look right, and be trusted too much in new text.
        """
        ngrams = self.ngrams
        starts, lengths, ids = words_of(ngrams, targets > 0.5)
        uses = np.bincount(ids, minlength=len(ngrams.counts)).astype(np.int32)
        uses[NONE] = 0
        word_lengths = range(2, min(len(ngrams.ids), LONGEST_PATTERN) + 1)
        rows = np.pad(self.design.rows, ((0, 0), (0, len(word_lengths))))
        for column, length in enumerate(word_lengths, len(self.design.windows)):
            others = uses[ngrams.ids[length - 1]]
            others[starts[lengths == length]] -= 1
            found = np.flatnonzero(others > 0)
            occurrences = ngrams.counts[ngrams.ids[length - 1, found]] - 1
            rows[found, column] = self._grade(length, others[found], occurrences)
        windows = np.vstack([self.design.windows, *(window(length, 0) for length in word_lengths)])
        design = Design(rows, windows)
        weights = fit(self.corpus, design, targets, rng, epochs=2, rate=0.15, dropout=0.2)
        weights = np.pad(
            weights, ((0, self.first_grade_row + math.prod(_GRADES) - len(weights)), (0, 0))
        )
        weights[abs(weights) < SMALLEST_SCORE] = 0

        words = np.flatnonzero((uses > 0) & np.isin(ngrams.lengths, word_lengths))
        grades = self._grade(ngrams.lengths[words], uses[words], ngrams.counts[words])
        chosen = np.concatenate([self.frequent, words])
        scores = weights[np.r_[self.first_symbol_row : self.first_grade_row, grades]]
        useful = scores.any(axis=1)
        scripts = np.arange(1, self.first_symbol_row)
        shapes = self.scripts.spell(self.corpus.scripts, scripts)
        pairs, defaults = _foreign_pairs(self.corpus, shapes.shape[1])
        return (
            Patterns.from_rows(ngrams.spell(self.corpus.symbols, chosen[useful]), scores[useful]),
            Patterns.from_rows(np.vstack([shapes, pairs]), np.vstack([weights[scripts], defaults])),
        )

    def _grade(
        self, length: np.ndarray | int, uses: np.ndarray, occurrences: np.ndarray
    ) -> np.ndarray:
        """The row for strings that were a word `uses` times out of `occurrences`."""
        frequency = np.searchsorted(_USE_STEPS, uses, "right")
        share = np.searchsorted(_SHARE_STEPS, uses / occurrences)
        return self.first_grade_row + np.ravel_multi_index((length, frequency, share), _GRADES)


def _foreign_pairs(corpus: Corpus, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Script patterns and their rows that make a run of a foreign script one word."""
    foreign = np.bincount(corpus.scripts, minlength=len(Script)) < _FOREIGN_SHARE * len(corpus)
    letters = range(FIRST_LETTER, len(Script))
    pairs = np.array([(a, b) for a in letters for b in letters if foreign[a] or foreign[b]], int)
    pairs = pairs.reshape(-1, 2)
    rows = np.zeros((len(pairs), WIDTH), np.float32)
    rows[:, REACH + 1] = np.where(pairs[:, 0] == pairs[:, 1], _FOREIGN_JOIN, _FOREIGN_CUT)
    return np.pad(pairs, ((0, 0), (0, width - 2)), constant_values=-1), rows
