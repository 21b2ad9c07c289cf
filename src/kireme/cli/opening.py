"""What several commands open: a segmenter, lists of known words, and an output."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from kireme.cli.options import set_threads

if TYPE_CHECKING:
    from kireme.segmenter.base import Segmenter


def open_segmenter(
    model: Path | None, user_words: Path | None, encoding: str, threads: int | None, **settings: Any
) -> "Segmenter":
    # Start-up makes a great many objects and no garbage: collecting would take a sixth of it.
    gc.disable()
    try:
        from kireme.formats.word_lists import read_word_list
        from kireme.loading import load

        words = read_word_list(user_words, encoding) if user_words else []
        segmenter = load(model, user_words=words, **settings)
    finally:
        gc.freeze()
        gc.enable()
    set_threads(threads)
    return segmenter


def read_known(paths: list[Path] | None, encoding: str) -> list[str]:
    from kireme.formats.word_lists import read_word_list

    return [word for path in paths or [] for word in read_word_list(path, encoding)]


@contextmanager
def open_output(path: Path | None, overwrite: bool) -> Iterator[BinaryIO]:
    from kireme.storage.atomic import atomic_path

    if path is None or path == Path("-"):
        yield sys.stdout.buffer
    else:
        with atomic_path(path, overwrite) as scratch, scratch.open("wb") as stream:
            yield stream
