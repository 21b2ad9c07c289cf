"""The tasks by name, and opening a fine-tuned model."""

import os
from pathlib import Path
from typing import Any

from kireme.canine.checkpoint import load_with_head
from kireme.canine.tasks.base import HEADER, Task, TaskHeader
from kireme.canine.tasks.labelling import Classes, Regression
from kireme.canine.tasks.questions import Questions
from kireme.canine.tasks.tagging import CanineSegmenter, Entities, Tagging, Words
from kireme.canine.tasks.tydi import Tydi
from kireme.canine.vectors import freeze
from kireme.errors import KiremeError
from kireme.storage.headers import read_header

TASKS: dict[str, type[Task]] = {
    "ner": Entities,
    "classify": Classes,
    "regress": Regression,
    "qa": Questions,
    "tydi": Tydi,
    "segment": Words,
}


def task_named(name: str) -> type[Task]:
    if name not in TASKS:
        raise KiremeError(f"the task is one of {', '.join(TASKS)}, not {name!r}")
    return TASKS[name]


def load_task(
    path: str | os.PathLike[str],
    precision: str = "fp32",
    *,
    views: int = 1,
    device: str | None = None,
) -> Task:
    """Open a folder that `finetune` wrote, for prediction."""
    if not (Path(path) / HEADER).is_file():
        raise KiremeError(f"{path} is not a folder that canine finetune has finished")
    header = read_header(Path(path) / HEADER, TaskHeader)
    encoder, head = load_with_head(Path(path))
    try:
        task = task_named(header.task)(encoder, header)
        task.head.load_state_dict(head)
    except (KeyError, RuntimeError) as error:
        raise KiremeError(f"{path} is corrupt: its weights do not fit {HEADER}") from error
    if isinstance(task, Tagging):
        task.views = views
    elif views != 1:
        raise KiremeError("only named entities and segmentation have several views")
    freeze(encoder, precision, device)
    return task.to(encoder.device).eval().requires_grad_(False)


def load_segmenter(path: Path, device: str | None = None, **options: Any) -> CanineSegmenter:
    task = load_task(path, device=device)
    if not isinstance(task, Words):
        raise KiremeError(f"{path} was fine-tuned for {task.header.task}, and cannot segment")
    return CanineSegmenter(task, **options)
