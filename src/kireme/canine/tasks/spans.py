"""What both kinds of question answering share: pointing at a span, through sliding windows."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kireme.canine.inputs import QUESTION, Framed, code_points, frame, room
from kireme.canine.reading import map_batches
from kireme.canine.tasks.base import E, P, Piece, Task

LONGEST_QUESTION = 256
LONGEST_ANSWER = 100
BEST_ENDS = 30  # as many starts are paired with as many ends
NEGATIVES_KEPT = 0.1  # of the training windows that lack the answer


class View(NamedTuple):
    """A question beside the characters `start:stop` of a document."""

    framed: Framed
    start: int
    stop: int


class Found(NamedTuple):
    score: float
    start: int
    stop: int
    kinds: np.ndarray  # the logits of the kinds of answer, if the head has them


class Pointing(Task[E, P]):
    """Pointers count from CLS, which stands for no answer, through a window's characters."""

    defaults: ClassVar = {"learning_rate": 7e-5}

    def outputs(self) -> dict[str, int]:
        return {"qa_outputs": 2}

    def slide(self, question: str, document: np.ndarray) -> list[View]:
        """Windows overlap by the longest answer, or by a quarter if they are small."""
        config = self.encoder.config
        size = room(config, self.header.window, 2) - 1
        asked = np.append(QUESTION, code_points(question[-min(LONGEST_QUESTION, size // 2) :]))
        size -= len(asked) - 1
        step = size - min(LONGEST_ANSWER, size // 4)
        starts = range(0, max(1, len(document) - size + step), step)
        parts = [(start, document[start : start + size]) for start in starts]
        return [View(frame(config, asked, part), start, start + len(part)) for start, part in parts]

    def pieces_for(
        self, question: str, document: np.ndarray, answer: tuple[int, int] | None, kind: int = 0
    ) -> list[Piece]:
        pieces = []
        for view in self.slide(question, document):
            if answer and view.start <= answer[0] < answer[1] <= view.stop:
                target = (answer[0] - view.start + 1, answer[1] - view.start, kind)
            elif torch.rand(()) < NEGATIVES_KEPT:
                target = (0, 0, 0)
            else:
                continue
            pieces.append(Piece(len(view.framed.codes), view, target))
        return pieces

    def loss(self, pieces: Sequence[Piece]) -> Tensor:
        pointers, kinds = self._logits([piece.inputs for piece in pieces])
        targets = torch.tensor([piece.target for piece in pieces], device=kinds.device)
        padded = torch.nn.utils.rnn.pad_sequence(pointers, True, -torch.inf)
        parts = [padded[..., 0], padded[..., 1], *[kinds] * ("classifier" in self.head)]
        losses = [functional.cross_entropy(part, targets[:, i]) for i, part in enumerate(parts)]
        return torch.stack(losses).mean()

    def find(
        self,
        questions: Sequence[str],
        documents: Sequence[np.ndarray],
        barred: Sequence[np.ndarray],
    ) -> list[Found]:
        """The best span of each document that holds none of its `barred` characters."""
        slid = list(map(self.slide, questions, documents))

        def run(batch: list[tuple[View, np.ndarray]]) -> list[Found]:
            pointers, kinds = self._logits([view for view, _ in batch])
            found = []
            for (view, bars), logits, kind in zip(batch, pointers, kinds.cpu(), strict=True):
                score, start, stop = best_span(logits.cpu().numpy(), bars[view.start : view.stop])
                found.append(Found(score, view.start + start, view.start + stop, kind.numpy()))
            return found

        parts = [(view, bars) for views, bars in zip(slid, barred, strict=True) for view in views]
        found = iter(map_batches(run, parts, lambda part: len(part[0].framed.codes)))
        return [max((next(found) for _ in views), key=lambda one: one.score) for views in slid]

    def _logits(self, views: Sequence[View]) -> tuple[list[Tensor], Tensor]:
        targets = [np.append(0, v.framed.second + np.arange(v.stop - v.start)) for v in views]
        pooled, states = self.encoder([view.framed for view in views], targets)
        pointers = self.head["qa_outputs"](states).float().split(list(map(len, targets)))
        kinds = self.head["classifier"](pooled) if "classifier" in self.head else pooled[:, :0]
        return list(pointers), kinds.float()


def best_span(logits: np.ndarray, barred: np.ndarray) -> tuple[float, int, int]:
    """The score above that of CLS, the start and the stop; an empty span if there is none."""
    gains = np.where(barred[:, None], -np.inf, logits[1:] - logits[0])
    starts, ends = np.argsort(-gains, 0, stable=True)[:BEST_ENDS].T
    bars = barred.cumsum()
    lengths = ends - starts[:, None] + 1
    allowed = (lengths > 0) & (lengths <= LONGEST_ANSWER) & (bars[ends] == bars[starts, None])
    scores = np.where(allowed, gains[starts, :1] + gains[ends, 1], -np.inf)
    if not np.isfinite(scores).any():
        return -np.inf, 0, 0
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    return float(scores[row, column]), int(starts[row]), int(ends[column]) + 1
