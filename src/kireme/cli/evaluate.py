"""`kireme evaluate`: score a model or a segmented file against gold."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kireme.cli import options
from kireme.cli.opening import open_segmenter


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
    details: Annotated[
        bool, typer.Option("--details", help="In JSON too, give the intervals and the mistakes.")
    ] = False,
    mistakes: Annotated[
        int, typer.Option(min=0, help="How many of each kind of mistake to list.")
    ] = 10,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Format of the gold.", show_default="by content"),
    ] = None,
    delimiter: options.Delimiter = " ",
    user_words: options.UserWords = None,
    granularity: options.Granularity = 0.0,
    stage: options.StageOption = options.Stage.word,
    no_rules: options.NoRules = False,
    seed: options.Seed = 0,
    encoding: options.Encoding = "utf-8",
    words_encoding: options.OwnEncoding = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Score a segmentation against gold, and list its commonest mistakes."""
    if predicted and (model or user_words or granularity or no_rules):
        raise typer.BadParameter("--predicted takes the place of a model and its options")
    from kireme.evaluation.mistakes import commonest_mistakes, f1_intervals
    from kireme.evaluation.scores import Sentences, pair_up, predict, score_pairs
    from kireme.formats.segmented import read_gold, read_segmented

    sentences = read_gold(gold, encoding, format=format, delimiter=delimiter)
    if predicted:
        guesses: Sentences = read_segmented(predicted, encoding, delimiter=delimiter)
    else:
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
        guesses = predict(segmenter, sentences)
    pairs = pair_up(sentences, guesses)
    result = asdict(score_pairs(pairs))
    if details or not as_json:
        for name, interval in f1_intervals(pairs, seed=seed).items():
            result[name]["f1_interval"] = interval
        result["mistakes"] = {
            kind: [mistake._asdict() for mistake in found]
            for kind, found in commonest_mistakes(pairs, mistakes)._asdict().items()
        }
    print(json.dumps(result, ensure_ascii=False) if as_json else "\n".join(_table(result)))


def _table(result: dict[str, Any]) -> Iterator[str]:
    yield f"{'':8}  precision  recall      F1  95% interval"
    for name in ("word", "boundary", "type"):
        precision, recall, f1, *interval = result[name].values()
        ends = "  {:.2f} to {:.2f}".format(*interval[0]) if interval else ""
        yield f"{name:8}  {precision:9.2f}  {recall:6.2f}  {f1:6.2f}{ends}"
    for kind, found in result["mistakes"].items():
        if found:
            yield f"\nCommonest wrong {kind} (gold → predicted)"
        for mistake in found:
            gold, predicted = " ".join(mistake["gold"]), " ".join(mistake["predicted"])
            yield f"{mistake['times']:8}  {gold} → {predicted}"
