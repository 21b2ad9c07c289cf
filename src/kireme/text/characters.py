"""What the text rules know about each code point, packed into one table."""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

CODE_POINTS = 0x110000


class Script(IntEnum):
    """The class of a unit. Those from `HIRAGANA` on are letters, where a model decides the cuts."""

    EDGE = 0  # white space, or an end of the text
    SIGN = 1  # punctuation, symbols, emoji and controls
    NUMBER = 2
    LATIN = 3  # Latin words, URLs and mail addresses
    HIRAGANA = 4
    KATAKANA = 5
    HAN = 6
    HANGUL = 7
    THAI = 8
    LAO = 9
    KHMER = 10
    MYANMAR = 11
    TIBETAN = 12
    CYRILLIC = 13
    OTHER = 14  # letters of every other script


# An entry of the table: the folded code point in bits 0-20, its script in 21-24, then flags.
FOLDED = (1 << 21) - 1
SCRIPT_SHIFT = 21
MARK = 1 << 25  # belongs to the character before it
OPENS = 1 << 26  # needs the next letter: leading vowels, stackers, vowels that want a final
CLOSES = 1 << 27  # makes its letter the end of the syllable before
PREPEND = 1 << 28  # belongs to whatever follows
ALONE = 1 << 29  # takes no marks: controls and white space
PICTOGRAPH = 1 << 30
SIMPLE = 1 << 31  # a unit by itself, if the next character is simple too

FIRST_REGIONAL, LAST_REGIONAL = 0x1F1E6, 0x1F1FF  # two regional indicators are a flag
DOUBLED = "-–—―─‥…"  # typed twice or more, each is one dash or ellipsis
TABLE_FILE = Path(__file__).with_name("characters.npy")


def code_points(text: str) -> np.ndarray:
    """The text as a read-only uint32 array; lone surrogates pass through."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


@cache
def character_table() -> np.ndarray:
    """One uint32 for every code point, laid out as the constants above say.

    It comes from a file that `kireme.text.unicode_data` writes, so start-up is quick and the same
    text gets the same cuts whichever version of Unicode this Python knows.
    """
    lengths, differences = np.load(TABLE_FILE)
    table = np.repeat(differences, lengths)
    table += np.arange(CODE_POINTS, dtype=np.uint32)
    return table  # left writable, which numba accepts faster
