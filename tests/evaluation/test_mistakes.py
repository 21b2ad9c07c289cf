import random

import numpy as np
import pytest

from kireme.evaluation.mistakes import commonest_mistakes, f1_intervals
from kireme.evaluation.scores import Pair, score_pairs


def pair(gold, predicted):
    return Pair(gold.split(), predicted.split())


def test_mistakes_by_kind_and_frequency():
    pairs = [pair("a b cd e", "ab c d e"), pair("x y a b", "xy ab"), pair("pq r", "p qr")]
    merges, splits, shifts = commonest_mistakes(pairs)
    assert merges == [(("a", "b"), ("ab",), 2), (("x", "y"), ("xy",), 1)]
    assert splits == [(("cd",), ("c", "d"), 1)]
    assert shifts == [(("pq", "r"), ("p", "qr"), 1)]
    assert commonest_mistakes(pairs, 1).merges == merges[:1]


def test_the_interval_matches_resampling_by_brute_force():
    rng = random.Random(0)
    pairs = [pair("a b cd e", rng.choice(["a b cd e", "ab cd e", "a bc de"])) for _ in range(40)]
    draws = [score_pairs(rng.choices(pairs, k=40)) for _ in range(600)]
    intervals = f1_intervals(pairs)
    for name in ("word", "boundary"):
        expected = np.percentile([getattr(draw, name).f1 for draw in draws], [2.5, 97.5])
        assert intervals[name] == pytest.approx(expected, abs=1.5)
    assert intervals == f1_intervals(pairs)


def test_a_perfect_prediction_leaves_no_doubt():
    assert set(f1_intervals([pair("ab", "ab")]).values()) == {(100, 100)}
