"""Labelled sentences: cut throughout, or marked in part with double brackets.

新しい 霧氷観測塔 を 建てる          every gap is known
新しい[[霧氷観測塔]]を建てる         only this word is
新しい[[霧氷 観測塔]]を建てる        only these two are
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from kireme.errors import KiremeError
from kireme.formats.corpus import Source, name_of
from kireme.formats.segmented import Sentence, read_segmented

MOST_LABELLED_CHARACTERS = 3_000_000
_BRACKETS = re.compile(r"([\[［]{2}|[\]］]{2})")
_LONGEST_LONE_WORD = 20  # characters; a longer line without a cut was never segmented


class Labelled(NamedTuple):
    text: str
    cuts: np.ndarray  # float32 (len(text) + 1,) for the gap before each character: 1, 0 or NaN

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Self:
        """White space is dropped, as it is when a model is scored."""
        words = ["".join(word.split()) for word in words]
        cuts = np.zeros(sum(map(len, words)) + 1, np.float32)
        cuts[list(accumulate(map(len, words), initial=0))] = 1
        return cls("".join(words), cuts)

    @classmethod
    def parse(cls, line: str) -> Self:
        """Words between spaces; or, if the line has double brackets, only the words in those."""
        if not _is_marked(line):
            return cls.from_words(line.split())
        pieces = _BRACKETS.split(line)
        opens = [bracket[0] in "[［" for bracket in pieces[1::2]]
        if opens != [True, False] * (len(opens) // 2):
            raise KiremeError("the brackets do not pair up; mark a word as [[word]]")
        parts = [
            cls.from_words(piece.split()) if inside % 2 else cls(piece, np.empty(0, np.float32))
            for inside, piece in enumerate(pieces[::2])
        ]
        text = "".join(part.text for part in parts)
        cuts = np.full(len(text) + 1, np.nan, np.float32)
        starts = accumulate((len(part.text) for part in parts), initial=0)
        for start, part in zip(starts, parts, strict=False):
            cuts[start : start + len(part.cuts)] = part.cuts
        return cls(text, cuts)


Label = Labelled | str | Sequence[str]


def as_labelled(labels: Iterable[Label]) -> list[Labelled]:
    """Each label is a line for `Labelled.parse`, or a sentence's words."""
    if isinstance(labels, str):
        raise TypeError("labels takes a list of sentences, not one string")

    def convert(label: Label) -> Labelled:
        if isinstance(label, Labelled):
            return label
        return Labelled.parse(label) if isinstance(label, str) else Labelled.from_words(label)

    return [sentence for sentence in map(convert, labels) if sentence.text.strip()]


def read_labels(path: Source, encoding: str = "utf-8", *, delimiter: str = " ") -> list[Labelled]:
    """Anything that `read_segmented` reads. Among marked lines, one without a mark or a space
    says nothing, and is left out."""
    sentences, size = [], 0
    for sentence in read_segmented(path, encoding, delimiter=delimiter):
        sentences.append(sentence)
        if (size := size + sum(map(len, sentence.words))) > MOST_LABELLED_CHARACTERS:
            raise KiremeError(
                f"{sentence.file}, line {sentence.line}: over {MOST_LABELLED_CHARACTERS:,} "
                "characters of labels; use a part of them"
            )
    marked = [_is_marked(" ".join(sentence.words)) for sentence in sentences]
    if any(marked):
        pairs = zip(sentences, marked, strict=True)
        sentences = [sentence for sentence, marks in pairs if marks or len(sentence.words) > 1]
    elif not any(len(sentence.words) > 1 for sentence in sentences):
        raise KiremeError(
            f"{name_of(path)} shows no cut: put spaces between words (or name what is there with "
            "--delimiter), or mark some as [[word]]"
        )
    return list(map(_labelled, sentences))


def _labelled(sentence: Sentence) -> Labelled:
    line = " ".join(sentence.words)
    try:
        if _is_marked(line):
            return Labelled.parse(line)
        if len(sentence.words) == 1 and len(line) > _LONGEST_LONE_WORD and not line.isascii():
            raise KiremeError("this line is not cut into words; cut it, or delete it")
    except KiremeError as error:
        raise KiremeError(f"{sentence.file}, line {sentence.line}: {error}") from None
    return Labelled.from_words(sentence.words)


def _is_marked(line: str) -> bool:
    """In a treebank, double brackets may be a word of their own."""
    return any(_BRACKETS.search(word) and word.strip("[]［］") for word in line.split())
