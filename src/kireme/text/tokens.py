"""Tokens: pieces of a text that know where they came from."""

import re
from collections.abc import Iterable
from itertools import pairwise

import msgspec

from kireme.text.folding import fold

_LINK = re.compile(r"://|^www\.|\w@\w")


class Token(msgspec.Struct, frozen=True, gc=False):
    """A word or a run of white space. Offsets count code points: ``text[start:end] == surface``."""

    surface: str
    start: int
    end: int

    @property
    def is_space(self) -> bool:
        return self.surface.isspace()


def is_term(word: str) -> bool:
    """Whether a word belongs in a list of words: it has a letter, and is no URL or mail address."""
    return any(map(str.isalpha, word)) and not _LINK.search(fold(word))


def tokens_between(text: str, cuts: Iterable[int]) -> list[Token]:
    """The tokens between rising offsets, which include 0 and ``len(text)``."""
    return [Token(text[start:end], start, end) for start, end in pairwise(cuts)]


def words_between(text: str, cuts: Iterable[int]) -> list[str]:
    """The surfaces of `tokens_between`, less the white space."""
    return [word for start, end in pairwise(cuts) if not (word := text[start:end]).isspace()]
