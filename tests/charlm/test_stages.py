import numpy as np
import pytest
import torch

from kireme.charlm.boundary import BoundaryEstimator, BoundarySegmenter
from kireme.charlm.entropy import EntropySegmenter, Thresholds

TEXT = "あい雨うえ"  # 雨 is three tokens


def states_after(lm, prefix, *more):
    return lm.network(torch.tensor([[lm.alphabet.bos, *lm.alphabet.encode(prefix), *more]]))[:, -1]


def test_a_cut_needs_both_thresholds():
    entropies = np.array([4.0, 3.0, 1.0, 0.1, 0.2, 2.0, 1.9])
    cuts = Thresholds(alpha=0.7, beta=0.3).margins(entropies) > 0
    assert cuts[1:].tolist() == [True, False, False, False, True, True]


@torch.no_grad()
def test_entropies_are_per_character_and_start_at_bos(toy_lm):
    logits = [toy_lm.network.logits(states_after(toy_lm, TEXT[:n])) for n in range(len(TEXT) + 1)]
    expected = torch.distributions.Categorical(logits=torch.cat(logits)).entropy()
    _, found = EntropySegmenter(toy_lm, Thresholds()).entropies(["かき", TEXT])
    assert found.tolist() == pytest.approx(expected.tolist(), abs=1e-4)


@torch.no_grad()
def test_the_estimator_reads_the_states_around_a_gap(toy_lm):
    estimator = BoundaryEstimator(toy_lm.network.config.width, 8)
    h = [states_after(toy_lm, TEXT[:n]) for n in range(len(TEXT) + 1)]
    expected = [float(estimator(*h[n - 1 : n + 2])) for n in range(1, len(TEXT))]
    _, found = BoundarySegmenter(toy_lm, estimator).cut_log_odds(["かき", TEXT])
    assert found[1:-1].tolist() == pytest.approx(expected, abs=1e-4)
