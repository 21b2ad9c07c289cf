"""Lists of words, one a line."""

from kireme.errors import KiremeError
from kireme.formats.corpus import Source, name_of, read_lines


def read_word_list(path: Source, encoding: str = "utf-8") -> list[str]:
    """Each line is a word, commas and inner spaces included; a tab starts columns to ignore."""
    words = [line.strip().partition("\t")[0].strip() for line in read_lines(path, encoding)]
    if not any(words):
        raise KiremeError(f"{name_of(path)} lists no words; write one on each line")
    return [word for word in words if word]
