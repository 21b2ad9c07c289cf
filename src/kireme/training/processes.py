"""The processes that `torchrun` starts. Without it there is one, and all this does nothing."""

import atexit
import os
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from typing import Any, TypeVar

import torch
from torch import distributed

from kireme.errors import KiremeError

T = TypeVar("T")


def join(device: torch.device) -> None:
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized():
        # Optimisers import this later, and its default arguments would then keep the group and
        # its threads alive into Python's shutdown, which now and then aborts a finished run.
        import_module("torch.distributed.nn")
        if device.type == "cuda":
            torch.cuda.set_device(device)
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        # The others wait while the leader works alone, as when it learns the teacher.
        distributed.init_process_group(backend, timeout=timedelta(hours=12))
        atexit.register(distributed.destroy_process_group)


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def gather(value: T) -> list[T]:
    """Every process's `value`, in order of rank."""
    if count() == 1:
        return [value]
    values: list[Any] = [None] * count()
    distributed.all_gather_object(values, value)
    return values


def on_leader(action: Callable[[], T]) -> T:
    """Run `action` in the first process only, and give all of them its result or its refusal."""
    outcome: Any = None
    if rank() == 0:
        try:
            outcome = action()
        except KiremeError as error:
            outcome = error
    outcome = gather(outcome)[0]
    if isinstance(outcome, KiremeError):
        raise outcome
    return outcome
