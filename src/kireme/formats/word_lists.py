"""Lists of words, one a line."""

import csv
from pathlib import Path

from kireme.errors import KiremeError
from kireme.formats.corpus import Source, name_of, read_lines


def read_word_list(path: Source, encoding: str = "utf-8") -> list[str]:
    """Each line up to its first tab is a word, commas and inner spaces included.

    A file named ``*.csv`` is a table, such as a MeCab user dictionary, with the word first.
    """
    lines = list(read_lines(path, encoding))
    if Path(path).suffix.lower() == ".csv":
        rows = csv.reader(lines, strict=True)
        try:
            lines = [row[0] for row in rows if row]
        except csv.Error as error:
            raise KiremeError(f"{name_of(path)}, line {rows.line_num}: {error}") from error
    words = [word for line in lines if (word := line.strip().partition("\t")[0].strip())]
    if not words:
        raise KiremeError(f"{name_of(path)} lists no words; write one on each line")
    return words
