"""Tasks that give a whole text, or a pair of texts, a class or a score."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kireme.canine.inputs import Framed, code_points, frame, room
from kireme.canine.reading import map_batches
from kireme.canine.tasks.base import P, Piece, Scores, Task
from kireme.errors import KiremeError
from kireme.evaluation.scores import Score
from kireme.formats.corpus import Source
from kireme.formats.tables import as_name
from kireme.formats.tasks import Labelled, read_labelled
from kireme.text.folding import fold


class Labelling(Task[Labelled, P]):
    # One target a text is a weak signal: from 1e-4 up, canine-c pools every text to one vector.
    defaults: ClassVar = {"learning_rate": 3e-5}

    def outputs(self) -> dict[str, int]:
        return {"classifier": len(self.header.labels) or 1}

    @classmethod
    def describe(cls, examples: Sequence[Labelled]) -> dict[str, Any]:
        return {"paired": examples[0].second is not None}

    def pieces(self, example: Labelled) -> list[Piece]:
        framed = self._frame(example)
        return [Piece(len(framed.codes), framed, example.label)]

    def logits(self, texts: Sequence[Framed]) -> Tensor:
        return self.head["classifier"](self.encoder.pool(texts)).float()

    def all_logits(self, examples: Sequence[Labelled]) -> list[np.ndarray]:
        return map_batches(
            lambda batch: list(self.logits(batch).cpu().numpy()),
            list(map(self._frame, examples)),
            lambda framed: len(framed.codes),
        )

    def _frame(self, example: Labelled) -> Framed:
        """Past the window, the longer text loses its end first."""
        if self.header.paired != (example.second is not None):
            kind = "pairs of texts" if self.header.paired else "single texts"
            raise KiremeError(f"this model was trained on {kind}, and takes nothing else")
        config = self.encoder.config
        size = room(config, self.header.window, 1 + self.header.paired)
        if example.second is None:
            return frame(config, code_points(example.first[:size]))
        first = example.first[: max(size // 2, size - len(example.second))]
        return frame(config, code_points(first), code_points(example.second[: size - len(first)]))


class Classes(Labelling[tuple[str, float]]):
    """A prediction is a class and its probability."""

    @classmethod
    def read(
        cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]
    ) -> list[Labelled]:
        return read_labelled(path, encoding, labelled, columns=columns)

    @classmethod
    def describe(cls, examples: Sequence[Labelled]) -> dict[str, Any]:
        spellings = Counter(str(example.label) for example in examples)
        commonest = {_class_key(label): label for label, _ in reversed(spellings.most_common())}
        labels = sorted(commonest.values())
        if len(labels) < 2:
            raise KiremeError(f"the training data has only one class, {labels[0]!r}")
        return super().describe(examples) | {"labels": tuple(labels)}

    def loss(self, pieces: Sequence[Piece]) -> Tensor:
        logits = self.logits([piece.inputs for piece in pieces])
        classes = list(map(self.header.labels.index, self._as_spelt(p.target for p in pieces)))
        return functional.cross_entropy(logits, torch.tensor(classes, device=logits.device))

    def predict(self, examples: Sequence[Labelled]) -> list[tuple[str, float]]:
        return [
            (self.header.labels[row.argmax()], float(1 / np.exp(row - row.max()).sum()))
            for row in self.all_logits(examples)
        ]

    def score(
        self, examples: Sequence[Labelled], predictions: Sequence[tuple[str, float]]
    ) -> Scores:
        gold = np.array(self._as_spelt(example.label for example in examples))
        found = np.array([label for label, _ in predictions])
        sides = [(gold == label, found == label) for label in np.union1d(gold, found)]
        each = [Score.from_counts((g & f).sum(), g.sum(), f.sum()).f1 for g, f in sides]
        return {"accuracy": float(100 * (gold == found).mean()), "f1": float(np.mean(each))}

    def record(self, example: Labelled, prediction: tuple[str, float]) -> dict[str, Any]:
        return {"label": prediction[0], "probability": round(prediction[1], 4)}

    def _as_spelt(self, labels: Iterable[object]) -> list[str]:
        """Each label as the model spells that class."""
        own = {_class_key(label): label for label in self.header.labels}
        return [own.get(_class_key(label), label) for label in map(str, labels)]


class Regression(Labelling[float]):
    @classmethod
    def read(
        cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]
    ) -> list[Labelled]:
        return read_labelled(path, encoding, labelled, numeric=True, columns=columns)

    @classmethod
    def describe(cls, examples: Sequence[Labelled]) -> dict[str, Any]:
        scores = np.array([example.label for example in examples])
        spread = {"mean": float(scores.mean()), "deviation": float(scores.std()) or 1.0}
        return super().describe(examples) | spread

    def loss(self, pieces: Sequence[Piece]) -> Tensor:
        found = self.logits([piece.inputs for piece in pieces])[:, 0]
        gold = [(piece.target - self.header.mean) / self.header.deviation for piece in pieces]
        return functional.mse_loss(found, torch.tensor(gold, device=found.device))

    def predict(self, examples: Sequence[Labelled]) -> list[float]:
        mean, deviation = self.header.mean, self.header.deviation
        return [mean + deviation * float(row[0]) for row in self.all_logits(examples)]

    def score(self, examples: Sequence[Labelled], predictions: Sequence[float]) -> Scores:
        gold, found = np.array([example.label for example in examples]), np.array(predictions)
        return {
            "pearson": _correlation(gold, found),
            "spearman": _correlation(_ranks(gold), _ranks(found)),
        }

    def record(self, example: Labelled, prediction: float) -> dict[str, Any]:
        return {"score": prediction}


def _class_key(label: str) -> str:
    """`Neutral` and `ｎｅｕｔｒａｌ` are one class; `a` and `A` may well be two."""
    return as_name(label) if len(label) > 1 else fold(label)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(100 * np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[which]
