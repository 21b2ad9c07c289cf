import pickle
import warnings

import numpy as np
import pytest

import kireme
from kireme.errors import KiremeError
from kireme.evaluation.scores import score_segmenter
from kireme.formats.labels import Labelled
from kireme.learner import LabelWarning, adapt, learn, suggest
from kireme.learner import traits as trait
from kireme.learner.corpus import Corpus
from kireme.learner.minimizing import minimize
from kireme.learner.roles import ROLES, Block, RoleMap, spreads
from kireme.segmenter.summary import Summary
from tests.learner import made_up
from tests.segmenter.models import CodeScores, particle_tagger, patterns_of

TEXT = made_up.lines(2000)


@pytest.fixture(scope="module")
def model():
    return learn(TEXT)


def other_standard(count, seed):
    """A verb's last letter is a word of its own."""
    return [
        [*words, verb[:-1], verb[-1], stop] for *words, verb, stop in made_up.sentences(count, seed)
    ]


def f1(tagger, gold):
    return score_segmenter(tagger, gold).word.f1


def test_a_few_sentences_carry_a_standard_over_to_other_words(model):
    labels = other_standard(20, seed=2)
    labelled_stems = {words[-3] for words in labels}
    unseen = [words for words in other_standard(400, seed=1) if words[-3] not in labelled_stems]
    assert f1(model, unseen) < 85
    assert f1(adapt(model, labels), unseen) > 92
    assert f1(adapt(model, labels), labels) == 100


def test_marks_alone_teach_a_standard(model):
    labels = [
        f"{''.join(words)}[[{stem} {ending}]]。"
        for *words, stem, ending, _ in other_standard(150, 2)
    ]
    assert f1(adapt(model, labels), other_standard(200, seed=1)) > 95


def test_one_mark_fixes_its_word_and_little_else(model):
    gold = made_up.sentences(200, seed=1)
    first, second, *rest = next(words for words in gold if len(words[1]) > 1)
    corrected = adapt(model, [f"[[{first}{second}]]{''.join(rest)}"])
    assert corrected.segment(first + second + "".join(rest)) == [first + second, *rest]
    assert f1(corrected, gold) > f1(model, gold) - 2


def test_a_saved_model_is_corrected_as_its_corpus_would_be(model, tmp_path):
    labels = other_standard(20, seed=2)
    model.save(tmp_path / "raw")
    adapt(kireme.load(tmp_path / "raw"), labels).save(tmp_path / "later")
    learn(TEXT, labels=map(" ".join, labels)).save(tmp_path / "at once")
    assert (tmp_path / "later").read_bytes() == (tmp_path / "at once").read_bytes()


def test_a_corrected_model_can_be_corrected_again(model):
    once = pickle.loads(pickle.dumps(adapt(model, other_standard(200, seed=2))))
    twice = adapt(once, other_standard(2, seed=3))
    assert f1(twice, other_standard(200, seed=1)) > 95
    verb = made_up.sentences(1)[0][-2]
    assert verb in model.word_counts()
    assert verb not in twice.word_counts()
    assert verb[:-1] in twice.word_counts()


def test_a_model_without_a_summary_learns_from_the_labels_alone():
    adapted = adapt(particle_tagger(), made_up.sentences(500))
    assert f1(adapted, made_up.sentences(100, seed=1)) > 95


def test_labels_that_cannot_work_are_reported(model):
    with pytest.warns(LabelWarning, match="overrule 2 of"):
        adapt(model, [[*made_up.sentences(1)[0], "一・七", "か"]])
    with pytest.warns(LabelWarning, match="never seen"):
        adapt(model, ["แมว นอน บน โต๊ะ"])
    with pytest.raises(KiremeError, match="teach nothing"):
        adapt(model, ["abc 123 。"])
    with pytest.raises(KiremeError, match="only a model that learn wrote"):
        adapt(CodeScores(), ["猫 が"])
    with pytest.raises(TypeError, match="not one string"):
        adapt(model, "猫 が")


@pytest.mark.parametrize("labels", [[], [Labelled.from_words(["猫" * 3_000_001])]])
def test_no_labels_or_too_many_are_refused_before_the_corpus_is_read(labels):
    with pytest.raises(KiremeError, match="characters of labels"):
        learn((pytest.fail("read") for _ in "x"), labels=labels)


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize(
    "label", ["猫 が", " [[猫が]] 寝る ", "\ud800 猫\0 が ね", "あ" * 30 + " い"]
)
def test_odd_labels_on_a_tiny_corpus(label, symbols):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        tagger = learn(["猫"], labels=[label], symbols=symbols)
    assert "".join(tagger.segment("猫が寝る")) == "猫が寝る"


def test_a_damaged_summary_is_one_error():
    tagger = particle_tagger(summary=Summary(*np.zeros((2, 9), np.uint8)))
    for use in (tagger.word_counts, lambda: adapt(tagger, ["猫 が"])):
        with pytest.raises(KiremeError, match="corrupt"):
            use()


def test_suggestions_are_distinct_lines_that_show_different_words(model):
    chosen = suggest(model, TEXT * 2, 30)
    assert len(set(chosen)) == 30
    assert set(chosen) <= set(TEXT)

    def vocabulary(lines):
        return len(set().union(*model.segment_batch(lines)))

    assert vocabulary(chosen) > 1.2 * vocabulary(TEXT[:30])
    done = map(" ".join, model.segment_batch(chosen))
    assert not set(suggest(model, TEXT, 30, done=done)) & set(chosen)
    assert suggest(model, ["猫 が"], 5, done=["猫が"]) == []


def test_traits_match_a_count_by_hand():
    corpus = Corpus.from_passages(["abab", "abc"], symbols=True)
    patterns = patterns_of({(ord("a"), ord("b")): [0.0]})
    cuts = np.float32([1, 1, 0, 1, 0, 1, 1, 1, 0, 0, 1])  # ab|ab and abc
    measured = trait.measure_traits(patterns, corpus, cuts)[2] * trait.STEPS
    counts, entropies, shares = np.log([4, 3]), [np.log(3), 0.6365], [2 / 3, 1]
    assert measured[trait.COUNT : 7] == pytest.approx([*counts, *entropies, *shares], abs=0.07)


def test_a_role_map_and_its_transpose_agree():
    rng = np.random.default_rng(0)
    block = Block(np.arange(3, 9), rng.random((6, 4), np.float32), spreads(1))
    features = RoleMap(
        rng.integers(1, 9, 20), rng.integers(7, size=(20, 3), dtype="i4"), 7, [block]
    )
    weights, rows = rng.random((11, ROLES), np.float32), rng.random((20, 16), np.float32)
    forwards = (features.rows(weights) * rows).sum()
    assert forwards == pytest.approx((features.transposed(rows) * weights).sum(), rel=1e-4)


def test_minimize_solves_a_quadratic():
    rng = np.random.default_rng(0)
    matrix, target = rng.normal(size=(30, 8)), rng.normal(size=30)

    def objective(point):
        residual = matrix @ point - target
        return residual @ residual / 2, matrix.T @ residual

    assert minimize(objective, np.ones(8)) == pytest.approx(
        np.linalg.lstsq(matrix, target)[0], abs=0.01
    )
