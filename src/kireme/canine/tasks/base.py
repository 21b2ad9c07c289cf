"""What every task offers to fine-tuning, prediction and evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from torch import Tensor, nn

from kireme.canine.checkpoint import save_encoder
from kireme.canine.encoder import Encoder
from kireme.formats.corpus import Source
from kireme.storage.headers import Header, write_header

E = TypeVar("E")  # an example, as read from a file
P = TypeVar("P")  # a prediction for one

HEADER = "kireme.json"

Scores = dict[str, Any]  # figures from 0 to 100, or further scores by language


class TaskHeader(Header, frozen=True, kw_only=True):
    format: str = "kireme CANINE task"
    version: int = 1
    task: str
    window: int  # the most positions read at once
    labels: tuple[str, ...] = ()
    paired: bool = False
    mean: float = 0.0  # of a regression's scores,
    deviation: float = 1.0  # which the head predicts in these units


class Piece(NamedTuple):
    """A part of an example that fits the window, and what to learn from it."""

    size: int
    inputs: Any
    target: Any


class Task(nn.Module, ABC, Generic[E, P]):
    """An encoder with a head, whose weights are named as transformers' task models name them."""

    defaults: ClassVar[dict[str, float]] = {}  # fine-tuning settings that suit this task

    def __init__(self, encoder: Encoder, header: TaskHeader) -> None:
        super().__init__()
        encoder.config.check_window(header.window)
        self.encoder, self.header = encoder, header
        sizes = self.outputs().items()
        self.head = nn.ModuleDict({name: nn.Linear(encoder.config.width, n) for name, n in sizes})

    @classmethod
    @abstractmethod
    def read(cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]) -> list[E]:
        """The examples of a file in the task's own format."""

    @classmethod
    def describe(cls, examples: Sequence[E]) -> dict[str, Any]:
        """The header's fields that follow from the training data."""
        return {}

    @abstractmethod
    def outputs(self) -> dict[str, int]:
        """The name and size of each linear map of the head."""

    @abstractmethod
    def pieces(self, example: E) -> list[Piece]:
        """What to train on. Any draws come from torch's generator."""

    @abstractmethod
    def loss(self, pieces: Sequence[Piece]) -> Tensor: ...

    @abstractmethod
    def predict(self, examples: Sequence[E]) -> list[P]: ...

    @abstractmethod
    def score(self, examples: Sequence[E], predictions: Sequence[P]) -> Scores: ...

    @abstractmethod
    def record(self, example: E, prediction: P) -> dict[str, Any]:
        """A prediction as `canine predict` writes it."""

    def evaluate(self, examples: Sequence[E]) -> Scores:
        return self.score(examples, self.predict(examples))

    def save(self, folder: Path) -> None:
        write_header(folder / HEADER, self.header, overwrite=True)
        size = next(iter(self.outputs().values()))
        names = self.header.labels if len(self.header.labels) == size else range(size)
        id2label = {str(index): str(name) for index, name in enumerate(names)}
        save_encoder(self.encoder, folder, self.head, id2label=id2label)
