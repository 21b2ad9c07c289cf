"""Training text, held in memory."""

from collections.abc import Iterable

from kireme.errors import KiremeError

MOST_CHARACTERS = 1_000_000_000


def collect(lines: Iterable[str]) -> list[str]:
    """The lines that are not blank, without their line ends."""
    if isinstance(lines, str):
        raise TypeError("a corpus is lines of text, not one string; try an open file")
    kept, size = [], 0
    for line in lines:
        if line.strip():
            kept.append(line.rstrip("\r\n"))
            size += len(line)
            if size > MOST_CHARACTERS:
                raise KiremeError(f"the corpus has over {MOST_CHARACTERS:,} characters; sample it")
    if not kept:
        raise KiremeError("the corpus is empty")
    return kept
