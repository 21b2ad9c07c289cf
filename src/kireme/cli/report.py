"""`kireme report`: one HTML page about a synthesis run."""

from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options


def report(
    run: Annotated[Path, typer.Argument(help="The folder that synthesize wrote.")],
    gold: Annotated[Path | None, typer.Option(help="Segmented text to measure against.")] = None,
    example: Annotated[
        list[str] | None, typer.Option(help="A sentence to show; may be repeated.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="report.html in the run")
    ] = None,
    overwrite: options.Overwrite = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Write a self-contained HTML report of a run, and print its path."""
    from kireme.formats.segmented import read_gold
    from kireme.loading import open_run
    from kireme.reports.page import render_report
    from kireme.storage.atomic import refuse_existing, write_bytes
    from kireme.synthesis.analysis import analyse

    output = output or run / "report.html"
    refuse_existing(output, overwrite=overwrite)
    sentences = [sentence.words for sentence in read_gold(gold, encoding)] if gold else None
    opened = open_run(run, device)
    options.set_threads(threads)
    examples = [options.as_text(text) for text in example or [] if text.strip()]
    write_bytes(output, render_report(analyse(opened, sentences, examples)).encode(), overwrite)
    print(output)
