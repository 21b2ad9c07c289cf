"""The sample, the n-gram index, the cues and the revisions, against plain Python."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from kireme.learner.corpus import LONGEST_PASSAGE, Corpus, sample_passages
from kireme.learner.cues import branching_entropy
from kireme.learner.ngrams import NONE, index_ngrams
from kireme.learner.revision import bound_gaps, loose_gaps
from tests.learner import made_up


def sample(lines, most_characters=10**6, seed=0):
    return sample_passages(lines, seed=seed, symbols=False, most_characters=most_characters)


def test_spaces_end_passages_and_repeats_count_once():
    assert sorted(sample(["猫 犬\u3000猫", "第1話", "第22話"])) == ["犬", "猫", "第1話"]


def test_long_lines_lose_no_text():
    line = "".join(chr(0x4E00 + number) for number in range(1000)) + "。猫！"
    passages = sample([line])
    assert max(map(len, passages)) <= LONGEST_PASSAGE
    assert "".join(sorted(passages, key=line.index)) == line


def test_a_sample_is_bounded_even_and_blind_to_order():
    lines = made_up.lines(3000)
    passages = sample(lines, 5000)
    assert 5000 <= sum(map(len, passages)) < 5030
    assert 0.4 < np.mean([lines.index(passage) for passage in passages]) / len(lines) < 0.6
    assert passages == sample(reversed(lines), 5000) == sample(lines)[: len(passages)]
    assert passages != sample(lines, 5000, seed=1)


def test_ngrams_share_an_id_exactly_when_they_are_equal():
    values, barriers = np.random.default_rng(0).integers(3, size=200), [0, 7, 8, 90]
    ngrams = index_ngrams(values, np.array(barriers), 4)
    counts = Counter()
    for (last, start), number in np.ndenumerate(ngrams.ids):
        end = start + last + 1
        assert (number == NONE) == any(start < gap < end for gap in [*barriers, len(values)])
        if number != NONE:
            assert ngrams.spell(values, np.array([number]))[0].tolist() == list(values[start:end])
            counts[tuple(values[start:end])] += 1
    assert sorted(ngrams.counts[1:]) == sorted(counts.values())


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("length", [1, 2, 3])
def test_branching_entropy_matches_counting(length, backwards):
    passages = made_up.lines(60)
    corpus = Corpus.from_passages(passages, symbols=False)
    text = "".join(f" {passage} " for passage in passages)
    starts = [
        start for start in range(len(text) - length) if " " not in text[start : start + length]
    ]
    neighbours = defaultdict(Counter)
    for start in starts:
        neighbour = text[start - 1 if backwards else start + length]
        neighbours[text[start : start + length]][neighbour] += 1

    def entropy(counts):
        total = counts.total()
        return (
            sum(n / total * math.log(total / n) for n in counts.values()) if total > 1 else np.nan
        )

    ngrams = index_ngrams(corpus.symbols, corpus.starts, 4)
    expected = [entropy(neighbours[text[start : start + length]]) for start in starts]
    actual = branching_entropy(ngrams, length, backwards=backwards)[starts]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def pairs_around(find, segmented, **options):
    """The two characters around each gap that a revision picks."""
    corpus = Corpus.from_passages([line.replace("|", "") for line in segmented], symbols=False)
    words = [word for line in segmented for word in [" ", *line.split("|"), " "]]
    text, cuts = "".join(words), np.array([not i for word in words for i in range(len(word))])
    ngrams = index_ngrams(corpus.symbols, np.flatnonzero(corpus.forced), 8)
    gaps = find(ngrams, cuts, **options)
    return {text[gap - 1 : gap + 1] for gap in gaps if not corpus.forced[gap]}


def test_a_word_that_needs_the_next_is_bound_to_it():
    segmented = [f"こ|の|{noun}" for noun in "猫犬鳥魚山川"]
    assert pairs_around(bound_gaps, segmented, share=0.5, cohesion=0.5) == {"この"}


def test_a_word_made_of_free_words_is_loose():
    segmented = ["猫|がある", "学校"] * 5 + ["犬|が|寝る", "本|も|ある"] * 50
    assert pairs_around(loose_gaps, segmented, cohesion=0.3) == {"があ"}
