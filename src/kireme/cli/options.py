"""Options that mean the same in every command."""

import math
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Stage(StrEnum):
    entropy = "entropy"
    teacher = "teacher"
    boundary = "boundary"
    word = "word"


def finite(value: float) -> float:
    if not math.isfinite(value):
        raise typer.BadParameter("must be a finite number")
    return value


Corpus = Annotated[list[Path], typer.Argument(help="Files or folders of text, or -.")]
Model = Annotated[
    Path | None,
    typer.Option(
        "--model", "-m", help="What learn or synthesize wrote.", show_default="bundled Japanese"
    ),
]
Run = Annotated[Path, typer.Option("--model", "-m", help="The folder that synthesize wrote.")]
NewFolder = Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder.")]
RunOutput = Annotated[
    Path, typer.Option("--output", "-o", help="A new folder, or that of a run to resume.")
]
StageOption = Annotated[Stage, typer.Option("--stage", help="Which stage of a synthesis run.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seed for all random draws.")]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads.", show_default="all")]
Device = Annotated[
    str | None, typer.Option(help="Torch device: cpu, cuda, cuda:1...", show_default="cuda if any")
]
Minutes = Annotated[float | None, typer.Option(min=0.01, help="Time budget for training.")]
Encoding = Annotated[str, typer.Option(help="Encoding of the input, such as cp932 or gbk.")]
OwnEncoding = Annotated[
    str | None, typer.Option(help="Encoding of that file alone.", show_default="--encoding")
]
Field = Annotated[
    str | None,
    typer.Option(
        "--field",
        "--column",
        help="Where the text is in JSON, CSV or TSV: a name, or a column's number from 1.",
        show_default="text",
    ),
]
UserWords = Annotated[Path | None, typer.Option(help="Words to keep whole, one a line.")]
Known = Annotated[
    list[Path] | None,
    typer.Option(
        help="Words to leave out: a list, or the source of a MeCab, Sudachi or jieba dictionary. "
        "May be repeated."
    ),
]
NoRules = Annotated[
    bool, typer.Option("--no-rules", help="Let a language model's stages cut anywhere.")
]
Granularity = Annotated[
    float,
    typer.Option(callback=finite, help="Added to each cut's log-odds: above 0, shorter words."),
]
Delimiter = Annotated[str, typer.Option(help="What separates the words of wakati text.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", show_default="standard output")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


def set_threads(threads: int | None) -> None:
    """Limit torch's threads, if the model in use has loaded torch. Call it after loading."""
    if threads and "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(threads)


def as_text(argument: str) -> str:
    """An argument read as UTF-8 even where the locale is plain C."""
    return os.fsencode(argument).decode(errors="replace")
