from collections import Counter

import pytest

from kireme.terms.finding import find_terms
from tests.segmenter.models import CodeScores, particle_tagger

LINES = ["子猫が寝る。", "ＰＣの横に子猫がいる", "12個はhttps://example.org/にある", "子猫が寝る。"]


def test_counts_are_those_of_the_segmentation_less_signs_numbers_and_links():
    model = particle_tagger()
    expected = Counter(word for line in LINES for word in model.segment(line))
    for word in ("。", "12", "https://example.org/"):
        del expected[word]
    assert {term.word: term.times for term in find_terms(model, LINES)} == expected


def test_confidence_is_the_probability_of_the_word_over_all_segmentations():
    model, text = CodeScores(), "春夏秋冬雪月花"
    for term in find_terms(model, [text]):
        candidates = model.nbest(text, 64)
        total = sum(2.718282**score for words, score in candidates if term.word in words)
        assert term.confidence == pytest.approx(total, rel=1e-4)


def test_a_phrase_of_common_words_ranks_below_a_rarer_word():
    lines = ["山、", "川、"] * 50 + ["山川、"] * 12 + ["霧氷、"] * 10
    assert [term.word for term in find_terms(particle_tagger(), lines, min_length=2)] == [
        "霧氷",
        "山川",
    ]
    chosen = find_terms(particle_tagger(user_words=["山川"]), lines, min_length=2)[0]
    assert (chosen.word, chosen.confidence) == ("山川", 1)


def test_known_rare_and_short_words_are_left_out():
    def words(**options):
        return {term.word for term in find_terms(particle_tagger(), LINES, **options)}

    assert words() - words(known=["pc", "子猫"]) == {"ＰＣ", "子猫"}
    assert words(min_count=2, min_length=2) == {"子猫", "寝る"}


def test_contexts_are_distinct_short_and_spread_over_the_corpus():
    lines = [f"{'、' * 30}{number}霧氷{'。' * 30}" for number in range(1, 100)]
    (term,) = find_terms(particle_tagger(), lines)
    assert [before.lstrip("、") for before, _ in term.contexts] == ["1", "16", "64"]
    assert {tuple(map(len, context)) for context in term.contexts} == {(16, 16)}
    assert len(find_terms(particle_tagger(), ["霧氷"] * 20)[0].contexts) == 1
