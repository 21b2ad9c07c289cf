"""Precision, recall and F1 of words, boundaries and word types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
from typing import TYPE_CHECKING, Self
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


def score_segmentation(
    gold: Iterable[Sequence[str] | Sentence], predicted: Iterable[Sequence[str] | Sentence]
) -> Scores:
    """Compare two segmentations of the same sentences. White space in words is ignored."""
    words, boundaries = _Tally(), _Tally()
    gold_types: set[str] = set()
    predicted_types: set[str] = set()
    for number, (reference, guess) in enumerate(zip_longest(gold, predicted), 1):
        if reference is None or guess is None:
            side, extra = ("prediction", reference) if guess is None else ("gold", guess)
            raise KiremeError(f"{_place(extra, number)}: the {side} ends before this sentence")
        gold_words, predicted_words = _words(reference), _words(guess)
        gold_text, predicted_text = "".join(gold_words), "".join(predicted_words)
        if gold_text != predicted_text:
            places = dict.fromkeys([_place(reference, number), _place(guess, number)])
            raise KiremeError(f"{' and '.join(places)}: {_difference(gold_text, predicted_text)}")
        gold_cuts, predicted_cuts = _cuts(gold_words), _cuts(predicted_words)
        words.add(set(pairwise(gold_cuts)), set(pairwise(predicted_cuts)))
        boundaries.add(set(gold_cuts[1:-1]), set(predicted_cuts[1:-1]))
        gold_types.update(gold_words)
        predicted_types.update(predicted_words)
    if not gold_types:
        raise KiremeError("the gold has no words")
    types = _Tally()
    types.add(gold_types, predicted_types)
    return Scores(words.score(), boundaries.score(), types.score())


def score_segmenter(segmenter: "Segmenter", gold: Sequence[Sequence[str]]) -> Scores:
    """Score what the segmenter makes of each gold sentence with its white space removed."""
    return score_segmentation(
        gold, segmenter.segment_batch("".join(_words(words)) for words in gold)
    )


@dataclass
class _Tally:
    correct: int = 0
    gold: int = 0
    predicted: int = 0

    def add(self, gold: set, predicted: set) -> None:
        self.correct += len(gold & predicted)
        self.gold += len(gold)
        self.predicted += len(predicted)

    def score(self) -> Score:
        return Score.from_counts(self.correct, self.gold, self.predicted)


def _words(sentence: Sequence[str] | Sentence) -> list[str]:
    words = sentence.words if isinstance(sentence, Sentence) else sentence
    return [bare for word in words if (bare := "".join(word.split()))]


def _cuts(words: list[str]) -> list[int]:
    return list(accumulate(map(len, words), initial=0))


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
