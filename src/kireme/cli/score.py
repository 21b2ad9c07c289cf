"""`kireme score`: the surprisal of each word, or the bits per character of a text."""

import csv
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kireme.cli import options

if TYPE_CHECKING:
    from kireme.wordlm.model import WordLM

Scored = Iterator[tuple[int, Iterable[tuple[str, float]]]]


def score(
    model: options.Run,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders of text.", show_default="standard input"),
    ] = None,
    segmented: Annotated[
        bool, typer.Option("--segmented", help="Keep the input's cuts: wakati, CoNLL-U or KNP.")
    ] = False,
    bits_per_character: Annotated[
        bool, typer.Option("--bits-per-character", help="Compare the word and character LMs.")
    ] = False,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Print each word's surprisal in bits, as TSV."""
    from kireme.formats.corpus import list_files, read_corpus, read_texts
    from kireme.formats.segmented import read_segmented
    from kireme.formats.spreadsheets import as_cell
    from kireme.loading import open_run

    sources = list_files(files or ["-"])
    word_lm = open_run(model, device).word_lm()
    options.set_threads(threads)
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    if bits_per_character:
        if segmented:
            texts = ["".join(s.words) for path in sources for s in read_segmented(path, encoding)]
        else:
            texts = list(read_corpus(sources, encoding, field))
        table.writerow(["model", "bits_per_character"])
        table.writerow(["word", f"{word_lm.bits_per_character(texts):.4f}"])
        table.writerow(["character", f"{word_lm.lm.bits_per_character(texts):.4f}"])
        return
    table.writerow(["line", "index", "word", "surprisal_bits"])
    if segmented:
        scored = _given_cuts(word_lm, sources, encoding)
    else:
        batches = map(word_lm.score_batch, read_texts(sources, encoding, field))
        scored = enumerate(chain.from_iterable(batches), 1)
    for line, words in scored:
        for index, (word, bits) in enumerate(words, 1):
            table.writerow([line, index, as_cell(word), f"{bits:.4f}"])
        sys.stdout.flush()


def _given_cuts(model: "WordLM", sources: list, encoding: str) -> Scored:
    from kireme.formats.segmented import read_segmented
    from kireme.transformer.windows import batches

    for source in sources:
        for batch in batches(read_segmented(source, encoding), lambda s: len(s.words), 5000):
            for sentence, bits in zip(
                batch, model.surprisal_batch([s.words for s in batch]), strict=True
            ):
                yield sentence.line, zip(sentence.words, bits, strict=True)
