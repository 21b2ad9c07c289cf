"""`kireme segment`: text in, words out, one record for each line."""

import gc
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from kireme.cli import options

if TYPE_CHECKING:
    from kireme.segmenter.base import Segmenter


class Format(StrEnum):
    wakati = "wakati"
    jsonl = "jsonl"
    conllu = "conllu"


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise typer.BadParameter("must be a finite number")
    return value


UserWords = Annotated[
    Path | None, typer.Option(help="Words to keep whole, one a line, in the input's encoding.")
]
NoRules = Annotated[
    bool, typer.Option("--no-rules", help="Let a language model's stages cut anywhere.")
]
Granularity = Annotated[
    float,
    typer.Option(callback=_finite, help="Added to each cut's log-odds: above 0, shorter words."),
]
Delimiter = Annotated[str, typer.Option(help="What separates the words of wakati text.")]


def segment(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders of text.", show_default="standard input"),
    ] = None,
    model: options.Model = None,
    format: Annotated[
        Format,
        typer.Option(case_sensitive=False, help="Only jsonl keeps the text's own white space."),
    ] = Format.wakati,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="standard output")
    ] = None,
    user_words: UserWords = None,
    delimiter: Delimiter = " ",
    granularity: Granularity = 0.0,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="In jsonl, add the probability of each cut.")
    ] = False,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=1000, help="In jsonl, add this many segmentations.")
    ] = None,
    temperature: Annotated[
        float, typer.Option(min=0, callback=_finite, help="Above 0, sample the wakati cuts.")
    ] = 0.0,
    seed: options.Seed = 0,
    stage: options.StageOption = options.Stage.word,
    no_rules: NoRules = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Cut text into words."""
    if format != Format.jsonl and (confidence or nbest):
        raise typer.BadParameter("--confidence and --nbest need --format jsonl")
    if format != Format.wakati and (temperature or delimiter != " "):
        raise typer.BadParameter("--temperature and --delimiter need --format wakati")
    from kireme.formats.corpus import lines_of, list_files, read_blocks
    from kireme.formats.writers import to_conllu, to_jsonl, to_wakati, write_in_order

    sources = list_files(files or ["-"])
    segmenter = open_segmenter(
        model,
        user_words,
        encoding,
        stage=stage,
        rules=not no_rules,
        granularity=granularity,
        device=device,
    )
    options.set_threads(threads)

    def extras(line: str) -> Iterator[tuple[str, Any]]:
        if confidence:
            yield "confidence", [round(cut.probability, 4) for cut in segmenter.confidence(line)]
        if nbest:
            yield "nbest", [candidate._asdict() for candidate in segmenter.nbest(line, nbest)]

    def render(block: str, first_line: int) -> bytes:
        lines = lines_of(block)
        if format == Format.wakati:
            # Each line has its own seed, so the draws do not depend on how lines are batched.
            records = (
                to_wakati(segmenter.sample(line, seed << 64 | number, temperature), delimiter)
                for number, line in enumerate(lines, first_line)
            )
        elif format == Format.jsonl:
            records = (
                to_jsonl(tokens, **dict(extras(line)))
                for line, tokens in zip(lines, segmenter.tokenize_batch(lines), strict=True)
            )
        else:
            records = (
                to_conllu(tokens, number)
                for number, tokens in enumerate(segmenter.tokenize_batch(lines), first_line)
            )
        return "".join(records).encode(errors="backslashreplace")

    blocks = read_blocks(sources, encoding)
    if format == Format.wakati and not temperature:
        jobs = (partial(segmenter.wakati, block, delimiter) for block in blocks)
    else:
        jobs = (partial(render, block, line) for block, line in _numbered(blocks))
    # Torch spreads one batch over its own threads; the fast model needs a block for each.
    workers = 1 if "torch" in sys.modules else threads or _cores()
    with _open_output(output, overwrite) as stream:
        write_in_order(jobs, stream, workers)


def open_segmenter(
    model: Path | None, user_words: Path | None, encoding: str, **settings: Any
) -> "Segmenter":
    # Start-up makes a great many objects and no garbage: collecting would take a sixth of it.
    gc.disable()
    try:
        from kireme.formats.word_lists import read_word_list
        from kireme.loading import load

        words = read_word_list(user_words, encoding) if user_words else []
        return load(model, user_words=words, **settings)
    finally:
        gc.freeze()
        gc.enable()


def _numbered(blocks: Iterable[str]) -> Iterator[tuple[str, int]]:
    line = 1
    for block in blocks:
        yield block, line
        line += block.count("\n")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _open_output(path: Path | None, overwrite: bool) -> Iterator[BinaryIO]:
    from kireme.storage.atomic import atomic_path

    if path is None or path == Path("-"):
        yield sys.stdout.buffer
    else:
        with atomic_path(path, overwrite) as scratch, scratch.open("wb") as stream:
            yield stream
