"""Tasks that give every character a tag: named entities and word segmentation."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, ClassVar

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kireme.canine.inputs import code_points, room
from kireme.canine.reading import character_states, cover, read_characters
from kireme.canine.tasks.base import E, P, Piece, Scores, Task
from kireme.errors import KiremeError
from kireme.evaluation.scores import Score, score_segmentation
from kireme.formats.corpus import Source, read_lines
from kireme.formats.segmented import read_gold
from kireme.formats.tasks import Annotated, Entity, read_entities
from kireme.segmenter.base import Segmenter

# A character's place in its word or entity.
BEGIN, INSIDE, END, SINGLE = range(4)
PLACES = "BIES"


def places(length: int) -> list[int]:
    return [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]


class Tagging(Task[E, P]):
    """Where a molecule begins is an accident of the text's start. So training shifts each text at
    random, and prediction averages over `views` shifts."""

    views = 1

    @abstractmethod
    def tagged(self, example: E) -> tuple[str, np.ndarray]:
        """The example's text, and the tag of each character."""

    def outputs(self) -> dict[str, int]:
        return {"classifier": len(self.header.labels)}

    @property
    def capacity(self) -> int:
        return room(self.encoder.config, self.header.window) - (self.encoder.config.rate - 1)

    def pieces(self, example: E) -> list[Piece]:
        text, tags = self.tagged(example)
        codes = code_points(text)
        parts = [slice(w.start, w.stop) for w in cover(len(text), self.capacity) if text]
        return [Piece(part.stop - part.start, codes[part], tags[part]) for part in parts]

    def loss(self, pieces: Sequence[Piece]) -> Tensor:
        shifts = torch.randint(self.encoder.config.rate, (len(pieces),)).tolist()
        states = character_states(self.encoder, [piece.inputs for piece in pieces], shifts)
        tags = torch.as_tensor(np.concatenate([piece.target for piece in pieces]))
        return functional.cross_entropy(self.head["classifier"](states), tags.to(states.device))

    def tag_scores(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Log-probabilities `(characters, tags)` for each text."""

        def head(states: Tensor) -> Tensor:
            return self.head["classifier"](states).float().log_softmax(-1)

        codes, rate = list(map(code_points, texts)), self.encoder.config.rate
        shifts = {view * rate // self.views for view in range(self.views)}
        found = [read_characters(self.encoder, codes, self.capacity, head, k) for k in shifts]
        return [np.mean(views, 0) for views in zip(*found, strict=True)]


class Entities(Tagging[Annotated, list[Entity]]):
    """Tag 0 is outside every entity; then each type has its four places."""

    defaults: ClassVar = {"ngrams": 3}

    @classmethod
    def read(
        cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]
    ) -> list[Annotated]:
        return read_entities(path, encoding, labelled)

    @classmethod
    def describe(cls, examples: Sequence[Annotated]) -> dict[str, Any]:
        types = sorted({entity.type for example in examples for entity in example.entities})
        if not types:
            raise KiremeError("the training data has no entities")
        return {"labels": ("O", *(f"{place}-{name}" for name in types for place in PLACES))}

    def tagged(self, example: Annotated) -> tuple[str, np.ndarray]:
        tags = np.zeros(len(example.text), np.int64)
        for entity in example.entities:
            start, end = entity.span
            tags[start:end] = np.add(
                places(end - start), self.header.labels.index(f"B-{entity.type}")
            )
        return example.text, tags

    def predict(self, examples: Sequence[Annotated]) -> list[list[Entity]]:
        texts, types = [e.text for e in examples], [name[2:] for name in self.header.labels[1::4]]
        return [
            [Entity((a, b), types[kind], text[a:b]) for a, b, kind in best_spans(scores)]
            for text, scores in zip(texts, self.tag_scores(texts), strict=True)
        ]

    def score(self, examples: Sequence[Annotated], predictions: Sequence[list[Entity]]) -> Scores:
        gold, found = (
            {(index, e.span, e.type) for index, entities in enumerate(side) for e in entities}
            for side in ([example.entities for example in examples], predictions)
        )
        return asdict(Score.from_counts(len(gold & found), len(gold), len(found)))

    def record(self, example: Annotated, prediction: list[Entity]) -> dict[str, Any]:
        return msgspec.to_builtins(Annotated(example.text, prediction))


def best_spans(scores: np.ndarray) -> list[tuple[int, int, int]]:
    """The start, end and type of each entity in the likeliest tagging that is well formed."""
    by_type = scores[:, 1:].reshape(len(scores), (scores.shape[1] - 1) // 4, 4).astype(np.float64)
    closed = 0.0  # the best total so far with no entity open,
    opened = np.full(by_type.shape[1], -np.inf)  # and with one of each type open,
    starts = np.zeros(by_type.shape[1], np.int64)  # which starts here
    ending: list[tuple[int, int, int] | None] = []
    for at, row in enumerate(by_type):
        single, longer = closed + row[:, SINGLE], opened + row[:, END]
        kind = int(np.maximum(single, longer).argmax())
        best, outside = max(single[kind], longer[kind]), closed + scores[at, 0]
        start = at if single[kind] >= longer[kind] else int(starts[kind])
        ending.append((start, at + 1, kind) if best > outside else None)
        fresh, continued = closed + row[:, BEGIN], opened + row[:, INSIDE]
        starts[fresh > continued] = at
        closed, opened = max(best, outside), np.maximum(fresh, continued)
    spans, at = [], len(scores)
    while at:
        if span := ending[at - 1]:
            spans.append(span)
        at = span[0] if span else at - 1
    return spans[::-1]


class Words(Tagging[list[str], list[str]]):
    """An example is a sentence's words; one to predict is its whole text, as a single word."""

    defaults: ClassVar = {"ngrams": 3}

    @classmethod
    def read(
        cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]
    ) -> list[list[str]]:
        if not labelled:
            return [[line] for line in read_lines(path, encoding)]
        return [["".join(w.split()) for w in s.words] for s in read_gold(path, encoding)]

    @classmethod
    def describe(cls, examples: Sequence[list[str]]) -> dict[str, Any]:
        return {"labels": tuple(PLACES)}

    def tagged(self, example: list[str]) -> tuple[str, np.ndarray]:
        return "".join(example), np.array([tag for word in example for tag in places(len(word))])

    def predict(self, examples: Sequence[list[str]]) -> list[list[str]]:
        return CanineSegmenter(self).segment_batch(map("".join, examples))

    def score(self, examples: Sequence[list[str]], predictions: Sequence[list[str]]) -> Scores:
        scores = asdict(score_segmentation(examples, predictions))
        return scores["word"] | scores

    def record(self, example: list[str], prediction: list[str]) -> dict[str, Any]:
        return {"text": "".join(example), "words": prediction}


class CanineSegmenter(Segmenter):
    def __init__(self, task: Words, **options: Any) -> None:
        super().__init__(**options)
        self.task = task

    def score_gaps(self, texts: Sequence[str], rules: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The mean of two opinions: that a word ends before the gap, and that one starts after."""
        results = []
        for scores in self.task.tag_scores(texts):
            begin, inside, end, single = scores.T
            ends = np.logaddexp(end, single) - np.logaddexp(begin, inside)
            starts = np.logaddexp(begin, single) - np.logaddexp(inside, end)
            log_odds = np.zeros(len(scores) + 1, np.float32)
            log_odds[1:-1] = (ends[:-1] + starts[1:]) / 2
            results.append(log_odds)
        return results
