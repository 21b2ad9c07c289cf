"""`kireme evaluate`: score a model or a segmented file against gold."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.segment import Delimiter, Granularity, NoRules, UserWords, open_segmenter


class Format(StrEnum):
    wakati = "wakati"
    jsonl = "jsonl"
    conllu = "conllu"
    knp = "knp"


def evaluate(
    gold: Annotated[Path, typer.Argument(help="Wakati, CoNLL-U, KNP or JSONL; a file or folder.")],
    model: options.Model = None,
    predicted: Annotated[
        Path | None, typer.Option(help="Score this segmented file instead of a model.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Format of the gold.", show_default="by content"),
    ] = None,
    delimiter: Delimiter = " ",
    user_words: UserWords = None,
    granularity: Granularity = 0.0,
    stage: options.StageOption = options.Stage.word,
    no_rules: NoRules = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Score a segmentation against gold: words, boundaries and word types."""
    if predicted and (model or user_words or granularity or no_rules):
        raise typer.BadParameter("--predicted takes the place of a model and its options")
    from kireme.evaluation.scores import score_segmentation, score_segmenter
    from kireme.formats.segmented import read_gold, read_segmented

    sentences = read_gold(gold, encoding, format=format, delimiter=delimiter)
    if predicted:
        scores = score_segmentation(
            sentences, read_segmented(predicted, encoding, delimiter=delimiter)
        )
    else:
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
        scores = score_segmenter(segmenter, [sentence.words for sentence in sentences])
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    print(f"{'':8}  precision  recall      F1")
    for name, score in asdict(scores).items():
        print("{name:8}  {precision:9.2f}  {recall:6.2f}  {f1:6.2f}".format(name=name, **score))
