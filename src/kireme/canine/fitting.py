"""What pre-training and fine-tuning share: settings, plans, tables and the run's folder."""

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import torch
from torch import nn

from kireme.errors import KiremeError
from kireme.storage.headers import Header
from kireme.storage.runs import claim_folder
from kireme.training import processes
from kireme.training.loop import Plan
from kireme.training.optimizers import Group
from kireme.transformer.checkpoint import WEIGHTS

S = TypeVar("S")


class Settings(Header, frozen=True, kw_only=True):
    data: str = ""  # its fingerprint
    epochs: float = 3.0
    characters: int = 1000  # in a batch
    batches: int = 1  # in each step
    learning_rate: float
    seed: int = 0

    def __post_init__(self) -> None:
        values = (self.epochs, self.characters, self.batches, self.learning_rate)
        if not all(0 < value < math.inf for value in values) or self.seed < 0:
            raise ValueError("epochs, characters, batches and the learning rate must be positive")

    def plan(self, title: str, batches_per_epoch: int, **more: Any) -> Plan:
        per_step = math.ceil(self.batches / processes.count()) * processes.count()
        steps = math.ceil(self.epochs * batches_per_epoch / per_step)
        return Plan(title=title, steps=steps, batches=self.batches, seed=self.seed, **more)


def parse(options: Mapping[str, Any], kind: type[S]) -> S:
    try:
        return msgspec.convert(options, kind, strict=False)
    except msgspec.ValidationError as error:
        raise KiremeError(f"bad settings: {error}") from error


def run_in(
    folder: Path,
    name: str,
    settings: Settings,
    device: torch.device,
    work: Callable[[Path], Callable[[], None]],
) -> None:
    """Start or resume a run. `work` trains from a checkpoint's path, and returns how to save."""
    processes.join(device)
    processes.on_leader(lambda: claim_folder(folder, name, settings))
    checkpoint = folder / "checkpoint.pt"
    if not processes.on_leader((folder / WEIGHTS).exists):
        processes.on_leader(work(checkpoint))
    checkpoint.unlink(missing_ok=True)


def table_group(tables: list[nn.Embedding], rate: float) -> Group:
    """On a CPU, touch only the rows that a batch uses: the tables hold up to half the weights."""
    weights = [table.weight for table in tables]
    if not weights[0].is_cpu:
        return Group(torch.optim.Adam(weights, rate, fused=True))
    for table in tables:
        table.sparse = True
        # Tables that are summed share one gradient's memory, which processes then divide in place.
        table.weight.register_hook(torch.Tensor.coalesce)
    return Group(torch.optim.SparseAdam(weights, rate))


def tables_of(model: nn.Module) -> list[nn.Embedding]:
    return [module for module in model.modules() if isinstance(module, nn.Embedding)]


def dense_weights(model: nn.Module) -> list[nn.Parameter]:
    tables = {table.weight for table in tables_of(model)}
    return [weight for weight in model.parameters() if weight not in tables]


def dense_group(weights: Iterable[nn.Parameter], rate: float) -> Group:
    return Group(torch.optim.Adam(weights, rate, (0.9, 0.98), fused=True), clip=1.0)
