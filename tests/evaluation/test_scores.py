from dataclasses import astuple

import pytest

from kireme.errors import KiremeError
from kireme.evaluation.scores import score_segmentation, score_segmenter
from tests.segmenter.models import particle_tagger


def sentences(*lines):
    return [line.split("|") for line in lines]


def test_a_case_worked_by_hand():
    scores = score_segmentation(sentences("ab|c|d", "c|ab"), sentences("a|b|c|d", "cab"))
    assert astuple(scores.word) == pytest.approx((40, 40, 40))  # c and d, of five each
    assert astuple(scores.boundary) == pytest.approx((200 / 3,) * 3)  # two of three each
    assert astuple(scores.type) == pytest.approx((40, 200 / 3, 50))  # c and d, of five and three


def test_a_word_must_be_in_the_right_place():
    scores = score_segmentation(sentences("a|aa"), sentences("aa|a"))
    assert (scores.word.f1, scores.boundary.f1, scores.type.f1) == (0, 0, 100)


def test_sentences_without_boundaries():
    assert score_segmentation(sentences("ab"), sentences("ab")).boundary.f1 == 100
    assert astuple(score_segmentation(sentences("a|b"), sentences("ab")).boundary) == (0, 0, 0)


def test_white_space_is_ignored():
    assert score_segmentation(sentences("a b| |c"), sentences("ab|c")).word.f1 == 100


def test_a_segmenter_sees_no_spaces():
    scores = score_segmenter(particle_tagger(), sentences("子|猫|が|寝 る"))
    assert astuple(scores.word)[:2] == pytest.approx((200 / 3, 50))


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (["a", "b|c"], ["a", "b|d"], "line 2: .* number 2: 'c' in the gold, 'd' in the prediction"),
        (["a|b"], ["a"], "line 1: the characters differ"),
        (["が"], ["か\u3099"], "line 1: .*normalisation"),
        (["a", "b"], ["a"], "line 2: the prediction ends"),
        (["a"], ["a", "b"], "line 2: the gold ends"),
        ([], [], "no words"),
    ],
)
def test_different_texts_are_an_error(gold, predicted, message):
    with pytest.raises(KiremeError, match=message):
        score_segmentation(sentences(*gold), sentences(*predicted))
