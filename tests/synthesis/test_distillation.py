import math
from collections import Counter

import msgspec
import numpy as np
import pytest
import torch

from benchmarks import literal_distillation as literal
from kireme.charlm.boundary import BoundaryEstimator
from kireme.synthesis import losses
from kireme.synthesis.candidates import CandidateSampler, Position
from kireme.synthesis.distillation import Distillation, sample_cuts
from kireme.synthesis.nested import END, NestedLM
from kireme.synthesis.settings import choose_settings
from kireme.wordlm.vocabulary import Vocabulary
from tests import toy

TEXTS = [toy.WORDS[0] + "雨" + toy.WORDS[1], toy.lines(1, seed=2)[0], "あ"]


@pytest.fixture(params=[False, True], ids=["paper", "anchored"])
def task(request, toy_lm):
    torch.manual_seed(0)
    estimator = BoundaryEstimator(toy_lm.network.config.width, 8)
    nested = NestedLM(toy_lm, anchored=request.param)
    for weight in [estimator.unseen, *nested.parameters()]:
        weight.data += 0.02 * torch.randn_like(weight)
    settings = choose_settings("paper", "full", {"nested.candidates": 9, "nested.word_length": 4})
    return Distillation(toy_lm, estimator, nested, settings, batch=None)


def test_distillation_loss_worked_by_hand():
    # At τ = 2 these logits soften to (3/4, 1/4) and (1/2, 1/2); the third candidate is absent.
    teacher = torch.tensor([[math.log(9), 0, -math.inf]])
    student = torch.tensor([[5.0, 5.0, -math.inf]])
    expected = 4 * (0.75 * math.log(1.5) + 0.25 * math.log(0.5))
    assert losses.distillation_loss(student, teacher, temperature=2).item() == pytest.approx(
        expected
    )
    assert losses.entropy(student).item() == pytest.approx(math.log(2))


@torch.no_grad()
def test_teacher_weights_worked_by_hand(toy_lm):
    estimator = BoundaryEstimator(toy_lm.network.config.width, 8)
    estimator.output.weight.zero_()
    estimator.output.bias.fill_(math.log(0.2 / 0.8))  # every cut has probability 0.2
    text = "あいうえお"
    positions = [Position(0, 0, "あい"), Position(0, 2, "うえお"), Position(0, 5, END)]
    teacher = losses.weigh(CandidateSampler(toy_lm, [text]).sample(positions, 1, 3), estimator)

    tokens = torch.tensor(toy_lm.spell_out(text)[0])
    p = toy_lm.network.logits(toy_lm.network(tokens[None]))[0].softmax(-1)[range(6), tokens[1:]]
    weights = [p[:2].prod() * 0.8 * 0.2, p[2:5].prod() * 0.2 * 0.8 * 0.8 * 0.2, p[5] * 0.2]
    torch.testing.assert_close(teacher.logits[:, 0], torch.stack(weights).log())
    each = -0.2 * math.log(0.2)
    assert teacher.cut_entropies.tolist() == pytest.approx([each / 2, each, each])


def test_shared_work_gives_the_literal_algorithms_loss_and_gradients(task):
    candidates, lengths = task.draw(TEXTS)
    ours, _ = task.loss(candidates, lengths)
    expected, rows = 0, iter(candidates.words)
    for length in lengths:
        own = [next(rows) for _ in range(length)]
        words, settings = [row[0] for row in own], task.settings.nested
        loss = literal.text_loss(task.lm, task.estimator, task.nested, settings, words, own)
        expected = expected + loss * length / sum(lengths)
    torch.testing.assert_close(ours, expected, rtol=1e-4, atol=1e-4)
    gradients = [torch.autograd.grad(loss, list(task.parameters())) for loss in (ours, expected)]
    torch.testing.assert_close(*gradients, rtol=1e-2, atol=2e-3)


@torch.no_grad()
def test_sampled_characters_of_several_bytes_are_weighed_whole(task):
    # Make the LM spell 雨 in bytes a good part of the time.
    network, spelling = task.lm.network, task.lm.alphabet.spell("雨")
    plain = network.logits
    bonus = torch.zeros(network.config.vocab_size).index_fill(0, torch.tensor(spelling), 1)
    network.logits = lambda states: 0.1 * plain(states) + 6 * bonus
    candidates = CandidateSampler(task.lm, ["あい"]).sample([Position(0, 1, "い")] * 40, 9, 4)
    assert any("雨" in word for row in candidates.words for word in row)
    for row, logits in zip(
        candidates.words, losses.weigh(candidates, task.estimator).logits, strict=True
    ):
        expected = [literal.teacher_logit(task.lm, task.estimator, "あ", word)[0] for word in row]
        torch.testing.assert_close(logits[: len(row)], torch.stack(expected), atol=1e-3, rtol=0)


def test_candidates_are_distinct_prefixes_led_by_the_texts_words(task):
    candidates, lengths = task.draw(TEXTS)
    own = [row[0] for row in candidates.words]
    assert "".join(own) == "".join(TEXTS)
    assert [own[end - 1] for end in np.cumsum(lengths)] == [END] * 3
    for row in candidates.words:
        assert len(set(row)) == len(row) == 9
        assert all(len(word) <= 4 and (len(word) < 2 or word[:-1] in row) for word in row[1:])


def test_candidates_are_drawn_as_the_literal_algorithm_draws_them(toy_lm):
    torch.manual_seed(0)
    context, word, draws = "".join(toy.WORDS[:4]), toy.WORDS[5], 300
    positions = [Position(0, len(context), word)] * draws
    ours = CandidateSampler(toy_lm, [context + word]).sample(positions, 6, 3).words
    theirs = [literal.sample_candidates(toy_lm, context, word, 6, 3) for _ in range(draws)]
    a, b = (Counter(word for row in rows for word in row) for rows in (ours, theirs))
    assert a[END] > 0.1 * draws
    assert max(abs(a[word] - b[word]) for word in a | b) < 0.12 * draws


def test_a_text_stops_early_at_the_limit_of_encoder_calls(task):
    nested = msgspec.structs.replace(task.settings.nested, encoder_calls=18)
    task.settings = msgspec.structs.replace(task.settings, nested=nested)
    assert task.draw(TEXTS[1:2])[1] == [2]


def test_long_words_are_split_at_their_likeliest_inner_cut():
    logits = np.array([0, -50, -40, -30, -45, -35, -60, 50, -50, 0.0])
    assert sample_cuts(logits, temperature=0.2, longest=3) == [0, 3, 5, 7, 9]


@torch.no_grad()
def test_nested_and_denested_logits_are_equal(task):
    words, alphabet = toy.WORDS, task.lm.alphabet
    vocabulary = Vocabulary(alphabet, words, [1] * (len(alphabet) + len(words)))
    sentence, others = [words[3], "あ", words[7], END], [END, "い", *words]
    nested = task.nested([[word, *others] for word in sentence], [4])[:, 1:]
    network = task.nested.denest(vocabulary)
    tokens = [alphabet.bos, *(vocabulary.spell(word)[0] for word in sentence[:-1])]
    columns = [alphabet.eos, *(vocabulary.spell(word)[0] for word in others[1:])]
    denested = network.logits(network(torch.tensor([tokens])))[0][:, columns]
    torch.testing.assert_close(denested, nested, atol=1e-3, rtol=0)
