"""Derive the character table from Unicode's properties.

After changing this file, or to move to a newer Unicode, run ``python -m kireme.text.unicode_data``.
"""

import numpy as np
import regex

from kireme.text.characters import (
    ALONE,
    CLOSES,
    CODE_POINTS,
    DOUBLED,
    FIRST_REGIONAL,
    LAST_REGIONAL,
    MARK,
    OPENS,
    PICTOGRAPH,
    PREPEND,
    SCRIPT_SHIFT,
    SIMPLE,
    TABLE_FILE,
    Script,
    code_points,
    from_code_points,
)
from kireme.text.folding import fold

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
}


def derive_table() -> np.ndarray:
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    everything = from_code_points(table)

    def members(character_class: str) -> np.ndarray:
        found = np.zeros(CODE_POINTS, np.bool_)
        for match in regex.finditer(f"(?V1){character_class}+", everything):
            found[slice(*match.span())] = True
        return found

    foldable = members(r"\p{NFKC_QC=N}")
    table[foldable] = code_points(fold(from_code_points(table[foldable])))
    scripts = np.full(CODE_POINTS, Script.SIGN, np.uint32)
    for script, character_class in _SCRIPTS.items():
        scripts[members(character_class)] = script
    scripts = scripts[table]
    scripts[members(r"\p{No}")] = Script.SIGN  # ① and ² fold to digits, yet extend no number
    table |= scripts << SCRIPT_SHIFT
    for flag, character_class in _FLAGS.items():
        table[members(character_class)] |= flag

    simple = (table & (MARK | OPENS | PREPEND) == 0) & ~np.isin(
        scripts, [Script.EDGE, Script.NUMBER, Script.LATIN]
    )
    simple[code_points(DOUBLED + ".")] = False
    simple[FIRST_REGIONAL : LAST_REGIONAL + 1] = False
    table[simple] |= SIMPLE
    return table


def write_table() -> None:
    """Less its own code point, an entry seldom differs from the one before; save those runs."""
    differences = derive_table() - np.arange(CODE_POINTS, dtype=np.uint32)
    starts = np.flatnonzero(np.diff(differences, prepend=-1))
    lengths = np.diff(starts, append=CODE_POINTS)
    np.save(TABLE_FILE, np.array([lengths, differences[starts]], "<u4"))


if __name__ == "__main__":
    write_table()
