import unicodedata

import numpy as np

from kireme.text.characters import (
    CODE_POINTS,
    FOLDED,
    SCRIPT_SHIFT,
    Script,
    character_table,
    code_points,
)
from kireme.text.folding import fold
from kireme.text.unicode_data import derive_table


def test_white_space_is_what_python_calls_white_space():
    scripts = character_table() >> SCRIPT_SHIFT & 15
    spaces = [code for code in range(CODE_POINTS) if chr(code).isspace()]
    assert np.flatnonzero(scripts == Script.EDGE).tolist() == spaces


def test_the_table_folds_as_the_language_models_do():
    old = unicodedata.ucd_3_2_0  # every Python agrees on these
    text = "".join(c for c in map(chr, range(0x20000)) if old.category(c) != "Cn")
    assert np.array_equal(character_table()[code_points(text)] & FOLDED, code_points(fold(text)))


def test_the_saved_table_is_the_derived_one():
    # A newer Unicode changes other blocks, but hardly Latin, Thai, Lao, kana or the ideographs.
    blocks = np.r_[0:0x250, 0xE00:0xEC0, 0x3000:0x3100, 0x4E00:0x9FFF]
    assert np.array_equal(character_table()[blocks], derive_table()[blocks])
