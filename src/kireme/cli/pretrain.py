"""`kireme pretrain`: raw text in, a character LM out."""

from typing import Annotated

import typer

from kireme.cli import options


def pretrain(
    corpus: options.Corpus,
    output: options.RunOutput,
    layers: Annotated[int, typer.Option(help="Transformer blocks.")] = 4,
    width: Annotated[int, typer.Option(help="State width, a multiple of 64.")] = 320,
    context: Annotated[int, typer.Option(help="The most tokens that the model sees.")] = 128,
    tokens: Annotated[int, typer.Option(help="Alphabet size; rarer characters are bytes.")] = 2880,
    fold: Annotated[bool, typer.Option(help="Read full-width ASCII and the like as usual.")] = True,
    epochs: Annotated[float, typer.Option(help="Passes over the corpus.")] = 3.0,
    characters: Annotated[int, typer.Option(help="In a batch; a GPU wants 30,000.")] = 2000,
    batches: Annotated[int, typer.Option(help="Batches in each step.")] = 4,
    learning_rate: float = 3e-3,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Train a character LM. Repeat the command to resume a killed run."""
    from kireme.charlm import pretraining
    from kireme.formats.corpus import read_corpus

    options.set_threads(threads)
    pretraining.pretrain(
        read_corpus(corpus, encoding, field),
        output,
        layers=layers,
        width=width,
        context=context,
        tokens=tokens,
        fold=fold,
        epochs=epochs,
        characters=characters,
        batches=batches,
        learning_rate=learning_rate,
        seed=seed,
        minutes=minutes,
        device=device,
        progress=not quiet,
    )
