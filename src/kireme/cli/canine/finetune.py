"""`kireme canine finetune`: labelled data in, a model for its task out."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.canine import shared


class TaskName(StrEnum):
    ner = "ner"
    classify = "classify"
    regress = "regress"
    qa = "qa"
    tydi = "tydi"
    segment = "segment"


def finetune(
    task: Annotated[TaskName, typer.Option(case_sensitive=False)],
    train: Annotated[Path, typer.Option(help="Examples in the task's format.")],
    output: options.RunOutput,
    dev: Annotated[Path | None, typer.Option(help="Examples to score after training.")] = None,
    model: Annotated[
        str, typer.Option("--model", "-m", help="A folder or a hub name.")
    ] = "google/canine-c",
    columns: shared.Columns = None,
    ngrams: Annotated[
        int | None, typer.Option(help="Add n-grams up to this length.", show_default="by task")
    ] = None,
    window: Annotated[
        int | None, typer.Option(help="The most positions read at once.", show_default="by task")
    ] = None,
    layers: Annotated[
        int | None, typer.Option(help="Keep only this many deep layers.", show_default="all")
    ] = None,
    epochs: shared.Epochs = None,
    characters: shared.Characters = None,
    batches: shared.Batches = None,
    learning_rate: float | None = None,
    ngram_rate: Annotated[float | None, typer.Option(help="The n-grams' learning rate.")] = None,
    dropout: float | None = None,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Fine-tune an encoder for a task. Repeat the command to resume a killed run."""
    from kireme.canine import finetuning
    from kireme.canine.tasks.catalogue import TASKS, load_task
    from kireme.training import processes

    options.set_threads(threads)
    held_out = shared.read_examples(TASKS[task], dev, encoding, columns) if dev else None
    finetuning.finetune(
        task.value,
        shared.read_examples(TASKS[task], train, encoding, columns),
        output,
        model=model,
        seed=seed,
        minutes=minutes,
        device=device,
        progress=not quiet,
        **shared.given(
            ngrams=ngrams,
            window=window,
            layers=layers,
            epochs=epochs,
            characters=characters,
            batches=batches,
            learning_rate=learning_rate,
            ngram_rate=ngram_rate,
            dropout=dropout,
        ),
    )
    if held_out and processes.rank() == 0:
        shared.print_scores(load_task(output, device=device).evaluate(held_out), as_json=False)
