"""What every segmenter promises, on the fast model and on one that only scores gaps."""

import math
import pickle
from collections import Counter
from itertools import accumulate, compress, product

import numpy as np
import pytest
from hypothesis import given

from kireme.errors import KiremeError
from kireme.text.tokens import Token
from tests.segmenter.models import CodeScores, particle_tagger
from tests.text.strategies import any_text, quick

TEXT = "北口の商店街は静か"
both = pytest.mark.parametrize("make", [particle_tagger, CodeScores])


@pytest.mark.parametrize("segmenter", [particle_tagger(), CodeScores()], ids=["tagger", "base"])
@quick
@given(any_text)
def test_tokens_are_lossless(segmenter, text):
    tokens = segmenter.tokenize(text)
    assert "".join(token.surface for token in tokens) == text
    assert all(token.surface == text[token.start : token.end] != "" for token in tokens)
    assert segmenter.segment(text) == [token.surface for token in tokens if not token.is_space]


def test_tokens_and_confidence():
    tagger = particle_tagger()
    assert tagger.tokenize("猫が 寝る") == [
        Token("猫", 0, 1),
        Token("が", 1, 2),
        Token(" ", 2, 3),
        Token("寝る", 3, 5),
    ]
    offsets, probabilities = zip(*tagger.confidence("猫が 寝る"), strict=True)
    assert offsets == (1, 2, 3, 5)
    assert probabilities == pytest.approx((1 / (1 + math.exp(-2)), 1, 1, 1))
    assert tagger.tokenize("") == tagger.confidence("") == tagger.segment(" \t\n") == []


@both
@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_is_its_texts_one_by_one(make, threads):
    segmenter = make()
    segmenter.batch_characters = 30
    texts = [TEXT, "", " ", "猫が\n寝る\n", "\n", "PC を買う。"] * 7
    assert segmenter.segment_batch(iter(texts), threads) == list(map(segmenter.segment, texts))
    assert segmenter.segment_batch([], threads) == []


@both
def test_one_string_is_not_a_list(make):
    with pytest.raises(TypeError, match="list of texts"):
        make().segment_batch(TEXT)
    with pytest.raises(TypeError, match="list of words"):
        make(user_words="商店")


@both
def test_granularity_never_overrules_the_rules(make):
    assert make(granularity=1e9).segment("猫がPC、") == ["猫", "が", "PC", "、"]
    assert make(granularity=-1e9).segment("猫がPC、") == ["猫が", "PC", "、"]
    with pytest.raises(ValueError, match="finite"):
        make(granularity=math.nan)


def test_without_rules_only_white_space_forces_a_cut():
    assert CodeScores(rules=False, granularity=-9).segment("猫がPC、 寝る") == ["猫がPC、", "寝る"]
    assert CodeScores(rules=False, granularity=9).segment("PC") == ["P", "C"]


@pytest.mark.parametrize("text", [TEXT[:7], "猫、 犬が", "。", ""])
def test_nbest_matches_enumeration(text):
    segmenter = CodeScores()
    cut = 1 / (1 + np.exp(-segmenter.cut_log_odds([text])[0].astype(float)))
    chances = [np.where(cuts, cut, 1 - cut).prod() for cuts in product([0, 1], repeat=len(cut))]
    expected = sorted(filter(None, chances), reverse=True)[:20]
    found = segmenter.nbest(text, 20)
    assert [math.exp(score) for _, score in found] == pytest.approx(expected)
    assert found[0].words == segmenter.segment(text)
    assert len({tuple(words) for words, _ in found}) == len(found)
    if text.isalpha():
        for words, score in found:
            cuts = np.isin(range(len(cut)), [0, *accumulate(map(len, words))])
            assert math.exp(score) == pytest.approx(np.where(cuts, cut, 1 - cut).prod())


@both
def test_a_sample_depends_on_its_seed_alone(make):
    segmenter = make()
    first = [segmenter.sample(TEXT, seed) for seed in range(10)]
    assert first == [segmenter.sample(TEXT, seed) for seed in reversed(range(10))][::-1]
    assert len(set(map(tuple, first))) > 3
    assert segmenter.sample(TEXT, 1, temperature=0) == segmenter.segment(TEXT)


def test_samples_follow_the_probabilities():
    tagger = particle_tagger()
    counts = Counter(tuple(tagger.sample("子猫が", seed)) for seed in range(2000))
    for words, score in tagger.nbest("子猫が", 4):
        assert counts[tuple(words)] / 2000 == pytest.approx(math.exp(score), abs=0.03)


@both
@pytest.mark.parametrize("granularity", [-50, 50])
@pytest.mark.parametrize(
    ("words", "text", "whole"),
    [
        (["1,4-ジオキサン"], "溶媒に1,4-ジオキサンを使う", ["1,4-ジオキサン"]),
        (
            ["Blue Sky笔记", "玛丽·居里"],
            "用Blue Sky笔记记玛丽·居里 的",
            ["Blue Sky笔记", "玛丽·居里"],
        ),
        (["QX7エンジン"], "新型ＱＸ7ｴﾝｼンとＱＸ７エンジン", ["ＱＸ７エンジン"]),
        (["東京", "東京都", "京都府"], "東京都府と京都府", ["東京都", "京都府"]),
        (["のは", "\x00の"], "のはのは\x00の", ["のは", "のは", "\x00の"]),
        (["AI", "Fi", "20"], "MAILとAIとWi-Fiと2020", ["AI", "Fi"]),
        (["山か"], "山か\u3099と山かと", ["山か"]),
    ],
)
def test_user_words_win(make, granularity, words, text, whole):
    segmenter = make(user_words=words, granularity=granularity)
    for found in (
        segmenter.segment(text),
        segmenter.sample(text, 0, temperature=100),
        segmenter.nbest(text, 3)[-1].words,
        segmenter.wakati(text, "||").decode().split("||"),
    ):
        assert list(compress(found, (word in whole for word in found))) == whole


@pytest.mark.parametrize("word", ["あ" * 256, "二\n行"])
def test_impossible_user_words_are_refused(word):
    with pytest.raises(KiremeError, match="one line of at most 255"):
        CodeScores(user_words=[word])


@both
def test_pickling_keeps_the_options(make):
    segmenter = make(user_words=["北口の"], granularity=1.5)
    copy, tokens = pickle.loads(pickle.dumps((segmenter, segmenter.tokenize(TEXT))))
    assert copy.tokenize(TEXT) == tokens
    assert copy.segment(TEXT)[0] == "北口の"
