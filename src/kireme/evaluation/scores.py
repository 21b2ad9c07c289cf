"""Precision, recall and F1 of words, boundaries and word types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, zip_longest
from typing import TYPE_CHECKING, NamedTuple, Self
from unicodedata import normalize

from kireme.errors import KiremeError
from kireme.formats.segmented import Sentence

if TYPE_CHECKING:
    from kireme.segmenter.base import Segmenter


@dataclass(frozen=True)
class Score:
    """From 0 to 100."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def from_counts(cls, correct: int, gold: int, predicted: int) -> Self:
        if not gold and not predicted:  # nothing to find, and nothing found
            return cls(100.0, 100.0, 100.0)
        return cls(
            100 * correct / max(predicted, 1),
            100 * correct / max(gold, 1),
            200 * correct / (gold + predicted),
        )


@dataclass(frozen=True)
class Scores:
    word: Score  # a word is right when both its ends are
    boundary: Score  # the ends of a sentence do not count
    type: Score  # the two vocabularies


class Pair(NamedTuple):
    """Two segmentations of the same characters."""

    gold: list[str]
    predicted: list[str]


Sentences = Iterable[Sequence[str] | Sentence]
Tally = tuple[int, int, int]  # correct, gold, predicted


def score_segmentation(gold: Sentences, predicted: Sentences) -> Scores:
    """Compare two segmentations of the same sentences. White space in words is ignored."""
    return score_pairs(pair_up(gold, predicted))


def score_segmenter(segmenter: "Segmenter", gold: Sequence[Sequence[str] | Sentence]) -> Scores:
    return score_segmentation(gold, predict(segmenter, gold))


def predict(segmenter: "Segmenter", gold: Sentences) -> list[list[str]]:
    """What the segmenter makes of each gold sentence with its white space removed."""
    return segmenter.segment_batch("".join(_words(words)) for words in gold)


def pair_up(gold: Sentences, predicted: Sentences) -> list[Pair]:
    """Raises unless both hold the same characters in each sentence."""
    pairs = []
    for number, (reference, guess) in enumerate(zip_longest(gold, predicted), 1):
        if reference is None or guess is None:
            side, extra = ("prediction", reference) if guess is None else ("gold", guess)
            raise KiremeError(f"{_place(extra, number)}: the {side} ends before this sentence")
        pairs.append(Pair(_words(reference), _words(guess)))
        gold_text, predicted_text = map("".join, pairs[-1])
        if gold_text != predicted_text:
            places = dict.fromkeys([_place(reference, number), _place(guess, number)])
            raise KiremeError(f"{' and '.join(places)}: {_difference(gold_text, predicted_text)}")
    if not any(pair.gold for pair in pairs):
        raise KiremeError("the gold has no words")
    return pairs


def score_pairs(pairs: Sequence[Pair]) -> Scores:
    word, boundary = (
        Score.from_counts(*map(sum, zip(*tallies, strict=True)))
        for tallies in zip(*map(tally_sentence, pairs), strict=True)
    )
    vocabularies = (set(chain.from_iterable(side)) for side in zip(*pairs, strict=True))
    return Scores(word, boundary, Score.from_counts(*_tally(*vocabularies)))


def tally_sentence(pair: Pair) -> tuple[Tally, Tally]:
    """Of its words, and of its boundaries."""
    gold, predicted = map(cuts_of, pair)
    words = _tally(set(pairwise(gold)), set(pairwise(predicted)))
    return words, _tally(set(gold[1:-1]), set(predicted[1:-1]))


def cuts_of(words: list[str]) -> list[int]:
    return list(accumulate(map(len, words), initial=0))


def _tally(gold: set, predicted: set) -> Tally:
    return len(gold & predicted), len(gold), len(predicted)


def _words(sentence: Sequence[str] | Sentence) -> list[str]:
    words = sentence.words if isinstance(sentence, Sentence) else sentence
    return [bare for word in words if (bare := "".join(word.split()))]


def _place(sentence: Sequence[str] | Sentence, number: int) -> str:
    if isinstance(sentence, Sentence):
        return f"{sentence.file}, line {sentence.line}"
    return f"line {number}"


def _difference(gold: str, predicted: str) -> str:
    if normalize("NFKC", gold) == normalize("NFKC", predicted):
        return "the characters differ in width or Unicode normalisation; use one form in both"
    at = next(at for at, (one, other) in enumerate(zip_longest(gold, predicted)) if one != other)
    return (
        f"the characters differ from number {at + 1}: "
        f"{gold[at : at + 10]!r} in the gold, {predicted[at : at + 10]!r} in the prediction"
    )
