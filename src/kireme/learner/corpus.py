"""The text to learn from: a bounded, shuffled sample of distinct passages, as arrays of units."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from kireme.text.units import EDGE, Units, split_units

MOST_CHARACTERS = 4_000_000  # learning from this much stays under 2 GB
LONGEST_PASSAGE = 400  # characters

_STRETCH = re.compile(r"\S+")
_LINE = re.compile(r"\S(?:.*\S)?")
_SENTENCE = regex.compile(rf"\P{{STerm}}{{0,{LONGEST_PASSAGE - 1}}}.")
_CHUNK = regex.compile(rf".{{1,{LONGEST_PASSAGE}}}")
_DIGITS = re.compile(r"\d+")


def sample_passages(
    lines: Iterable[str],
    *,
    seed: int,
    symbols: bool,
    most_characters: int,
    whole_lines: bool = False,
) -> list[str]:
    """Stream the lines, and keep the passages with the lowest seeded hashes, in that order.

    That one rule drops repeats, shuffles, and samples evenly in bounded memory. A passage is a
    stretch between white space, or with `whole_lines` a line.
    """
    kept: dict[bytes, str] = {}
    size, ceiling = 0, b"\xff" * 9
    for passage in _passages(lines, symbols, _LINE if whole_lines else _STRETCH):
        # All numbers are one symbol, so passages that differ only in them are repeats.
        key = f"{seed} {passage if symbols else _DIGITS.sub('0', passage)}"
        rank = hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest()
        if rank < ceiling and rank not in kept:
            kept[rank] = passage
            size += len(passage)
            if size > 1.5 * most_characters:
                kept, size = _lowest(kept, most_characters)
                ceiling = max(kept)
    return list(_lowest(kept, most_characters)[0].values())


def _passages(lines: Iterable[str], symbols: bool, pattern: re.Pattern[str]) -> Iterator[str]:
    """The matches of `pattern`; long ones by sentence, or failing that by length."""
    for line in lines:
        for stretch in pattern.finditer(line):
            if len(stretch[0]) <= LONGEST_PASSAGE:
                yield stretch[0]
            else:
                parts = (_CHUNK if symbols else _SENTENCE).finditer(stretch[0])
                yield from (part[0] for part in parts)


def _lowest(passages: dict[bytes, str], characters: int) -> tuple[dict[bytes, str], int]:
    """The first passages by rank, up to the one that reaches `characters`, and their size."""
    kept, size = {}, 0
    for rank in sorted(passages):
        if size >= characters:
            break
        kept[rank] = passages[rank]
        size += len(passages[rank])
    return kept, size


@dataclass(frozen=True, eq=False)
class Corpus:
    """Passages laid end to end, each between two edge units of its own, as a `Tagger` reads them.

    Every array over gaps in this package has one entry for each unit: the gap before it.
    """

    symbols: np.ndarray  # int32 (units,)
    scripts: np.ndarray  # uint8 (units,)
    forced: np.ndarray  # bool (units,), whether the text rules cut here
    starts: np.ndarray  # int64 (passages + 1,), each passage's opening edge

    @staticmethod
    def from_passages(passages: list[str], *, symbols: bool) -> "Corpus":
        return lay_out("\n".join(["", *passages, ""]), symbols=symbols)[0]

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def entropy(self) -> float:
        """Bits per unit without context: about 5 for an alphabet, and 9 for Chinese."""
        counts = np.unique(self.symbols[self.symbols != EDGE], return_counts=True)[1]
        shares = counts / counts.sum()
        return max(float(-(shares * np.log2(shares)).sum()), 1.0)

    def shards(self, size: int) -> Iterator[tuple[slice, "Corpus"]]:
        """Even parts of about `size` units, each with its place in the whole."""
        passages = np.arange(len(self.starts) - 1)
        count = min(max(round(len(self) / size), 1), len(passages))
        for part in np.array_split(passages, count):
            starts = self.starts[part[0] : part[-1] + 2]
            span = slice(starts[0], starts[-1])
            arrays = self.symbols[span], self.scripts[span], self.forced[span]
            yield span, Corpus(*arrays, starts - starts[0])


def lay_out(text: str, *, symbols: bool) -> tuple[Corpus, np.ndarray]:
    """For a text that starts and ends with white space: its corpus, and each unit's offset."""
    units = split_units(text, symbols=symbols)
    copies = 1 + (units.symbols == EDGE)
    copies[[0, -1]] = 1
    units = Units(
        *(part.repeat(copies) for part in (units.starts[:-1], units.symbols, units.scripts))
    )
    starts = np.append(np.flatnonzero(units.symbols == EDGE)[::2], len(units.symbols))
    return Corpus(units.symbols, units.scripts, units.forced[:-1], starts), units.starts
