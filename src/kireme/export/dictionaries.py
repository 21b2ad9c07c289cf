"""User dictionaries for MeCab, Sudachi and jieba: UTF-8 with no byte-order mark and no header."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import regex

from kireme.errors import KiremeError
from kireme.segmenter.user_words import LONGEST_USER_WORD
from kireme.storage.atomic import write_bytes

_UNWRITABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff\ufeff]")
_COMMON_NOUN = ["名詞", "普通名詞", "一般", "*", "*", "*"]
_JIEBA_WORD = re.compile(r"[\u4e00-\u9fd5a-zA-Z0-9+#&._%-]+")
# What Sudachi does to a text before it looks words up, under its default settings.
_NOT_NORMALISED = re.compile("([\u2160-\u217f\u2e80-\u2fd5\u309b\u309c\uf900-\ufad9])")
_VOICED_KANA = re.compile("[うウか-ほカ-ホ][\u309b\u309c]")
_LONG_VOWELS = re.compile("[ー⁓〜〰-]{2,}")
_READING = regex.compile(r"\p{Han}\([\p{Hiragana}\p{Katakana}ー]{1,4}\)")


class Entry(NamedTuple):
    """What MeCab and Sudachi need to know of every word. The IDs depend on the system dictionary:
    5146 is a common noun in UniDic 2.1.2 and SudachiDict. A lower cost wins more often."""

    left_id: int = 5146
    right_id: int = 5146
    cost: int = 5000


class Written(NamedTuple):
    words: list[str]
    refused: dict[str, str]  # each word that the tool cannot hold, with the reason


class _Refused(Exception):
    pass


def export_dictionary(
    words: Iterable[str],
    tool: str,
    output: str | os.PathLike[str],
    *,
    entry: Entry = Entry(),  # noqa: B008 (immutable)
    overwrite: bool = False,
) -> Written:
    """Write `words` as common nouns. `tool` is a key of `LAYOUTS`."""
    if isinstance(words, str):
        raise TypeError("export_dictionary takes a list of words, not one string")
    rows, refused = {}, {}
    for word in filter(None, map(str.strip, words)):
        try:
            if _UNWRITABLE.search(word):
                raise _Refused("it has a control character")
            if len(word) > LONGEST_USER_WORD:
                raise _Refused(f"it is over {LONGEST_USER_WORD} characters long")
            rows[word] = LAYOUTS[tool](word, entry)
        except _Refused as reason:
            refused[word] = str(reason)
    if not rows:
        why = "".join(f"; {word!r}: {reason}" for word, reason in list(refused.items())[:1])
        raise KiremeError(f"there is no word that a {tool} dictionary can hold{why}")
    write_bytes(output, "".join(rows.values()).encode(), overwrite)
    return Written(list(rows), refused)


def lookup_form(word: str) -> str:
    """The word as Sudachi sees it in a text. In any other form it would never match."""
    word = _VOICED_KANA.sub(_voice, word)
    parts = _NOT_NORMALISED.split("".join(map(str.lower, word)))  # with no final sigma
    parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
    return _LONG_VOWELS.sub("ー", "".join(parts))


def _voice(pair: re.Match[str]) -> str:
    voiced = unicodedata.normalize("NFC", pair[0][0] + chr(ord(pair[0][1]) - 2))
    return voiced if len(voiced) == 1 else pair[0]


def _mecab_row(word: str, entry: Entry) -> str:
    """The 26 features of UniDic 2.1.2, of which the lemma and the written forms are filled."""
    return _csv([word, *entry, *_COMMON_NOUN, "*", word, word, "*", word, *"*" * 15])


def _sudachi_row(word: str, entry: Entry) -> str:
    key = lookup_form(word)
    if _READING.search(key):
        raise _Refused("Sudachi drops a reading in brackets from the text")
    if len(key) > LONGEST_USER_WORD:
        raise _Refused(f"its lookup form is over {LONGEST_USER_WORD} characters long")
    key, word = (form.replace("\\u", "\\u005cu") for form in (key, word))  # \u starts an escape
    return _csv([key, *entry, word, *_COMMON_NOUN, "", word, *"*" * 5])


def _jieba_row(word: str, entry: Entry) -> str:
    """With no frequency, jieba picks one that keeps the word whole."""
    if not _JIEBA_WORD.fullmatch(word):
        raise _Refused("jieba matches only U+4E00 to U+9FD5, ASCII letters, digits and +#&._%-")
    return word + "\n"


def _csv(cells: list[str | int]) -> str:
    row = io.StringIO()
    csv.writer(row, lineterminator="\n").writerow(cells)
    return row.getvalue()


LAYOUTS: dict[str, Callable[[str, Entry], str]] = {
    "mecab": _mecab_row,
    "sudachi": _sudachi_row,
    "jieba": _jieba_row,
}
