"""Fine-tune an encoder for a task."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from kireme.canine import fitting
from kireme.canine.checkpoint import load_encoder, read_config
from kireme.canine.encoder import Encoder, initialise
from kireme.canine.tasks.base import Task, TaskHeader
from kireme.canine.tasks.catalogue import task_named
from kireme.canine.vectors import DEFAULT_MODEL
from kireme.errors import KiremeError
from kireme.storage.runs import digest
from kireme.training.loop import seed_torch, train
from kireme.training.next_token import Shuffled
from kireme.training.optimizers import Group
from kireme.transformer.devices import choose_device

HEAD_SPEED = 10  # times the encoder's learning rate


class FinetuneSettings(fitting.Settings, frozen=True, kw_only=True):
    format: str = "kireme CANINE fine-tuning run"
    version: int = 1
    task: str
    model: str = DEFAULT_MODEL
    window: int = 512
    layers: int | None = None  # keep only the first of the deep stack
    ngrams: int = 0  # the longest to add; a checkpoint that has n-grams keeps its own
    learning_rate: float = 2.5e-4
    ngram_rate: float = 3e-3
    dropout: float = 0.0  # over a few epochs it only slows learning

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.ngrams <= 8 and 0 <= self.dropout < 1 and 0 < self.ngram_rate < math.inf):
            raise ValueError("need ngrams from 0 to 8, dropout under 1 and a positive n-gram rate")


def finetune(
    task: str,
    examples: Sequence[Any],
    output: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    device: str | None = None,
    progress: bool = False,
    **options: Any,
) -> None:
    """Train into the folder `output`, or resume the run that it holds. `load_task` opens it.

    `examples` are what the task's `read` returns, and `options` the fields of `FinetuneSettings`.
    """
    settings = settings_for({**options, "task": task, "data": digest(map(repr, examples))})
    folder, where = Path(output), choose_device(device)
    model = new_task(open_encoder(settings).to(where), examples, settings)

    def work(checkpoint: Path) -> Callable[[], None]:
        fit(model, examples, settings, minutes=minutes, checkpoint=checkpoint, progress=progress)
        return partial(model.save, folder)

    fitting.run_in(folder, "finetune.json", settings, where, work)


def settings_for(options: Mapping[str, Any]) -> FinetuneSettings:
    """The given options over the task's own defaults."""
    return fitting.parse({**task_named(options["task"]).defaults, **options}, FinetuneSettings)


def open_encoder(settings: FinetuneSettings) -> Encoder:
    saved = read_config(settings.model)
    if settings.layers is not None and not 1 <= settings.layers <= saved.layers:
        raise KiremeError(f"{settings.model} has {saved.layers} deep layers; keep from 1 to all")
    return load_encoder(
        settings.model,
        layers=settings.layers or saved.layers,
        ngrams=saved.ngrams or settings.ngrams,
        fill_tail=True,
        dropout=settings.dropout,
        attention_dropout=settings.dropout,
    )


def new_task(encoder: Encoder, examples: Sequence[Any], settings: FinetuneSettings) -> Task:
    """The encoder under an untrained head."""
    if not examples:
        raise KiremeError("the training data is empty")
    kind, window = task_named(settings.task), min(settings.window, encoder.config.trained_positions)
    task = kind(encoder, TaskHeader(task=settings.task, window=window, **kind.describe(examples)))
    seed_torch(settings.seed)
    initialise(task.head)
    return task.to(encoder.device)


class Objective(nn.Module):
    def __init__(self, task: Task, examples: Sequence[Any], settings: FinetuneSettings) -> None:
        super().__init__()
        self.task = task
        seed_torch(settings.seed)
        pieces = [piece for example in examples for piece in task.pieces(example)]
        if not pieces:
            raise KiremeError("the training data has nothing to learn from")
        sizes = [piece.size for piece in pieces]
        self.batches = Shuffled(pieces, sizes, settings.characters, settings.seed)

    def forward(self, number: int) -> tuple[Tensor, dict[str, float]]:
        loss = self.task.loss(self.batches[number])
        return loss, {"loss": loss.item()}


def optimisers(task: Task, settings: FinetuneSettings) -> list[Group]:
    """Weights that start from nothing, the head and added n-grams, learn faster than the rest."""
    rate, ngrams = settings.learning_rate, task.encoder.embeddings.ngrams
    return [
        fitting.dense_group(fitting.dense_weights(task.encoder), rate),
        fitting.dense_group(task.head.parameters(), HEAD_SPEED * rate),
        fitting.table_group([t for t in fitting.tables_of(task) if t is not ngrams], rate),
        *([] if ngrams is None else [fitting.table_group([ngrams], settings.ngram_rate)]),
    ]


def fit(
    task: Task, examples: Sequence[Any], settings: FinetuneSettings, **plan_fields: Any
) -> list[dict[str, float]]:
    """Train the task in place, and return its losses over time."""
    objective = Objective(task, examples, settings).train()
    per_epoch = objective.batches.per_epoch
    plan = settings.plan("fine-tuning", per_epoch, warmup=0.08, cooldown=0.8, **plan_fields)
    history = train(objective, optimisers(task, settings), plan)
    task.eval()
    return history
