"""`kireme synthesize`: a character LM in, a word LM out."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options


class Recipe(StrEnum):
    default = "default"
    paper = "paper"


class Preset(StrEnum):
    quick = "quick"
    full = "full"


def synthesize(
    output: options.RunOutput,
    lm: Annotated[
        str | None,
        typer.Option(help="A character LM's folder or hub name.", show_default="bundled Japanese"),
    ] = None,
    corpus: Annotated[
        list[Path] | None,
        typer.Option(help="Text to train on; may be repeated.", show_default="sampled from the LM"),
    ] = None,
    recipe: Annotated[Recipe, typer.Option(help="paper is Murawaki (2024).")] = Recipe.default,
    preset: Annotated[
        Preset, typer.Option(help="quick: five minutes on two cores.")
    ] = Preset.quick,
    gold: Annotated[
        Path | None, typer.Option(help="Segmented text to fit the entropy thresholds to.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a setting, as in nested.steps=64."
        ),
    ] = None,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Turn a character LM into a word LM. Repeat the command to resume a killed run."""
    if any("=" not in change for change in changes or []):
        raise typer.BadParameter("--set takes NAME=VALUE")
    from kireme.formats.corpus import read_corpus
    from kireme.formats.segmented import read_gold
    from kireme.synthesis import pipeline

    pipeline.synthesize(
        output,
        lm=lm,
        corpus=read_corpus(corpus, encoding, field) if corpus else None,
        recipe=recipe.value,
        preset=preset.value,
        gold=(sentence.words for sentence in read_gold(gold, encoding)) if gold else None,
        seed=seed,
        settings=dict(change.split("=", 1) for change in changes or []),
        minutes=minutes,
        threads=threads,
        device=device,
        progress=not quiet,
    )
