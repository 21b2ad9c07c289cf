import math
import pickle

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import kireme
from kireme.evaluation.scores import score_segmenter
from tests import toy

A, B, C = toy.WORDS[:3]


@pytest.fixture(scope="module", params=["entropy", "boundary", "word"])
def stage(request, run_folder):
    return kireme.load(run_folder, stage=request.param)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text(st.characters() | st.sampled_from(toy.LETTERS + " \n\ud800"), max_size=40))
def test_tokens_join_to_any_text(stage, text):
    tokens = stage.tokenize(text)
    assert "".join(token.surface for token in tokens) == text
    assert all(text[t.start : t.end] == t.surface != "" for t in tokens)


def test_text_rules_and_user_words_hold(run_folder):
    model = kireme.load(run_folder, user_words=[A[1:] + B])
    text = f"{A}{B}ＰＣ1,280.5👩🏽‍🍳{C}"
    assert model.segment(text) == [A[0], A[1:] + B, "ＰＣ", "1,280.5", "👩🏽‍🍳", C]


def test_batches_and_pickles_give_what_single_calls_do(stage):
    texts = [*toy.lines(8, seed=3), "", " ", "雨"]
    assert pickle.loads(pickle.dumps(stage)).segment_batch(texts) == list(map(stage.segment, texts))


def test_text_past_the_context_is_segmented_and_scored(word_lm):
    words = [word for sentence in toy.sentences(60, seed=4) for word in sentence]
    assert score_segmenter(word_lm, [words]).word.f1 > 85
    bits = word_lm.surprisal(words)
    assert len(bits) == len(words) and 3 < sum(bits) / len(bits) < 9
    assert 1.4 < word_lm.bits_per_character(["".join(words)]) < 3


@torch.no_grad()
def test_surprisal_is_minus_log2_of_the_softmax(word_lm):
    ids, network = word_lm.vocabulary.ids, word_lm.network
    tokens = [0, ids[A], *word_lm.lm.alphabet.spell("雨"), ids[B], ids[C]]
    log_p = network.logits(network(torch.tensor([tokens[:-1]])))[0].log_softmax(-1)
    bits = (-log_p[range(6), tokens[1:]] / math.log(2)).tolist()
    expected = [bits[0], sum(bits[1:4]), bits[4] + bits[5]]
    assert word_lm.surprisal([A, "雨", B + C]) == pytest.approx(expected, abs=1e-3)
    assert word_lm.surprisal([]) == []


def test_score_gives_white_space_to_the_next_word(word_lm):
    first, space, second = word_lm.surprisal([A, " ", B])
    assert word_lm.score(f"{A} {B}") == [
        (A, pytest.approx(first)),
        (B, pytest.approx(space + second)),
    ]


def test_summing_the_beam_tightens_bits_per_character(word_lm):
    texts = toy.lines(40, seed=5)
    one, many = (word_lm.bits_per_character(texts, width=width) for width in (1, 8))
    assert many < one < 1.25 * word_lm.lm.bits_per_character(texts)


def test_generation_follows_the_seed_and_speaks_the_language(word_lm):
    texts = word_lm.generate_batch([A] * 20, seed=1, top_p=0.8)
    assert texts == word_lm.generate_batch([A] * 20, seed=1, top_p=0.8)
    assert texts != word_lm.generate_batch([A] * 20, seed=2, top_p=0.8)
    assert all(text.startswith(A) for text in texts)
    words = [word for sentence in word_lm.segment_batch(texts) for word in sentence]
    assert sum(word in toy.WORDS for word in words) > 0.8 * len(words)
    assert word_lm.generate("ＰＣ", max_words=0) == "ＰＣ"


def test_a_model_that_has_generated_still_pickles(word_lm):
    text = word_lm.generate(seed=0)
    assert pickle.loads(pickle.dumps(word_lm)).generate(seed=0) == text


def test_added_words_become_tokens_and_leave_the_rest_alone(run_folder, word_lm, tmp_path):
    new = A + "のぬねぬ"
    model = kireme.add_words(run_folder, [new, B, new], tmp_path / "more")
    assert model.vocabulary.words == [*word_lm.vocabulary.words, new]
    assert model.network.wte.weight[:-1].equal(word_lm.network.wte.weight)
    assert model.surprisal([B, new])[1] < word_lm.surprisal([B, new])[1]
    assert new not in kireme.load(run_folder).vocabulary.ids
