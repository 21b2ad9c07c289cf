"""`kireme canine predict`: a fine-tuned model's answer for each example."""

from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.canine import shared
from kireme.cli.opening import open_output

BATCH_EXAMPLES = 256


def predict(
    model: shared.Tuned,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="The task's format, or a text on each line.", show_default="stdin"),
    ] = None,
    output: shared.Output = None,
    columns: shared.Columns = None,
    precision: shared.PrecisionOption = shared.Precision.fp32,
    views: shared.Views = 1,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a line of JSON for each example."""
    with open_output(output, overwrite) as stream:
        task = shared.open_task(model, precision, views, threads, device)
        for path in files or [Path("-")]:
            examples = shared.read_examples(type(task), path, encoding, columns, labelled=False)
            for start in range(0, len(examples), BATCH_EXAMPLES):
                batch = examples[start : start + BATCH_EXAMPLES]
                shared.write_records(map(task.record, batch, task.predict(batch)), stream)
