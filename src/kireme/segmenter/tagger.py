"""The fast segmenter: a linear model over the patterns around each gap."""

import math
import os
from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.segmenter.patterns import STEPS_PER_LOGIT, Patterns
from kireme.segmenter.scoring import (
    LONGEST_PATTERN,
    LONGEST_SCRIPT_PATTERN,
    SCRIPT_BITS,
    score_units,
    spell_words,
)
from kireme.segmenter.trie import ROOT, edge_table
from kireme.storage.archive import read_archive, write_archive
from kireme.storage.headers import Header
from kireme.text.characters import Script, character_table, code_points
from kireme.text.units import PADDING, SYMBOL_COUNT, scan

_LARGEST_BIAS = 100.0


class TaggerHeader(Header, frozen=True, kw_only=True):
    format: str = "kireme segmenter"
    version: int = 1
    bias: float
    symbols: bool
    notes: dict[str, str]


class Tagger(Segmenter):
    """The log-odds of a cut are `bias` plus the scores of the patterns that occur near it.

    The model reads each stretch of text between white space on its own, as the units of
    `kireme.text.units.split_units(text, symbols=symbols)` with exactly one edge unit (symbol
    `EDGE`, script `Script.EDGE`) before them and one after. Every occurrence of a pattern in that
    sequence adds its row; `Patterns.from_rows` gives the layout. `symbol_patterns` are over unit
    symbols and 1 to 8 long; `script_patterns` are over `Script` values and 1 to 4 long. Scores
    count only at gaps that the rules leave free. `notes` are saved with the model.

    Units are part of this model, so `rules` changes nothing: `symbols` decides.

    >>> keys, scores = np.array([[ord("が")]]), np.array([[0, 0, 0, 5.0, 5.0]])
    >>> nothing = Patterns.from_rows(np.empty((0, 1), int), np.empty((0, 1)))
    >>> Tagger(-1.0, Patterns.from_rows(keys, scores), nothing).segment("子猫が寝る")
    ['子猫', 'が', '寝る']
    """

    def __init__(
        self,
        bias: float,
        symbol_patterns: Patterns,
        script_patterns: Patterns,
        *,
        symbols: bool = False,
        notes: Mapping[str, str] | None = None,
        user_words: Iterable[str] = (),
        rules: bool = True,
        granularity: float = 0.0,
    ) -> None:
        super().__init__(user_words=user_words, rules=not symbols, granularity=granularity)
        if not abs(bias) <= _LARGEST_BIAS:
            raise ValueError(f"the bias must be within ±{_LARGEST_BIAS}, got {bias}")
        if (symbol_patterns.symbols == PADDING).any():
            raise ValueError("a pattern has an unknown symbol")
        self.bias = float(bias)
        self.symbol_patterns = symbol_patterns
        self.script_patterns = script_patterns
        self.symbols = bool(symbols)
        self.notes = dict(notes or {})
        self._bias_steps = round(self.bias * STEPS_PER_LOGIT)
        self._characters = character_table()
        self._rows = symbol_patterns.summed_rows(LONGEST_PATTERN, SYMBOL_COUNT)[1]
        self._edges = edge_table(symbol_patterns.parents, symbol_patterns.symbols)
        self._script_rows = _rows_by_window(script_patterns)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> Self:
        """Open a saved model; `options` are those of `Segmenter`."""
        header, arrays = read_archive(path, TaggerHeader)
        try:
            symbol_patterns, script_patterns = (
                Patterns(*(arrays[f"{kind}.{name}"] for name in Patterns.__dataclass_fields__))
                for kind in ("symbol", "script")
            )
            tagger = cls(
                header.bias,
                symbol_patterns,
                script_patterns,
                symbols=header.symbols,
                notes=header.notes,
            )
        except (KeyError, ValueError) as error:
            raise KiremeError(f"{path} is corrupt: {error}") from error
        Segmenter.__init__(tagger, **options | {"rules": tagger.rules})
        return tagger

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the model. User words and granularity belong to a use of it, and are not saved."""
        header = TaggerHeader(bias=self.bias, symbols=self.symbols, notes=self.notes)
        kinds = {"symbol": self.symbol_patterns, "script": self.script_patterns}
        arrays = {
            f"{kind}.{name}": array
            for kind, patterns in kinds.items()
            for name, array in patterns.arrays().items()
        }
        write_archive(path, header, arrays, overwrite)

    def score_gaps(self, texts: Sequence[str], rules: Sequence[np.ndarray]) -> list[np.ndarray]:
        codes = code_points("\n".join(texts))
        starts, symbols, scripts = scan(codes, self._characters, self.symbols, True)
        totals = score_units(symbols, scripts, self._edges, self._rows, self._script_rows)
        scores = np.zeros(len(codes) + 1, np.float32)
        scores[starts] = totals[: len(starts)]
        scores = (scores + self._bias_steps) / STEPS_PER_LOGIT
        ends = np.cumsum([len(text) + 1 for text in texts]).tolist()
        return [scores[end - len(text) - 1 : end] for text, end in zip(texts, ends, strict=True)]

    def segment(self, text: str) -> list[str]:
        return super().segment(text) if self.user_words else self._spell(text, " ").split()

    def segment_lines(self, lines: str, delimiter: str = " ") -> str:
        if self.user_words:
            return super().segment_lines(lines, delimiter)
        spelt = self._spell(lines, " ")
        return spelt if delimiter == " " else spelt.replace(" ", delimiter)

    def _segment_many(self, texts: Sequence[str]) -> list[list[str]]:
        if self.user_words:
            return super()._segment_many(texts)
        joined = "\n".join([text.replace("\n", " ") for text in texts])
        return list(map(str.split, self._spell(joined, " ").split("\n")))

    def _spell(self, text: str, delimiter: str) -> str:
        threshold = math.floor(-self.granularity * STEPS_PER_LOGIT) - self._bias_steps
        output = spell_words(
            utf_32_le_encode(text, "surrogatepass")[0],
            self._characters,
            self.symbols,
            self._edges,
            self._rows,
            self._script_rows,
            threshold,
            ord(delimiter),
        )
        return utf_32_le_decode(output, "surrogatepass")[0]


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
