import math
from itertools import pairwise

import numpy as np
import pytest
import torch

from kireme.text.rules import gap_rules
from kireme.transformer.gpt2 import Gpt2, Gpt2Config
from kireme.wordlm.beam import BeamConfig, search
from kireme.wordlm.lattice import build_lattice
from kireme.wordlm.vocabulary import Vocabulary

WORDS = ["あい", "いう", "あいう", "うえ", "えあ", "い雨", "うえあい"]
TEXTS = ["あいうえあいう", "う", "あい雨うえ", "えあいうえ"]


@pytest.fixture
def vocabulary(toy_lm):
    return Vocabulary(toy_lm.alphabet, WORDS, [1] * (len(toy_lm.alphabet) + len(WORDS)))


@pytest.fixture(params=range(3))
def model(request, vocabulary):
    torch.manual_seed(request.param)
    config = Gpt2Config(vocab_size=len(vocabulary), context=16, width=16, layers=2, heads=2)
    return Gpt2(config).requires_grad_(False)


def next_log_p(model, vocabulary, words):
    tokens = [0, *(token for word in words for token in vocabulary.spell(word))]
    return model.logits(model(torch.tensor([tokens])))[0].log_softmax(-1), tokens


def path_score(model, vocabulary, words, *ending):
    log_p, tokens = next_log_p(model, vocabulary, words)
    return sum(float(log_p[n, token]) for n, token in enumerate([*tokens[1:], *ending]))


def first_words(text):
    return [text[0], *(word for word in WORDS if text.startswith(word))]


def all_paths(text):
    if not text:
        return [[]]
    return [[word, *rest] for word in first_words(text) for rest in all_paths(text[len(word) :])]


def run(model, vocabulary, texts, cut_logits=None, **config):
    lattice = build_lattice(vocabulary, texts, list(map(gap_rules, texts)))
    beams = search(model, lattice, BeamConfig(**config), bos=0, eos=1, cut_logits=cut_logits)
    paths = []
    for row, text in enumerate(texts):
        cuts = np.flatnonzero(np.isin(lattice.nodes[row], beams.best_path(row)))
        paths.append([text[a:b] for a, b in pairwise(cuts)])
    return paths, beams


def test_unpruned_search_equals_exhaustive_search(model, vocabulary):
    paths, beams = run(model, vocabulary, TEXTS, width=64, prune_ratio=0)
    for text, path, finals in zip(TEXTS, paths, beams.finals, strict=True):
        scores = {tuple(p): path_score(model, vocabulary, p, 1) for p in all_paths(text)}
        assert tuple(path) == max(scores, key=scores.get)
        found = sorted(finals[finals > -np.inf].tolist())
        assert found == pytest.approx(sorted(scores.values()), abs=1e-3)


@pytest.mark.parametrize(("width", "ratio"), [(1, 0), (2, 0), (1, 0.01), (3, 0.2), (2, 1)])
def test_both_prunings_equal_their_definitions(model, vocabulary, width, ratio):
    text = "あいうえあいうえあ"
    ending_at = {0: [[]]}
    for start in range(len(text) + 1):
        kept = sorted(ending_at.get(start, []), key=lambda p: -path_score(model, vocabulary, p))
        for path in kept[:width] if start < len(text) else []:
            log_p = next_log_p(model, vocabulary, path)[0][-1]
            leaving = {
                w: math.exp(log_p[vocabulary.spell(w)[0]]) for w in first_words(text[start:])
            }
            for word, probability in leaving.items():
                if probability >= ratio * max(leaving.values()):
                    ending_at.setdefault(start + len(word), []).append([*path, word])
    expected = max(kept[:width], key=lambda p: path_score(model, vocabulary, p, 1))
    assert run(model, vocabulary, [text, "うえ"], width=width, prune_ratio=ratio)[0][0] == expected


def test_guidance_adds_the_log_odds_of_each_cut(model, vocabulary):
    text, logits = TEXTS[0], np.random.default_rng(0).normal(0, 9, (1, 8)).astype(np.float32)

    def guided(path):
        cuts = np.cumsum([len(word) for word in path])[:-1]
        return path_score(model, vocabulary, path, 1) + 0.5 * logits[0, cuts].sum()

    paths, _ = run(model, vocabulary, [text], logits, width=64, prune_ratio=0, guidance=0.5)
    assert paths == [max(all_paths(text), key=guided)]


def test_a_margin_is_the_lead_over_the_other_reading(model, vocabulary):
    _, beams = run(model, vocabulary, ["あい"], prune_ratio=0)
    lead = path_score(model, vocabulary, ["あい"]) - path_score(model, vocabulary, ["あ", "い"])
    assert beams.margins()[0, 1] == pytest.approx(min(abs(lead), 20), abs=1e-3)


def test_no_word_crosses_a_forced_cut_or_splits_a_unit(toy_lm):
    words = ["あ。", "ab", "abc", "あい"]
    vocabulary = Vocabulary(toy_lm.alphabet, words, [1] * (len(toy_lm.alphabet) + 4))
    edges = build_lattice(vocabulary, ["あ。abcあい"], [gap_rules("あ。abcあい")]).edges
    assert [word for word in words if vocabulary.ids[word] in edges] == ["abc", "あい"]
