"""Everything a segmenter offers, derived from its score for each gap."""

import hashlib
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np

from kireme.segmenter.alternatives import Candidate, draw_cuts, likeliest
from kireme.segmenter.user_words import UserWords
from kireme.text.rules import CUT, JOIN, gap_rules
from kireme.text.tokens import Token, tokens_between, words_between


class Cut(NamedTuple):
    offset: int
    probability: float


class Segmenter(ABC):
    """Cuts text into words. Subclasses implement `score_gaps`.

    `user_words` always come out whole. Without `rules`, only white space forces a cut.
    `granularity` is added to the log-odds of every cut: above 0, words get shorter.
    """

    batch_characters = 20_000  # how much text `score_gaps` is given at once

    def __init__(
        self, *, user_words: Iterable[str] = (), rules: bool = True, granularity: float = 0.0
    ) -> None:
        if not math.isfinite(granularity):
            raise ValueError(f"granularity must be finite, got {granularity}")
        self.user_words = UserWords(user_words)
        self.rules = rules
        self.granularity = granularity

    @abstractmethod
    def score_gaps(self, texts: Sequence[str], rules: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each text, float32 log-odds of a cut at each of its ``len(text) + 1`` gaps.

        `rules` holds each text's `gap_rules`, user words included. They are enforced afterwards,
        so only the scores of free gaps matter. Texts may be empty.
        """

    def gap_rules(self, text: str) -> np.ndarray:
        """What the text rules and the user words decide about each gap."""
        rules = gap_rules(text, symbols=not self.rules)
        self.user_words.impose(text, rules)
        return rules

    def cut_log_odds(self, texts: Sequence[str]) -> list[np.ndarray]:
        """The final log-odds of a cut at each gap of each text; infinite where a rule decides."""
        all_rules = [self.gap_rules(text) for text in texts]
        all_scores = self.score_gaps(texts, all_rules) if texts else []
        results = []
        for scores, rules in zip(all_scores, all_rules, strict=True):
            log_odds = scores + np.float32(self.granularity)
            log_odds[rules == CUT] = np.inf
            log_odds[rules == JOIN] = -np.inf
            results.append(log_odds)
        return results

    def scored(self, texts: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Each text of a stream with its `cut_log_odds`, worked out in batches."""
        for batch in self._batches(texts):
            yield from zip(batch, self.cut_log_odds(batch), strict=True)

    def segment(self, text: str) -> list[str]:
        """The words, without white space."""
        return self._segment_many([text])[0]

    def segment_batch(self, texts: Iterable[str], threads: int = 1) -> list[list[str]]:
        """`segment` for each text, faster. The result does not depend on `threads`."""
        if isinstance(texts, str):
            raise TypeError("segment_batch takes a list of texts; for one text, call segment")
        batches = self._batches(texts)
        if threads == 1:
            return list(chain.from_iterable(map(self._segment_many, batches)))
        with ThreadPoolExecutor(threads) as pool:
            return list(chain.from_iterable(pool.map(self._segment_many, batches)))

    def wakati(self, lines: str, delimiter: str = " ") -> bytes:
        """The same lines in UTF-8, with `delimiter` between words and no other white space."""
        *ended, last = lines.split("\n")
        sentences = [*self.segment_batch(ended), self.segment(last) if last else []]
        return "\n".join(map(delimiter.join, sentences)).encode(errors="surrogatepass")

    def tokenize(self, text: str) -> list[Token]:
        """Words and runs of white space with their offsets. They join to `text`."""
        (log_odds,) = self.cut_log_odds([text])
        return tokens_between(text, _offsets(log_odds > 0))

    def tokenize_batch(self, texts: Iterable[str]) -> list[list[Token]]:
        return [
            tokens_between(text, _offsets(log_odds > 0)) for text, log_odds in self.scored(texts)
        ]

    def confidence(self, text: str) -> list[Cut]:
        """The cut that ends each token of `tokenize`, with the model's probability for it."""
        (log_odds,) = self.cut_log_odds([text])
        offsets = _offsets(log_odds > 0)[1:]
        probabilities = 1 / (1 + np.exp(-log_odds[offsets].astype(np.float64)))
        return list(map(Cut, offsets, probabilities.tolist()))

    def sample(self, text: str, seed: int | None = None, temperature: float = 1.0) -> list[str]:
        """One draw among the likely segmentations. Temperature 0 gives `segment`."""
        if not 0 <= temperature < math.inf:
            raise ValueError(f"temperature must be finite and at least 0, got {temperature}")
        (log_odds,) = self.cut_log_odds([text])
        # Seeding one of NumPy's generators would take longer than all the rest.
        key = os.urandom(16) if seed is None else b"%x" % seed
        noise = hashlib.shake_128(key).digest(4 * len(log_odds))
        return words_between(text, draw_cuts(log_odds, noise, float(temperature)).tolist())

    def nbest(self, text: str, n: int = 5) -> list[Candidate]:
        """The `n` likeliest segmentations, best first, taking the gaps as independent."""
        if n < 1:
            raise ValueError(f"n must be at least 1, got {n}")
        (log_odds,) = self.cut_log_odds([text])
        return list(likeliest(text, log_odds, n))

    def _segment_many(self, texts: Sequence[str]) -> list[list[str]]:
        return [
            words_between(text, _offsets(log_odds > 0))
            for text, log_odds in zip(texts, self.cut_log_odds(texts), strict=True)
        ]

    def _batches(self, texts: Iterable[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        room = self.batch_characters
        for text in texts:
            batch.append(text)
            room -= len(text) + 1
            if room <= 0:
                yield batch
                batch, room = [], self.batch_characters
        if batch:
            yield batch


def _offsets(cuts: np.ndarray) -> list[int]:
    return cuts.nonzero()[0].tolist()
