"""What the CANINE commands have in common."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from kireme.cli import options
from kireme.errors import KiremeError

if TYPE_CHECKING:
    from kireme.canine.tasks.base import Scores, Task


_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # to some readers


class Precision(StrEnum):
    fp32 = "fp32"
    int8 = "int8"


def _two_or_three(names: str | None) -> str | None:
    if names is not None and names.count(",") not in (1, 2):
        raise typer.BadParameter("expected TEXT,LABEL or TEXT,TEXT,LABEL")
    return names


PrecisionOption = Annotated[Precision, typer.Option(help="int8 is faster, and less exact.")]
Tuned = Annotated[Path, typer.Option("--model", "-m", help="The folder that finetune wrote.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", show_default="standard output")]
Columns = Annotated[
    str | None,
    typer.Option(callback=_two_or_three, help="To classify or regress: TEXT[,TEXT],LABEL."),
]
Views = Annotated[
    int, typer.Option(min=1, max=16, help="To tag, average this many shifts of each text.")
]
Epochs = Annotated[float | None, typer.Option(help="Passes over the data.", show_default="3")]
Characters = Annotated[int | None, typer.Option(help="Characters in a batch.")]
Batches = Annotated[int | None, typer.Option(help="Batches in each step.", show_default="1")]


def given(**values: Any) -> dict[str, Any]:
    """The options that were set, so that the library's defaults fill in the rest."""
    return {name: value for name, value in values.items() if value is not None}


def open_task(
    model: Path, precision: str, views: int, threads: int | None, device: str | None
) -> "Task":
    from kireme.canine.tasks.catalogue import load_task

    options.set_threads(threads)
    return load_task(model, precision, views=views, device=device)


def read_examples(
    kind: "type[Task]", path: Path, encoding: str, columns: str | None, labelled: bool = True
) -> list[Any]:
    examples = kind.read(path, encoding, labelled, columns.split(",") if columns else ())
    if labelled and not examples:
        raise KiremeError(f"{path} holds no examples")
    return examples


def write_records(records: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    for record in records:
        line = json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n"
        stream.write(line.encode(errors="backslashreplace"))
    stream.flush()


def print_scores(scores: "Scores", as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores))
        return
    for name, value in scores.items():
        if isinstance(value, dict):
            print(
                f"{name:12}", *(f"{key} {figure:6.2f}" for key, figure in value.items()), sep="  "
            )
        else:
            print(f"{name:12}  {value:6.2f}")
