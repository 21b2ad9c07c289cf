"""The units that are masked whole: characters, spaced words, subwords or a segmenter's words."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import tokenizers

from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.storage.hub import fetch

Span = tuple[int, int]
Spanner = Callable[[Sequence[str]], list[list[Span]]]

LONGEST_SPACED_WORD = 12  # longer runs are rare where white space marks the words


def characters(texts: Sequence[str]) -> list[list[Span]]:
    return [[match.span() for match in re.finditer(r"\S", text)] for text in texts]


def whitespace(texts: Sequence[str]) -> list[list[Span]]:
    return [[match.span() for match in re.finditer(r"\S+", text)] for text in texts]


def is_spaced(texts: Sequence[str]) -> bool:
    """Whether a typical character stands in a short run, and its line has others."""
    short = sum(
        len(run)
        for runs in map(str.split, texts)
        for run in runs
        if len(runs) > 1 and len(run) <= LONGEST_SPACED_WORD
    )
    return 2 * short > sum(map(len, texts))


def words(segmenter: Segmenter) -> Spanner:
    return lambda texts: [
        [(token.start, token.end) for token in tokens if not token.is_space]
        for tokens in segmenter.tokenize_batch(texts)
    ]


def subwords(source: str) -> Spanner:
    """`source` is a `tokenizer.json`, or a folder or hub name that has one."""
    name = "tokenizer.json"
    path = Path(source) if Path(source).is_file() else fetch(source, [name]) / name
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise KiremeError(f"{path} is no tokenizer: {error}") from error
    tokenizer.no_truncation()

    def spans(text: str) -> list[Span]:
        """A tokenizer of bytes gives several tokens one character; the first takes it."""
        found: list[Span] = []
        text = text.encode(errors="replace").decode()  # it refuses lone surrogates
        for start, end in tokenizer.encode(text, add_special_tokens=False).offsets:
            if (start := max(start, found[-1][1] if found else 0)) < end:
                found.append((start, end))
        return found

    return lambda texts: list(map(spans, texts))
