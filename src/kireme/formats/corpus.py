"""Streamed text from files, folders and standard input."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

from kireme.errors import KiremeError
from kireme.formats.records import RECORD_SUFFIXES, read_field

Source = str | os.PathLike[str]

LONGEST_LINE = 200_000_000  # characters
_BLOCK_BYTES = 1 << 17
_BLOCK_RECORDS = 200
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_LEFTOVERS = ("thumbs.db", "desktop.ini", "__macosx")  # what file managers put into folders
_NOT_TEXT = (".doc", ".docx", ".epub", ".ods", ".odt", ".parquet", ".pdf", ".xls", ".xlsx")
_ARCHIVES = (".7z", ".tar", ".tgz", ".zip", ".zst")


def read_corpus(
    paths: Source | Iterable[Source], encoding: str = "utf-8", field: str | None = None
) -> Iterator[str]:
    """The lines of `read_texts` that are not blank. A corpus without any is an error."""
    paths = _as_list(paths)
    empty = True
    for text in chain.from_iterable(read_texts(paths, encoding, field)):
        for line in lines_of(text + "\n") if "\n" in text else [text]:
            if line and not line.isspace():
                empty = False
                yield line
    if empty:
        raise KiremeError(f"the corpus is empty: no text in {', '.join(map(name_of, paths))}")


def read_texts(
    paths: Source | Iterable[Source], encoding: str = "utf-8", field: str | None = None
) -> Iterator[list[str]]:
    """A text for each line of plain text and for each record of JSON or a table, in batches."""
    for path in list_files(paths):
        if holds_records(path, field):
            texts = read_field(read_lines(path, encoding), field, name_of(path), suffix_of(path))
            # Whoever writes to a pipe may be waiting for the answer.
            size = _BLOCK_RECORDS if Path(path).is_file() else 1
            while batch := list(islice(texts, size)):
                yield batch
        else:
            yield from map(lines_of, read_blocks(path, encoding))


def holds_records(path: Source, field: str | None) -> bool:
    return bool(field) or suffix_of(path) in RECORD_SUFFIXES


def suffix_of(path: Source) -> str:
    """In lower case, and under any compression: ``.csv`` for ``A.CSV.gz``."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _OPENERS else name.suffix


def read_lines(paths: Source | Iterable[Source], encoding: str = "utf-8") -> Iterator[str]:
    """Every line, blank ones too, without its LF or CRLF. In a file that has an LF, nothing
    else ends a line; in one that has none, CR does."""
    for block in read_blocks(paths, encoding):
        yield from lines_of(block)


def lines_of(block: str) -> list[str]:
    return block.replace("\r\n", "\n").split("\n")[:-1]


def read_blocks(paths: Source | Iterable[Source], encoding: str = "utf-8") -> Iterator[str]:
    """Whole lines, each with its LF, in blocks of whatever has arrived: a pipe that holds one
    line yields it at once."""
    try:
        "".encode(encoding)
    except LookupError:
        raise KiremeError(f"unknown encoding {encoding!r}; try utf-8, cp932 or gbk") from None
    for path in list_files(paths):
        try:
            with _open(path) as stream:
                yield from _whole_lines(_decode(stream, encoding, name_of(path)))
        except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
            raise KiremeError(f"{path} cannot be decompressed: {error}") from error


def list_files(paths: Source | Iterable[Source]) -> list[Source]:
    """Replace each folder with the files under it, by name, leaving out hidden ones."""
    files: list[Source] = []
    for source in _as_list(paths):
        path = Path(source)
        if os.fspath(source) == "-":
            files.append(source)
        elif path.is_dir():
            files += sorted(
                file
                for file in path.rglob("*")
                if file.is_file() and not any(map(_is_hidden, file.relative_to(path).parts))
            )
        elif path.exists():
            files.append(source)
        else:
            raise KiremeError(f"{path}: no such file or folder")
    return files


def name_of(path: Source) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LEFTOVERS


def _as_list(paths: Source | Iterable[Source]) -> list[Source]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _open(source: Source) -> AbstractContextManager[io.BufferedIOBase]:
    if os.fspath(source) == "-":
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    if suffix_of(source) in _NOT_TEXT + _ARCHIVES:
        remedy = "unpack it" if suffix_of(source) in _ARCHIVES else "save it as text or CSV"
        raise KiremeError(f"{source} is not a text file; {remedy} first")
    return _OPENERS.get(Path(source).suffix.lower(), open)(source, "rb")


def _decode(stream: io.BufferedIOBase, encoding: str, name: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line, line_length, at_start = 1, 0, True
    while True:
        chunk = stream.read1(_BLOCK_BYTES)
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise KiremeError(
                f"{name}, line {line}: not valid {encoding}; name the file's encoding with "
                "--encoding, such as cp932, gbk, big5, cp874 or utf-16"
            ) from error
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
        line_length = len(text) - text.rfind("\n") - 1 if "\n" in text else line_length + len(text)
        if line_length > LONGEST_LINE:
            raise KiremeError(
                f"{name}, line {line}: over {LONGEST_LINE:,} characters; divide it into lines"
            )
        line += text.count("\n")
        yield text
        if not chunk:
            return


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    unfinished: list[str] = []
    has_line_feed = False
    for piece in pieces:
        if end := piece.rfind("\n") + 1:
            yield "".join([*unfinished, piece[:end]])
            unfinished, has_line_feed = [], True
        unfinished.append(piece[end:])
    if last := "".join(unfinished):
        yield (last if has_line_feed else last.replace("\r", "\n")).removesuffix("\n") + "\n"
