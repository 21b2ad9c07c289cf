"""`kireme segment`: text in, words out, one record for each line."""

import os
import sys
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from kireme.cli import options
from kireme.cli.opening import open_output, open_segmenter


class Format(StrEnum):
    wakati = "wakati"
    jsonl = "jsonl"
    conllu = "conllu"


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
    output: options.Output = None,
    user_words: options.UserWords = None,
    delimiter: options.Delimiter = " ",
    granularity: options.Granularity = 0.0,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="In jsonl, add the probability of each cut.")
    ] = False,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=1000, help="In jsonl, add this many segmentations.")
    ] = None,
    temperature: Annotated[
        float, typer.Option(min=0, callback=options.finite, help="Above 0, sample the wakati cuts.")
    ] = 0.0,
    seed: options.Seed = 0,
    stage: options.StageOption = options.Stage.word,
    no_rules: options.NoRules = False,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
    words_encoding: options.OwnEncoding = None,
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Cut text into words."""
    if format != Format.jsonl and (confidence or nbest):
        raise typer.BadParameter("--confidence and --nbest need --format jsonl")
    if format != Format.wakati and (temperature or delimiter != " "):
        raise typer.BadParameter("--temperature and --delimiter need --format wakati")
    from kireme.formats.corpus import holds_records, list_files, read_blocks, read_texts
    from kireme.formats.writers import to_conllu, to_jsonl, to_wakati, write_in_order

    sources = list_files(files or ["-"])
    segmenter = open_segmenter(
        model,
        user_words,
        words_encoding or encoding,
        threads,
        stage=stage,
        rules=not no_rules,
        granularity=granularity,
        device=device,
    )

    def extras(line: str) -> Iterator[tuple[str, Any]]:
        if confidence:
            yield "confidence", [round(cut.probability, 4) for cut in segmenter.confidence(line)]
        if nbest:
            yield "nbest", [candidate._asdict() for candidate in segmenter.nbest(line, nbest)]

    def render(lines: list[str], first_line: int) -> bytes:
        if format == Format.wakati and not temperature:
            records = (to_wakati(words, delimiter) for words in segmenter.segment_batch(lines))
        elif format == Format.wakati:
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

    def jobs() -> Iterator[Callable[[], bytes]]:
        line = 1
        for source in sources:
            if format == Format.wakati and not temperature and not holds_records(source, field):
                for block in read_blocks(source, encoding):
                    yield partial(segmenter.wakati, block, delimiter)
                continue
            for lines in read_texts(source, encoding, field):
                yield partial(render, lines, line)
                line += len(lines)

    # Torch spreads one batch over its own threads; the fast model needs a block for each.
    workers = 1 if "torch" in sys.modules else threads or _cores()
    with open_output(output, overwrite) as stream:
        write_in_order(jobs(), stream, workers)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
