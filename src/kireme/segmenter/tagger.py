"""The fast segmenter: a linear model over the patterns around each gap."""

import gc
import math
import os
from codecs import utf_32_le_encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.segmenter.patterns import STEPS_PER_LOGIT, Patterns
from kireme.segmenter.scoring import gap_log_odds, score_characters
from kireme.segmenter.spelling import spell_lines
from kireme.segmenter.summary import Summary
from kireme.segmenter.tables import scoring_tables
from kireme.segmenter.trie import InvalidModel
from kireme.segmenter.word_lists import fill_word_lists
from kireme.storage.archive import read_archive, write_archive
from kireme.storage.headers import Header
from kireme.text.characters import code_points

_LARGEST_BIAS = 100.0
_ONE_TEXT = np.array([np.iinfo(np.int64).max])  # the end of a text of any length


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
    count only at gaps that the rules leave free. `notes` and `summary` are saved with the model.

    Units are part of this model, so `rules` changes nothing: `symbols` decides.

    >>> keys, scores = np.array([[ord("が")]]), np.array([[0, 0, 0, 5.0, 5.0]])
    >>> nothing = Patterns.from_rows(np.empty((0, 1), int), np.empty((0, 1)))
    >>> Tagger(-1.0, Patterns.from_rows(keys, scores), nothing).segment("子猫が寝る")
    ['子猫', 'が', '寝る']
    """

    batch_characters = 50_000

    def __init__(
        self,
        bias: float,
        symbol_patterns: Patterns,
        script_patterns: Patterns,
        *,
        symbols: bool = False,
        notes: Mapping[str, str] | None = None,
        summary: Summary | None = None,
        user_words: Iterable[str] = (),
        rules: bool = True,
        granularity: float = 0.0,
    ) -> None:
        super().__init__(user_words=user_words, rules=not symbols, granularity=granularity)
        if not abs(bias) <= _LARGEST_BIAS:
            raise InvalidModel(f"the bias must be within ±{_LARGEST_BIAS}, got {bias}")
        self.bias = round(bias * STEPS_PER_LOGIT) / STEPS_PER_LOGIT
        self.symbol_patterns = symbol_patterns
        self.script_patterns = script_patterns
        self.symbols = bool(symbols)
        self.notes = dict(notes or {})
        self.summary = summary
        self._build_tables()

    def _build_tables(self) -> None:
        self._tables = scoring_tables(
            self.symbol_patterns, self.script_patterns, self.user_words, self.symbols
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._build_tables()

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> Self:
        """Open a saved model; `options` are those of `Segmenter`."""
        header, arrays = read_archive(path, TaggerHeader)
        try:
            symbol_patterns, script_patterns = (
                Patterns(*(arrays[f"{kind}.{name}"] for name in Patterns.__dataclass_fields__))
                for kind in ("symbol", "script")
            )
            summary = None
            if any(name.startswith("summary.") for name in arrays):
                summary = Summary(*(arrays[f"summary.{n}"] for n in Summary.__dataclass_fields__))
            return cls(
                header.bias,
                symbol_patterns,
                script_patterns,
                symbols=header.symbols,
                notes=header.notes,
                summary=summary,
                **options,
            )
        except KeyError as error:
            raise KiremeError(f"{path} is corrupt: it has no array {error}") from error
        except InvalidModel as error:
            raise KiremeError(f"{path} is corrupt: {error}") from error

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the model. User words and granularity belong to a use of it, and are not saved."""
        header = TaggerHeader(bias=self.bias, symbols=self.symbols, notes=self.notes)
        kinds = {"symbol": self.symbol_patterns, "script": self.script_patterns}
        arrays = {
            f"{kind}.{name}": array
            for kind, patterns in kinds.items()
            for name, array in patterns.arrays().items()
        }
        if self.summary:
            arrays |= {f"summary.{name}": array for name, array in vars(self.summary).items()}
        write_archive(path, header, arrays, overwrite)

    def score_gaps(self, texts: Sequence[str], rules: Sequence[np.ndarray]) -> list[np.ndarray]:
        steps = score_characters(code_points("\n".join([*texts, ""])), self._tables)
        scores = steps / np.float32(STEPS_PER_LOGIT) + np.float32(self.bias)
        ends = accumulate((len(text) + 1 for text in texts), initial=0)
        return [scores[start:end] for start, end in pairwise(ends)]

    def word_counts(self) -> dict[str, int]:
        """The words of its corpus, commonest first."""
        return self.summary.words() if self.summary else {}

    # The rest are short cuts to what `Segmenter` would compute from `score_gaps`.

    def cut_log_odds(self, texts: Sequence[str]) -> list[np.ndarray]:
        bias = self.bias + self.granularity
        log_odds = gap_log_odds(_utf32("\n".join([*texts, ""])), bias, *self._tables)
        results, start = [], 0
        for text in texts:
            end = start + len(text)
            log_odds[start] = log_odds[end] = math.inf  # even beside the text's own white space
            results.append(log_odds[start : end + 1])
            start = end + 1
        return results

    def segment(self, text: str) -> list[str]:
        return self._word_lists(text, _ONE_TEXT)[0]

    def segment_batch(self, texts: Iterable[str], threads: int = 1) -> list[list[str]]:
        texts = texts if isinstance(texts, Sequence) else list(texts)
        with _collector_paused():
            return super().segment_batch(texts, threads)

    def wakati(self, lines: str, delimiter: str = " ") -> bytes:
        wanted = delimiter.encode(errors="surrogatepass")
        byte = wanted if len(wanted) == 1 else b"\xff"  # which UTF-8 never uses
        bias = self.bias + self.granularity
        spelt = spell_lines(_utf32(lines), bias, byte[0], *self._tables).tobytes()
        return spelt if byte == wanted else spelt.replace(byte, wanted)

    def _segment_many(self, texts: Sequence[str]) -> list[list[str]]:
        text_ends = np.cumsum(np.fromiter(map(len, texts), np.int64) + 1) - 1
        return self._word_lists("\n".join(texts), text_ends)

    def _word_lists(self, text: str, text_ends: np.ndarray) -> list[list[str]]:
        lists: list[Any] = [None] * len(text_ends)
        bias = self.bias + self.granularity
        fill_word_lists(id(lists), id(text), _utf32(text), text_ends, bias, *self._tables)
        return lists


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Lists of words hold no cycles, yet looking for some takes a fifth of a batch's time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _utf32(text: str) -> bytes:
    return utf_32_le_encode(text, "surrogatepass")[0]  # `str.encode` looks the codec up each time
