"""What the text rules know about each code point, packed into one table."""

from enum import IntEnum
from functools import cache

import numpy as np
import regex

from kireme.text.folding import fold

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
REGIONAL = 1 << 31  # two of these are a flag

_LETTER = r"[\p{L}\p{M}\p{Nl}]"
_SPACE = r"[\s\x1c-\x1f]"  # exactly `str.isspace`

# Later rows win.
_SCRIPTS = {
    Script.OTHER: _LETTER,
    **{
        script: rf"[\p{{Script={script.name}}}&&{_LETTER}]"
        for script in Script
        if Script.LATIN <= script < Script.OTHER
    },
    Script.KATAKANA: rf"[[\p{{Script=Katakana}}ー]&&{_LETTER}]",
    Script.NUMBER: r"\p{Nd}",
    Script.EDGE: _SPACE,
}

# Unicode's grapheme clusters, widened to what no word of South-East Asia or Tibet breaks.
_FLAGS = {
    MARK: (
        r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}"
        r"\u0e30\u0e32\u0e45\u0eb0\u0eb2"  # Thai and Lao vowels written after their consonant
        r"\u0f0b\u0f0c]"  # the Tibetan tsheg, which ends a syllable and not a word
    ),
    OPENS: (
        r"[\p{GCB=L}\p{InCB=Linker}\p{InSC=Invisible_Stacker}\p{Logical_Order_Exception}"
        r"\u0e31\u0e37\u0eb1\u0ebb]"  # Thai and Lao vowels that never end a syllable
    ),
    # The Thai and Lao silencers, the Khmer bantoc and silencer, the Myanmar stacker and asat.
    CLOSES: r"[\u0e4c\u0ecc\u17cb\u17cd\u1039\u103a]",
    PREPEND: r"\p{GCB=Prepend}",
    ALONE: rf"[\p{{GCB=Control}}\p{{Cs}}{_SPACE}]",
    PICTOGRAPH: r"\p{Extended_Pictographic}",
    REGIONAL: r"\p{GCB=Regional_Indicator}",
}


def code_points(text: str) -> np.ndarray:
    """The text as a read-only uint32 array; lone surrogates pass through."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


@cache
def character_table() -> np.ndarray:
    """One uint32 for every code point, laid out as the constants above say."""
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    everything = from_code_points(table)

    def runs(character_class: str) -> list[slice]:
        matches = regex.finditer(f"(?V1){character_class}+", everything)
        return [slice(*match.span()) for match in matches]

    for run in runs(r"\p{NFKC_QC=N}"):
        table[run] = code_points(fold(everything[run]))
    scripts = np.full(CODE_POINTS, Script.SIGN, np.uint32)
    for script, character_class in _SCRIPTS.items():
        for run in runs(character_class):
            scripts[run] = script
    scripts = scripts[table]
    for run in runs(r"\p{No}"):  # ① and ² fold to digits, yet extend no number
        scripts[run] = Script.SIGN
    table |= scripts << SCRIPT_SHIFT
    for flag, character_class in _FLAGS.items():
        for run in runs(character_class):
            table[run] |= flag
    table.flags.writeable = False
    return table
