"""`kireme canine evaluate`: score a fine-tuned model on labelled examples."""

from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.canine import shared


def evaluate(
    file: Annotated[Path, typer.Argument(help="Examples in the task's format.")],
    model: shared.Tuned,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    columns: shared.Columns = None,
    precision: shared.PrecisionOption = shared.Precision.fp32,
    views: shared.Views = 1,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Print the task's scores, from 0 to 100."""
    task = shared.open_task(model, precision, views, threads, device)
    examples = shared.read_examples(type(task), file, encoding, columns)
    shared.print_scores(task.evaluate(examples), as_json)
