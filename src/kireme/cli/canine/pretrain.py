"""`kireme canine pretrain`: raw text in, an encoder out."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.canine import shared


class Loss(StrEnum):
    character = "character"
    subword = "subword"


class Spans(StrEnum):
    auto = "auto"
    characters = "characters"
    whitespace = "whitespace"
    subwords = "subwords"
    words = "words"


def pretrain(
    corpus: Annotated[list[Path], typer.Argument(help="Files or folders of text, or -.")],
    output: options.RunOutput,
    model: Annotated[
        str | None, typer.Option("--model", "-m", help="A folder or hub name to continue.")
    ] = None,
    config: Annotated[
        list[str] | None, typer.Option(help="NAME=VALUE for a new model, such as width=512.")
    ] = None,
    loss: Annotated[Loss, typer.Option(help="CANINE-C's loss, or CANINE-S's.")] = Loss.character,
    spans: Annotated[Spans, typer.Option(help="What is masked whole.")] = Spans.auto,
    tokenizer: Annotated[
        str | None, typer.Option(help="For subwords: a tokenizer.json, a folder or a hub name.")
    ] = None,
    segmenter: Annotated[
        Path | None, typer.Option(help="For words: a kireme model.", show_default="learnt here")
    ] = None,
    vocabulary: Annotated[int, typer.Option(help="The most classes of the loss.")] = 16384,
    next_sentence: Annotated[bool, typer.Option(help="Predict whether pairs are adjacent.")] = True,
    targeted: Annotated[bool, typer.Option(help="Upsample at masked positions only.")] = True,
    length: Annotated[int, typer.Option(help="Positions in each passage.")] = 256,
    epochs: shared.Epochs = None,
    characters: shared.Characters = None,
    batches: shared.Batches = None,
    learning_rate: float | None = None,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Pre-train an encoder. Repeat the command to resume a killed run."""
    if not all("=" in setting for setting in config or []):
        raise typer.BadParameter("--config takes NAME=VALUE")
    from kireme.canine.pretraining import run
    from kireme.formats.corpus import read_corpus
    from kireme.loading import load

    options.set_threads(threads)
    run.pretrain(
        read_corpus(corpus, encoding),
        output,
        model=model,
        config=dict(setting.split("=", 1) for setting in config or []),
        loss=loss.value,
        spans=spans.value,
        tokenizer=tokenizer,
        segmenter=load(segmenter, device=device) if segmenter else None,
        vocabulary=vocabulary,
        next_sentence=next_sentence,
        targeted=targeted,
        length=length,
        seed=seed,
        minutes=minutes,
        device=device,
        progress=not quiet,
        **shared.given(
            epochs=epochs, characters=characters, batches=batches, learning_rate=learning_rate
        ),
    )
