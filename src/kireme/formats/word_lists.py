"""Lists of words: one a line, a table, or the source of a MeCab, Sudachi or jieba dictionary."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from kireme.errors import KiremeError
from kireme.formats.corpus import Source, list_files, name_of, read_lines, suffix_of
from kireme.formats.spreadsheets import from_cell
from kireme.formats.tables import HEAD_LINES, Line, find_header, find_separator, read_rows

_COLUMN_NAMES = ("word", "words", "term", "terms", "surface", "indexform", "index_form")
_DICTIONARY_ROW = re.compile(r"(?:,-?\d+){3},|,,,,\w")  # connection IDs and a cost, or none
_JIEBA_ROW = re.compile(r"(.+?)(?: \d+)?(?: [a-z]{1,4})?")
# A Chinese word with a frequency or a tag. `iPhone 15` and `Blue Sky` are only words.
_SURELY_JIEBA = re.compile(r"\S*[\u4e00-\u9fd5](?: \d+ [a-z]+| \d+| [a-z]{1,3})")
_SUDACHI_COLUMNS = (18, 19)
_SUDACHI_HEADWORD = 4
_SUDACHI_ESCAPE = re.compile(r"\\u(?:([0-9a-fA-F]{4})|\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\})")


def read_word_list(path: Source, encoding: str = "utf-8") -> list[str]:
    """Each line up to its first tab is a word, commas and inner spaces included.

    In a table, the words are the column named `word` or `term`, or else the first. Of a folder
    that has CSV files, as a dictionary's source does, only those are read.
    """
    files = list_files(path)
    tables = [file for file in files if suffix_of(file) == ".csv"]
    cells = chain.from_iterable(_read_file(file, encoding) for file in tables or files)
    if not (words := list(filter(None, map(str.strip, cells)))):
        raise KiremeError(f"{name_of(path)} lists no words; write one on each line")
    return words


def without(words: Iterable[str], known: Iterable[str]) -> list[str]:
    """The `words` that are not `known` in any width or letter case."""
    keys = set(map(_search_key, known))
    return [word for word in words if _search_key(word) not in keys] if keys else list(words)


def _search_key(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def _read_file(path: Source, encoding: str) -> Iterator[str]:
    lines: Iterator[Line] = enumerate(read_lines(path, encoding), 1)
    head = list(islice(lines, HEAD_LINES))
    header = find_header(head, _COLUMN_NAMES)
    if header and len(header.names) > 1:
        head = [line for line in head if line[0] > header.line]
        rows = read_rows(chain(head, lines), header.separator, name_of(path))
        return (from_cell(row[header.column]) for _, row in rows if header.column < len(row))
    if suffix_of(path) == ".csv" or any(_DICTIONARY_ROW.search(line) for _, line in head):
        rows = read_rows(chain(head, lines), find_separator(head, ","), name_of(path))
        return (_headword(row) for _, row in rows)
    words = [line.strip().partition("\t")[0].strip() for _, line in chain(head, lines)]
    if any(map(_SURELY_JIEBA.fullmatch, words)):
        return (row[1] for row in map(_JIEBA_ROW.fullmatch, words) if row)
    return iter(words)


def _headword(row: list[str]) -> str:
    """Sudachi's first column is in lower case, so its fifth is the word as written."""
    if len(row) in _SUDACHI_COLUMNS:
        first, written = (_unescape(row[column]) for column in (0, _SUDACHI_HEADWORD))
        if _search_key(first)[:1] == _search_key(written)[:1]:
            return written
    return row[0]


def _unescape(cell: str) -> str:
    return _SUDACHI_ESCAPE.sub(lambda match: chr(int(match[1] or match[2], 16)), cell)
