import gc
import sys
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.segmenter.patterns import REACH, WIDTH, Patterns
from kireme.segmenter.tagger import Tagger, TaggerHeader
from kireme.storage.archive import read_archive, write_archive
from kireme.text.characters import Script
from kireme.text.rules import FREE
from kireme.text.units import EDGE, PADDING, split_units
from tests.segmenter.models import NO_PATTERNS, particle_tagger, patterns_of
from tests.text.strategies import any_text, quick

BIAS = 0.25
LETTERS = "ああああああいいいア亜เกั\x00、1a \n"


def random_text(rng, length):
    return "".join(LETTERS[index] for index in rng.integers(len(LETTERS), size=length))


def stretches(text, symbols):
    """Each stretch between white space, between its edges: offsets, symbols and scripts."""
    units = split_units(text, symbols=symbols)
    edges = [-1, *np.flatnonzero(units.symbols == EDGE), len(units.symbols)]
    for before, after in pairwise(edges):
        inside = slice(before + 1, after)
        yield (
            units.starts[inside].tolist(),
            (EDGE, *units.symbols[inside].tolist(), EDGE),
            (Script.EDGE, *units.scripts[inside].tolist(), Script.EDGE),
        )


@cache
def random_rows(symbols):
    """Rows for a random half of the n-grams of some text, so that many prefixes have none."""
    rng = np.random.default_rng(0)
    rows = {}, {}
    for _, *sequences in stretches(random_text(rng, 3000), symbols):
        for found, sequence, longest in zip(rows, sequences, (8, 4), strict=True):
            for start in range(len(sequence)):
                for key in {sequence[start : start + length + 1] for length in range(longest)}:
                    row = rng.integers(-40, 41, WIDTH) / 256 * (rng.random() < 0.5)
                    row[len(key) + 2 * REACH + 1 :] = 0
                    found.setdefault(key, row)
    return tuple({key: row for key, row in found.items() if row.any()} for found in rows)


@cache
def random_tagger(symbols=False, **options):
    return Tagger(BIAS, *map(patterns_of, random_rows(symbols)), symbols=symbols, **options)


def brute_force_scores(text, symbols):
    scores = np.full(len(text) + 1, BIAS)
    for offsets, *sequences in stretches(text, symbols):
        for rows, sequence in zip(random_rows(symbols), sequences, strict=True):
            for start in range(len(sequence)):
                for end in range(start + 1, min(start + 8, len(sequence)) + 1):
                    for column, score in enumerate(rows.get(sequence[start:end], ())):
                        if 1 <= (unit := start + column - REACH) <= len(offsets):
                            scores[offsets[unit - 1]] += score
    return scores


@pytest.mark.parametrize("symbols", [False, True])
def test_scores_match_brute_force(symbols):
    rng = np.random.default_rng(1)
    tagger = random_tagger(symbols)
    texts = [random_text(rng, length) for length in [*range(40), 9000]] + ["あ" * 30]
    all_rules = list(map(tagger.gap_rules, texts))
    for text, rules, scores in zip(
        texts, all_rules, tagger.score_gaps(texts, all_rules), strict=True
    ):
        expected = brute_force_scores(text, symbols)
        assert np.array_equal(scores[rules == FREE], expected[rules == FREE])


@pytest.mark.parametrize(
    "options", [{}, {"symbols": True}, {"granularity": -0.3, "user_words": ("あ い", "が", "a1")}]
)
@quick
@given(st.lists(any_text | st.text(LETTERS), max_size=4), st.sampled_from([" ", "|", "・", ""]))
def test_the_short_cuts_agree_with_the_general_way(options, texts, delimiter):
    tagger = random_tagger(**options)
    general = Segmenter.cut_log_odds(tagger, texts)
    for found, wanted in zip(tagger.cut_log_odds(texts), general, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)
    expected = Segmenter._segment_many(tagger, texts)
    assert tagger.segment_batch(texts) == list(map(tagger.segment, texts)) == expected
    lines = "\n".join(texts)
    assert tagger.wakati(lines, delimiter) == Segmenter.wakati(tagger, lines, delimiter)


def test_a_large_batch_shares_words_without_confusing_or_leaking_them():
    rng = np.random.default_rng(2)
    texts = ["".join(map(chr, rng.integers(0x4E00, 0x4E40, 40))) + "猫が" for _ in range(3000)]
    tagger = particle_tagger(user_words=map(chr, range(0x4E00, 0x4E10)))
    sentences = tagger.segment_batch(texts)
    assert sentences == Segmenter._segment_many(tagger, texts)
    shared, fresh = sentences[5][-1], "".join(["が", "が"])
    del sentences
    assert sys.getrefcount(shared) == sys.getrefcount(fresh)
    assert gc.isenabled()


def test_a_line_of_a_million_characters():
    assert particle_tagger().segment("雨が降る、" * 240_000) == ["雨", "が", "降る", "、"] * 240_000


def test_huge_scores_saturate():
    for score, expected in ((1e6, ["あ"] * 9), (-1e6, ["あ" * 9])):
        rows = {(ord("あ"),) * length: [score] * 8 for length in (1, 2, 3)}
        assert Tagger(0, patterns_of(rows), NO_PATTERNS).segment("あ" * 9) == expected


def test_repeated_keys_add_up():
    patterns = Patterns.from_rows(np.array([[ord("が")]] * 2), np.array([[0, 0, 0, 0.75]] * 2))
    assert Tagger(-1, patterns, NO_PATTERNS).segment("猫が") == ["猫", "が"]


@pytest.mark.parametrize(
    "rows", [{(1,) * 9: [1]}, {(1,): [1] * 9}, {(PADDING,): [1]}, {(1,): [np.nan]}, {(-1,): [1]}]
)
def test_bad_patterns_are_refused(rows):
    with pytest.raises(ValueError, match="pattern"):
        Tagger(0, patterns_of(rows), NO_PATTERNS)


@pytest.mark.parametrize("symbols", [False, True])
def test_saving_and_loading(tmp_path, symbols):
    text = random_text(np.random.default_rng(3), 500)
    random_tagger(symbols).save(tmp_path / "model")
    loaded = Tagger.load(tmp_path / "model")
    assert loaded.confidence(text) == random_tagger(symbols).confidence(text)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()
    with pytest.raises(KiremeError, match="exists"):
        loaded.save(tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("symbol.parents", lambda array: array + 1),
        ("symbol.parents", lambda array: array - 1),
        ("symbol.parents", lambda array: np.r_[np.int32(2**31 - 1), array[1:]]),
        ("symbol.parents", lambda array: array[:-1]),
        ("symbol.parents", lambda array: array.astype(np.float32)),
        ("symbol.symbols", lambda array: -array),
        ("symbol.symbols", lambda array: array * 0),
        ("symbol.symbols", lambda array: array[None]),
        ("symbol.columns", lambda array: ~array),
        ("symbol.scores", lambda array: array[:0]),
        ("script.symbols", lambda array: array + 9),
        ("script.scores", None),
    ],
)
def test_a_corrupt_model_is_refused(tmp_path, name, damage):
    random_tagger().save(tmp_path / "model")
    header, arrays = read_archive(tmp_path / "model", TaggerHeader)
    array = arrays.pop(name)
    write_archive(tmp_path / "bad", header, arrays | ({name: damage(array)} if damage else {}))
    with pytest.raises(KiremeError, match="bad is corrupt"):
        Tagger.load(tmp_path / "bad")
