"""`kireme learn`: raw text in, one small model file out."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options


def learn(
    corpus: Annotated[list[Path], typer.Argument(help="Files or folders of raw text, or -.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    symbols: Annotated[
        bool,
        typer.Option("--symbols", help="Letters, digits and punctuation mean nothing special."),
    ] = False,
    most_characters: Annotated[
        int | None,
        typer.Option(min=1, help="Sample this much of a larger corpus.", show_default="4500000"),
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn a segmenter from raw text, without labels."""
    from kireme import learner
    from kireme.formats.corpus import read_corpus
    from kireme.progress import progress_bar
    from kireme.storage.atomic import atomic_path

    # Entered first, so that an output that cannot be written fails before the long work.
    with (
        atomic_path(output, overwrite) as scratch,
        warnings.catch_warnings(record=True) as caught,
        progress_bar("Learning", show=not quiet) as advance,
    ):
        warnings.simplefilter("always", learner.SmallCorpusWarning)
        tagger = learner.learn(
            read_corpus(corpus, encoding),
            seed=seed,
            symbols=symbols,
            threads=threads,
            most_characters=most_characters or learner.MOST_CHARACTERS,
            progress=advance,
        )
        tagger.save(scratch)
    for warning in caught:
        print(f"kireme: warning: {warning.message}", file=sys.stderr)
    if not quiet:
        characters = int(tagger.notes["characters"])
        print(f"Learnt from {characters:,} characters; wrote {output}", file=sys.stderr)
