"""Count the words that a segmenter finds, and rank them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kireme.formats.word_lists import without
from kireme.segmenter.base import Segmenter
from kireme.text.tokens import is_term

CONTEXT_CHARACTERS = 16  # on each side
MOST_CONTEXTS = 3
_CONTEXT_SPACING = 4  # the 1st, 4th, 16th... occurrences are seldom in one paragraph
_LONGEST_PHRASE = 32  # characters; no two common words make anything longer

Context = tuple[str, str]  # the text before a word, and after it


class Term(NamedTuple):
    word: str
    times: int
    confidence: float  # from 0 to 1
    contexts: list[Context]


@dataclass(slots=True)
class _Tally:
    times: int = 0
    probability: float = 0.0  # summed
    next_example: int = 1
    contexts: list[Context] = field(default_factory=list)


def find_terms(
    segmenter: Segmenter,
    lines: Iterable[str],
    *,
    known: Iterable[str] = (),
    min_count: int = 1,
    min_length: int = 1,
) -> list[Term]:
    """The words with a letter in them, by count times squared confidence.

    Confidence is the model's mean probability that the word is cut exactly so, lowered where the
    word is two commoner words side by side: a frequent phrase is a model's commonest mistake.
    `known` words are left out, whatever their width and letter case.
    """
    if isinstance(lines, str) or isinstance(known, str):
        raise TypeError("find_terms takes lists of lines and of known words, not one string")
    tallies = _count(segmenter, lines)
    frequent = (word for word, tally in tallies.items() if tally.times >= min_count)
    words = without((w for w in frequent if len(w) >= min_length and is_term(w)), known)
    doubtful = set(without(words, segmenter.user_words.words))
    terms = []
    for word in words:
        tally = tallies[word]
        rivals = _uses_of_parts(word, tallies) if word in doubtful else 0
        confidence = tally.probability / (tally.times + rivals)
        terms.append(Term(word, tally.times, confidence, tally.contexts))
    return sorted(terms, key=lambda term: (-term.times * term.confidence**2, term.word))


def _count(segmenter: Segmenter, lines: Iterable[str]) -> dict[str, _Tally]:
    tallies: dict[str, _Tally] = {}
    for text, log_odds in segmenter.scored(lines):
        for (start, end), probability in _tokens(log_odds):
            word = text[start:end]
            tally = tallies.get(word) or tallies.setdefault(word, _Tally())
            tally.times += 1
            tally.probability += probability
            if tally.times == tally.next_example or tally.times <= MOST_CONTEXTS:
                _add_context(tally, text, start, end)
    return tallies


def _tokens(log_odds: np.ndarray) -> Iterator[tuple[tuple[int, int], float]]:
    """Each token's span, and the probability of its two cuts with none between them."""
    cuts = (log_odds > 0).nonzero()[0]
    surprises = np.log1p(np.exp(-np.abs(log_odds), dtype=np.float64))
    totals = surprises.cumsum()[cuts]
    probabilities = np.exp(totals[:-1] - surprises[cuts[:-1]] - totals[1:])
    return zip(pairwise(cuts.tolist()), probabilities.tolist(), strict=True)


def _add_context(tally: _Tally, text: str, start: int, end: int) -> None:
    """The first occurrences make way for later ones, as those turn up."""
    context = text[max(start - CONTEXT_CHARACTERS, 0) : start], text[end : end + CONTEXT_CHARACTERS]
    if context not in tally.contexts:
        if len(tally.contexts) == MOST_CONTEXTS:
            del tally.contexts[1]
        tally.contexts.append(context)
    if tally.times == tally.next_example:
        tally.next_example *= _CONTEXT_SPACING


def _uses_of_parts(word: str, tallies: Mapping[str, _Tally]) -> int:
    """Over all ways to halve the word, the most uses that the rarer half has as a word."""
    if len(word) > _LONGEST_PHRASE or word.isascii():
        return 0
    halves = ((word[:cut], word[cut:]) for cut in range(1, len(word)))
    uses = (
        min(tallies[head].times, tallies[tail].times)
        for head, tail in halves
        if head in tallies and tail in tallies
    )
    return max(uses, default=0)
