"""`kireme add-words`: give a word LM new tokens."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kireme.cli import options


def add_words(
    words: Annotated[Path, typer.Argument(help="The words to add, one a line.")],
    model: options.Run,
    output: options.NewFolder,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Copy a word LM with more words, whose vectors come from its word encoder."""
    from kireme.formats.word_lists import read_word_list
    from kireme.synthesis import extending

    options.set_threads(threads)
    extended = extending.add_words(model, read_word_list(words, encoding), output, device=device)
    print(f"{output} has {len(extended.vocabulary.words):,} words", file=sys.stderr)
