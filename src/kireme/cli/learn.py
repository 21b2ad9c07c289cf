"""`kireme learn`: raw text in, and corrections if there are any; one small model file out."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options


def learn(
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders of raw text, or -.", show_default=False),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(
            help="Corrected sentences or a treebank: wakati, CoNLL-U, KNP or JSONL, or raw lines "
            "with some words in double square brackets. May be repeated."
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model",
            "-m",
            help="With --labels and no corpus, the model to correct.",
            show_default="bundled Japanese",
        ),
    ] = None,
    symbols: Annotated[
        bool,
        typer.Option("--symbols", help="Letters, digits and punctuation mean nothing special."),
    ] = False,
    most_characters: Annotated[
        int | None,
        typer.Option(min=1, help="Sample this much of a larger corpus.", show_default="4000000"),
    ] = None,
    delimiter: options.Delimiter = " ",
    field: options.Field = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    labels_encoding: options.OwnEncoding = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn a segmenter from raw text, or correct one with labelled sentences."""
    if corpus and model:
        raise typer.BadParameter("start from a corpus or from --model, not both")
    if not corpus and not labels:
        raise typer.BadParameter("give a corpus to learn from, or --labels to correct a model with")
    if not corpus and (symbols or most_characters or field):
        raise typer.BadParameter("--symbols, --most-characters and --field need a corpus")
    from kireme import learner
    from kireme.formats.corpus import read_corpus
    from kireme.formats.labels import read_labels
    from kireme.loading import load
    from kireme.progress import progress_bar
    from kireme.storage.atomic import atomic_path

    # Entered first, so that an output that cannot be written fails before the long work.
    with atomic_path(output, overwrite) as scratch:
        sentences = [
            sentence
            for path in labels or []
            for sentence in read_labels(path, labels_encoding or encoding, delimiter=delimiter)
        ]
        sources = [f"{len(sentences):,} labelled sentences"] if labels else []
        if corpus:
            with progress_bar("Learning", show=not quiet) as advance:
                tagger = learner.learn(
                    read_corpus(corpus, encoding, field),
                    labels=sentences or None,
                    seed=seed,
                    symbols=symbols,
                    threads=threads,
                    most_characters=most_characters or learner.MOST_CHARACTERS,
                    progress=advance,
                )
            sources.insert(0, f"{int(tagger.notes['characters']):,} characters")
        else:
            tagger = learner.adapt(load(model), sentences)
            sources.insert(0, str(model or "the bundled Japanese model"))
        tagger.save(scratch)
    if not quiet:
        print(f"Learnt from {' and '.join(sources)}; wrote {output}", file=sys.stderr)
