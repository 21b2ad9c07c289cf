"""What a killed run needs in order to go on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from kireme.errors import KiremeError
from kireme.storage.atomic import atomic_path
from kireme.training.optimizers import Group
from kireme.transformer.checkpoint import read_tensors

VERSION = 1


@dataclass
class Position:
    """How far training has come."""

    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)


def save_checkpoint(path: Path, task: nn.Module, groups: Sequence[Group], at: Position) -> None:
    state = {
        "version": VERSION,
        "position": asdict(at),
        "task": task.state_dict(),
        "optimizers": [group.optimizer.state_dict() for group in groups],
    }
    # Through a Python file, a full disk is an OSError; through a path, a bare RuntimeError.
    with atomic_path(path, overwrite=True) as scratch, scratch.open("wb") as stream:
        try:
            torch.save(state, stream)
        except RuntimeError as error:
            raise KiremeError(f"cannot write {path}: {error.__context__ or error}") from error


def restore_checkpoint(path: Path, task: nn.Module, groups: Sequence[Group]) -> Position:
    state: dict[str, Any] = read_tensors(path)
    try:
        if state["version"] > VERSION:
            raise KiremeError(f"{path} was written by a newer kireme; upgrade to resume it")
        task.load_state_dict(state["task"])
        for group, saved in zip(groups, state["optimizers"], strict=True):
            group.optimizer.load_state_dict(saved)
        return Position(**state["position"])
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise KiremeError(f"{path} does not fit this run; delete it to redo the stage") from error
