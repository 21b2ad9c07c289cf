"""Extractive question answering in SQuAD's manner: the passage always holds the answer."""

import string
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from kireme.canine.inputs import code_points
from kireme.canine.tasks.base import Piece, Scores
from kireme.canine.tasks.spans import Pointing
from kireme.evaluation.scores import Score
from kireme.formats.corpus import Source
from kireme.formats.tasks import Answer, Question, read_squad
from kireme.formats.tydi import LANGUAGES

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}"
_TOKEN = regex.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Questions(Pointing[Question, Answer]):
    @classmethod
    def read(
        cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]
    ) -> list[Question]:
        return read_squad(path, encoding, labelled)

    def pieces(self, example: Question) -> list[Piece]:
        answer = example.answers[0]
        span = answer.start, answer.start + len(answer.text)
        return self.pieces_for(example.question, code_points(example.context), span)

    def predict(self, examples: Sequence[Question]) -> list[Answer]:
        found = self.find(
            [example.question for example in examples],
            [code_points(example.context) for example in examples],
            [np.zeros(len(example.context), bool) for example in examples],
        )
        pairs = zip(examples, found, strict=True)
        return [Answer(e.context[span.start : span.stop], span.start) for e, span in pairs]

    def score(self, examples: Sequence[Question], predictions: Sequence[Answer]) -> Scores:
        """Overall and, where an ID starts with a language as in TyDi QA, by language."""
        credits = np.array(list(map(_credit, examples, predictions)))
        languages = np.array([example.id.partition("-")[0] for example in examples])

        def mean(rows: np.ndarray) -> Scores:
            return dict(zip(("exact_match", "f1"), rows.mean(0).tolist(), strict=True))

        present = [name for name in LANGUAGES if name in languages]
        return mean(credits) | {name: mean(credits[languages == name]) for name in present}

    def record(self, example: Question, prediction: Answer) -> dict[str, Any]:
        return {"id": example.id, "text": prediction.text, "answer_start": prediction.start}


def answer_tokens(text: str) -> list[str]:
    """SQuAD's normalisation, except that each character of an unspaced script is a token."""
    tokens = _TOKEN.findall(text.lower().translate(_NO_PUNCTUATION))
    return [token for token in tokens if token not in ("a", "an", "the")]


def _credit(example: Question, prediction: Answer) -> tuple[float, float]:
    """Exact match and token F1, each against the gold answer that suits it best."""
    found = answer_tokens(prediction.text)
    golds = [answer_tokens(answer.text) for answer in example.answers]
    scores = [
        Score.from_counts((Counter(gold) & Counter(found)).total(), len(gold), len(found))
        for gold in golds
    ]
    return 100.0 * (found in golds), max(score.f1 for score in scores)
