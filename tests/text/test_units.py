from itertools import pairwise

import numpy as np
import pytest
import regex
from hypothesis import given

from kireme.text.characters import Script
from kireme.text.rules import CUT, FREE, JOIN, gap_rules
from kireme.text.units import EDGE, LATIN, LINK, NUMBER, SYMBOL_COUNT, split_units
from tests.text.strategies import any_text, quick, tricky_text


def units_of(text, **options):
    return [text[start:end] for start, end in pairwise(split_units(text, **options).starts)]


@pytest.mark.parametrize(
    "expected",
    [
        # white space and controls
        "会|  |議|\t\t|は|\r\n|終|\u2028|わ|\x85|り",
        "前|\x00|\x00|後|\u200b|ろ|\ud83d|\udc80",
        " |\u0301|あ",
        # marks, emoji and flags
        "か\u3099|っ|ｶﾞ|ｲ|ﾊﾟ|辻\U000e0100|神\ufe00|𠮷",
        "家|👨\u200d👩\u200d👧|👩🏽\u200d🍳|❤\ufe0f|🇯🇵|🇹🇭|🇫|1\ufe0f\u20e3",
        "\u1112\u1161\u11ab|\u1100\u1173\u11af|한|ㅋ|ㅋ|글",
        # Thai, Lao, Khmer, Myanmar, Tibetan, Devanagari
        "เด็|ก|ดื่ม|น้ำ|แล้|ว|ไป|ภัณฑ์",
        "พ.|ศ.| |มา|ก|.|.| |มา|ก|.",
        "เ|(|ก",
        "ເດັກ|ນ້ຳ|ໄປ",
        "ក្មេ|ង|ស្រី|ទៅ|ផ្សា|រ",
        "မြန်|မာ|ကျော်|ကမ္ဘာ",
        "བོ|ད་|སྐ|ད|།",
        "क्ष|त्रि|य",
        # numbers
        "09:45|に|1,280.75|円|１，０００|と|３．５|.",
        "2004|，|2005|年|1|-|2|①|3|²",
        # Latin words
        "在|Tromsø|学|don't|と|l’été|と|Wi-Fi|と|Ｎｏｄｅ．ｊｓ|.|と|cafe\u0301|2",
        "A|，|B|-|と",
        # URLs and mail addresses
        "见|https://example.org/a_b?id=42|或|info@example.org|询",
        "(|http://example.org/a_(b)|)|.| |www.example.org/x|,| |1a.b+c@mail.example.org|.",
        "https://example.org|，|Go|（|ｈｔｔｐ：／／ｅｘａｍｐｌｅ．ｏｒｇ／|）",
        "me|@|home| |http|:|/|/",
        # signs
        "え|……|っ|――|!|!|(|(|--|㍿",
    ],
)
def test_units(expected):
    assert "|".join(units_of(expected.replace("|", ""))) == expected


def test_symbols_and_scripts():
    units = split_units("ｱあ亜１2 Ab、a@b.cдกーა")
    assert units.symbols.tolist() == [
        *map(ord, "アあ亜"),
        *(NUMBER, EDGE, LATIN, ord("、"), LINK),
        *map(ord, "дกーა"),
    ]
    assert [Script(script).name for script in units.scripts] == [
        *("KATAKANA", "HIRAGANA", "HAN", "NUMBER", "EDGE", "LATIN", "SIGN", "LATIN"),
        *("CYRILLIC", "THAI", "KATAKANA", "OTHER"),
    ]


def test_spellings_of_one_character_share_a_symbol():
    spelt = split_units("か\u3099ﾊﾟｳﾞ辻\U000e0100").symbols
    assert spelt.tolist() == split_units("がパヴ辻").symbols.tolist()


def test_clusters_have_their_own_symbols():
    symbols = split_units("ดีดูดีดไดเด").symbols.tolist()
    assert symbols[0] == symbols[2]
    assert len(set(symbols)) == 5


def test_only_gaps_between_letters_are_free():
    assert gap_rules("猫がPCを3台(赤)").tolist() == [CUT, FREE, CUT, JOIN, *[CUT] * 7]
    assert gap_rules("").tolist() == [CUT]


def test_in_symbol_mode_only_white_space_is_special():
    assert gap_rules("ab.  1ʰ", symbols=True).tolist() == [
        CUT,
        FREE,
        FREE,
        CUT,
        JOIN,
        CUT,
        FREE,
        CUT,
    ]
    assert split_units("ʰＡ", symbols=True).symbols.tolist() == [ord("ʰ"), ord("Ａ")]


@quick
@given(any_text)
def test_units_cover_the_text_and_keep_white_space_apart(text):
    units = split_units(text)
    assert (np.diff(units.starts) > 0).all()
    assert ((units.symbols >= 0) & (units.symbols < SYMBOL_COUNT)).all()
    pieces = units_of(text)
    assert "".join(pieces) == text
    assert all(piece.isspace() or piece.split() == [piece] for piece in pieces)


@quick
@given(tricky_text)
def test_no_cut_inside_a_grapheme(text):
    text = regex.sub(r"[\s\x1c\p{Cs}]", "", text)
    graphemes = {match.start() for match in regex.finditer(r"\X", text)}
    assert set(split_units(text).starts.tolist()) <= graphemes | {len(text)}


@pytest.mark.parametrize("piece", ["a.", "a1", "1@", "www.(", "http://(", "\u0301", "ก์", "🇯", "เ"])
def test_long_repeats_finish(piece):
    """Each would take hours if a rule looked ahead without a limit."""
    text = piece * 200_000
    assert split_units(text).starts[-1] == len(text)
