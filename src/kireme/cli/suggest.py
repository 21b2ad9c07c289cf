"""`kireme suggest`: the sentences most worth correcting, as `learn --labels` reads them."""

from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.opening import open_output, open_segmenter


def suggest(
    corpus: options.Corpus,
    model: options.Model = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many sentences.")] = 100,
    labels: Annotated[
        list[Path] | None,
        typer.Option(help="Sentences that are corrected already; may be repeated."),
    ] = None,
    output: options.Output = None,
    field: options.Field = None,
    seed: options.Seed = 0,
    encoding: options.Encoding = "utf-8",
    labels_encoding: options.OwnEncoding = None,
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List the sentences most worth correcting, cut by the model. Fix them for learn --labels."""
    from kireme import learner
    from kireme.formats.corpus import read_corpus
    from kireme.formats.labels import read_labels

    with open_output(output, overwrite) as stream:
        done = [
            sentence.text
            for path in labels or []
            for sentence in read_labels(path, labels_encoding or encoding)
        ]
        segmenter = open_segmenter(model, None, encoding, threads, device=device)
        lines = read_corpus(corpus, encoding, field)
        for sentence in learner.suggest(segmenter, lines, count, done=done, seed=seed):
            stream.write(segmenter.wakati(sentence + "\n"))
