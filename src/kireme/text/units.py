"""Units: the pieces of a text that no segmenter cuts, and that the fast model reads.

A unit is a cluster (a letter or sign with its marks), a number, a Latin word, a URL or mail
address, or a run of white space. Its *symbol* is an integer below `SYMBOL_COUNT` that means the
same in every text:

- a lone character: its folded code point;
- `EDGE` for white space, which models treat like the end of a line;
- `NUMBER`, `LATIN` or `LINK` for every unit of that kind;
- a longer cluster: a hash of its characters.
"""

import unicodedata
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from kireme.text import characters
from kireme.text.characters import CODE_POINTS, FOLDED, MARK, Script, character_table, code_points
from kireme.text.kernels import inlined, kernel
from kireme.text.spans import link_end, run_end, script_of

EDGE, NUMBER, LATIN, LINK, PADDING, _FIRST_HASH = range(CODE_POINTS, CODE_POINTS + 6)
SYMBOL_COUNT = 1 << 22
PADDING_UNITS = 3
PADDING_SCRIPT = len(Script)
FIRST_LETTER = int(Script.HIRAGANA)

_EDGE, _SIGN, _NUMBER, _LATIN = map(int, (Script.EDGE, Script.SIGN, Script.NUMBER, Script.LATIN))
_HANGUL, _THAI, _OTHER = map(int, (Script.HANGUL, Script.THAI, Script.OTHER))
_BINDS = characters.OPENS | characters.PREPEND
_JOINER, _DOT, _LF, _CR = map(ord, "\u200d.\n\r")
_DOUBLED = tuple(map(ord, characters.DOUBLED))
_MYANMAR_AA = (0x102B, 0x102C)  # an asat after these is part of the vowel
_KANA, _VOICING = 0x3040, 0x3099
# Row 0: each kana with a voicing mark, composed; row 1: with a semi-voicing mark; 0 for none.
_VOICED = np.array(
    [
        [
            ord(kana) if len(kana := unicodedata.normalize("NFC", chr(code) + mark)) == 1 else 0
            for code in range(_KANA, 0x3100)
        ]
        for mark in "\u3099\u309a"
    ]
)


class Units(NamedTuple):
    """The n units of a text. Unit i is ``text[starts[i] : starts[i + 1]]``."""

    starts: np.ndarray  # int64 (n + 1,)
    symbols: np.ndarray  # int32 (n,)
    scripts: np.ndarray  # uint8 (n,), values of `Script`

    @property
    def forced(self) -> np.ndarray:
        """bool (n + 1,): whether the rules cut before each unit. Only letters leave a choice."""
        is_letter = np.concatenate([[False], self.scripts >= FIRST_LETTER, [False]])
        return ~(is_letter[:-1] & is_letter[1:])


def split_units(text: str, *, symbols: bool = False) -> Units:
    """Split a text of any length, such as many lines joined by newlines.

    With `symbols`, every character but white space is an unfolded letter of `Script.OTHER`.
    """
    starts, unit_symbols, scripts = scan(code_points(text), character_table(), symbols, False)
    return Units(starts.copy(), unit_symbols.copy(), scripts.copy())


@kernel
def scan(
    codes: np.ndarray, table: np.ndarray, plain: bool, padded: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Units`.

    If `padded`, each stretch between white space has its own `EDGE` at both ends and is followed
    by `PADDING_UNITS` empty units, so that no pattern reaches from one stretch into the next.
    """
    length = len(codes)
    room = (length + 3) * (PADDING_UNITS + 3) // 2 if padded else length + 1
    starts = np.empty(room, np.int64)
    symbols = np.empty(room, np.int32)
    scripts = np.empty(room, np.uint8)
    starts[0], symbols[0], scripts[0] = 0, EDGE, _EDGE
    count, start = int(padded), 0
    while start < length:
        if not plain:
            count, start = _simple_units(codes, table, start, count, starts, symbols, scripts)
        entry = table[codes[start]]
        symbol, script, end = int64(entry & FOLDED), int64(script_of(entry)), start + 1
        if script == _EDGE:
            symbol = EDGE
            while end < length and script_of(table[codes[end]]) == _EDGE:
                end += 1
            if padded:
                count = _pad(start, count, starts, symbols, scripts)
        elif plain:
            symbol, script = int64(codes[start]), _OTHER
        elif script in (_NUMBER, _LATIN):
            symbol, end = LINK, link_end(codes, table, start)
            if end > start:
                script = _LATIN
            else:
                symbol, end = NUMBER if script == _NUMBER else LATIN, run_end(codes, table, start)
        else:
            end, symbol, closes = _cluster(codes, table, start)
            if closes and count and scripts[count - 1] == script:
                symbols[count - 1] = _extend(symbols[count - 1], symbol)
                start = end
                continue
        starts[count], symbols[count], scripts[count] = start, symbol, script
        count += 1
        start = end
    if padded:
        count = _pad(length, count, starts, symbols, scripts)
    starts[count] = length
    return starts[: count + 1], symbols[:count], scripts[:count]


@inlined
def _pad(
    position: int, count: int, starts: np.ndarray, symbols: np.ndarray, scripts: np.ndarray
) -> int:
    starts[count], symbols[count], scripts[count] = position, EDGE, _EDGE
    for unit in range(count + 1, count + 1 + PADDING_UNITS):
        starts[unit], symbols[unit], scripts[unit] = position, PADDING, PADDING_SCRIPT
    return count + 1 + PADDING_UNITS


@inlined
def _simple_units(
    codes: np.ndarray,
    table: np.ndarray,
    start: int,
    count: int,
    starts: np.ndarray,
    symbols: np.ndarray,
    scripts: np.ndarray,
) -> tuple[int, int]:
    """Add the characters that need no rule, and stop short of the last. Most text is these."""
    entry, unit = table[codes[start]], uint64(count)
    for position in range(start, len(codes) - 1):
        following = table[codes[uint64(position + 1)]]
        if not entry & following & characters.SIMPLE:
            return int64(unit), position
        starts[unit], symbols[unit], scripts[unit] = position, entry & FOLDED, script_of(entry)
        entry, unit = following, unit + uint64(1)
    return int64(unit), len(codes) - 1


@inlined
def _cluster(codes: np.ndarray, table: np.ndarray, start: int) -> tuple[int, int, bool]:
    """The cluster's end, its symbol, and whether it ends the syllable before it."""
    base = table[codes[start]]
    symbol, script, end = int64(base & FOLDED), script_of(base), start + 1
    pending = base & _BINDS
    closes, may_close = False, True
    while end < len(codes) and not base & characters.ALONE:
        entry = table[codes[end]]
        if entry & MARK:
            closes |= may_close and entry & characters.CLOSES != 0
            may_close &= int64(codes[end]) not in _MYANMAR_AA
            pending = (pending & ~characters.PREPEND) | (entry & _BINDS)
            if script == _HANGUL:
                pending = 0  # a vowel completes a leading consonant
        elif entry & characters.ALONE:
            break
        elif (
            pending & characters.PREPEND
            or (pending and script_of(entry) >= FIRST_LETTER)
            or (codes[end - 1] == _JOINER and entry & characters.PICTOGRAPH)
            or _completes_flag(codes, start, end)
            or (codes[end] == codes[end - 1] and int64(codes[end]) in _DOUBLED)
            or (script == _THAI and codes[end] == _DOT and _ends_abbreviation(codes, end))
        ):
            pending, may_close = entry & _BINDS, False
        else:
            break
        symbol = _extend(symbol, int64(entry & FOLDED))
        end += 1
    return end, symbol, closes


@inlined
def _completes_flag(codes: np.ndarray, start: int, end: int) -> bool:
    """Whether the character at `end` is the second of two regional indicators."""
    if not (_is_regional(codes[end]) and _is_regional(codes[end - 1])):
        return False
    return end - start == 1 or not _is_regional(codes[end - 2])


@inlined
def _is_regional(code: int) -> bool:
    return characters.FIRST_REGIONAL <= code <= characters.LAST_REGIONAL


@inlined
def _ends_abbreviation(codes: np.ndarray, dot: int) -> bool:
    """Thai has no full stop: one dot after a consonant, within a line, abbreviates (พ.ศ.)."""
    return (
        0x0E01 <= codes[dot - 1] <= 0x0E2E
        and dot + 1 < len(codes)
        and int64(codes[dot + 1]) not in (_DOT, _LF, _CR)
    )


@inlined
def _extend(symbol: int, code: int) -> int:
    """The symbol of a cluster with one more character."""
    if 0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF:
        return symbol  # a variation selector picks a glyph, not a character
    kana, voicing = symbol - _KANA, code - _VOICING
    if 0 <= voicing < 2 and 0 <= kana < _VOICED.shape[1] and _VOICED[voicing, kana]:
        return _VOICED[voicing, kana]
    mixed = uint64(symbol * SYMBOL_COUNT + code) * uint64(0x9E3779B97F4A7C15)
    return _FIRST_HASH + (int64(mixed >> uint64(32)) * (SYMBOL_COUNT - _FIRST_HASH) >> 32)
