"""`kireme canine embed`: a vector for each line, or for each character."""

from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options
from kireme.cli.canine import shared
from kireme.cli.opening import open_output

BATCH_CHARACTERS = 20_000


def embed(
    files: Annotated[
        list[Path] | None, typer.Argument(help="A text on each line.", show_default="stdin")
    ] = None,
    model: Annotated[
        str, typer.Option("--model", "-m", help="A folder or a hub name.")
    ] = "google/canine-c",
    output: shared.Output = None,
    characters: Annotated[
        bool, typer.Option("--characters", help="A vector for each character.")
    ] = False,
    precision: shared.PrecisionOption = shared.Precision.fp32,
    window: Annotated[
        int | None, typer.Option(help="The most positions read at once.", show_default="all")
    ] = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Embed each line. Writes JSONL or, to a file named *.npy, one matrix."""
    import numpy as np

    from kireme.canine import Canine
    from kireme.formats.corpus import list_files, read_texts
    from kireme.transformer.windows import batches

    sources = list_files(files or ["-"])
    options.set_threads(threads)
    with open_output(output, overwrite) as stream:
        encoder = Canine.load(model, precision, window=window, device=device)
        run = encoder.embed_characters if characters else encoder.embed
        results = (
            pair
            for texts in read_texts(sources, encoding)
            for batch in batches(texts, lambda text: len(text) + 4, BATCH_CHARACTERS)
            for pair in zip(batch, run(batch), strict=True)
        )
        if output and output.suffix.lower() == ".npy":
            np.save(stream, np.vstack([encoder.embed([]), *(vectors for _, vectors in results)]))
        else:
            key = "vectors" if characters else "vector"
            records = ({"text": t, key: v.astype(float).round(7).tolist()} for t, v in results)
            shared.write_records(records, stream)
