"""The compiled loops, against enumeration and plain NumPy."""

import itertools
from collections import Counter

import numpy as np
import pytest

from kireme.learner import lexicon as model
from kireme.learner.corpus import Corpus
from kireme.learner.features import Features
from kireme.learner.lanes import loader, positive_part, square_root, store, total
from kireme.learner.ngrams import index_ngrams
from kireme.learner.regression import fit, predict
from kireme.learner.sampler import Chain
from kireme.learner.spelling import ALONE, FIRST, LATER, unit_probabilities
from kireme.segmenter.patterns import REACH
from kireme.text.kernels import kernel
from tests.learner import made_up

load = loader(16)


@kernel
def mix(matrix, flat):
    row = (2 - load(matrix, 0)) * load(flat, 3) / square_root(positive_part(load(matrix, 1)) + 1)
    store(matrix, 2, row)
    return total(row)


def test_lanes_compute_like_numpy():
    rng = np.random.default_rng(0)
    matrix, flat = rng.standard_normal((3, 16), np.float32), rng.standard_normal(20, np.float32)
    expected = (2 - matrix[0]) * flat[3:19] / np.sqrt(matrix[1].clip(0) + 1)
    assert mix(matrix, flat) == pytest.approx(expected.sum(), abs=1e-4)
    np.testing.assert_allclose(matrix[2], expected, rtol=1e-5)


def start_chain(passages, longest=3):
    rng = np.random.default_rng(0)
    corpus = Corpus.from_passages(passages, symbols=False)
    autonomy = rng.standard_normal((longest, len(corpus)), np.float32)
    candidates = model.Candidates(corpus, autonomy, 0.5)
    return Chain(candidates, rng.random(len(corpus)) < 0.5, rng)


def path_mass(chain, shared_shapes, odds, cuts):
    """The probability of one segmentation, summed over classes, by the formula in `lexicon`."""
    lexicon = chain.lexicon
    transitions = lexicon.successors / lexicon.successors.sum(axis=1, keepdims=True)
    state = transitions[model.EDGE_CLASS].astype(float)
    for start, end in itertools.pairwise(cuts):
        last = end - start - 1
        spelt = unit_probabilities(chain.spelling, start)[FIRST if last else ALONE]
        for unit in range(start + 1, end):
            spelt *= unit_probabilities(chain.spelling, unit)[LATER]
        shape = lexicon.shapes[start, last]
        new = spelt * (lexicon.shape_counts[shape] + shared_shapes[shape])
        new /= lexicon.types + model.SHAPE_CONCENTRATION
        known = lexicon.word_counts[lexicon.rows[lexicon.words[start, last]]] - model.DISCOUNT
        emission = known.clip(0) + (model.CONCENTRATION + model.DISCOUNT * lexicon.types) * new
        emission /= lexicon.tokens + model.CONCENTRATION
        state = (state * emission * odds[end] * chain.candidates.weights[start, last]) @ transitions
    return state[model.EDGE_CLASS]


def test_draws_follow_the_enumerated_posterior():
    rng = np.random.default_rng(1)
    chain = start_chain(
        ["猫かな犬か", *("".join(rng.choice(list("猫犬かな"), 6)) for _ in range(80))]
    )
    starts, first, end = chain.candidates.corpus.starts, 1, 6
    odds = np.exp(rng.standard_normal(starts[-1], np.float32))

    def count_first_passage(change):
        model.count_passage(chain.lexicon, chain.spelling, chain.analysis, 0, starts[1], change)

    count_first_passage(-1)
    shared_shapes = chain.lexicon.shared_shapes(chain.candidates.shape_prior)
    inner = [itertools.combinations(range(first + 1, end), size) for size in range(5)]
    paths = [(first, *cuts, end) for cuts in itertools.chain(*inner)]
    paths = [path for path in paths if np.diff(path).max() <= 3]
    expected = np.array([path_mass(chain, shared_shapes, odds, path) for path in paths])
    expected /= expected.sum()
    count_first_passage(1)

    drawn = Counter()
    for _ in range(4000):
        cuts = chain.sweep(odds, order=np.array([0]))
        drawn[tuple(np.flatnonzero(cuts[: end + 1])[1:])] += 1 / 4000
    assert expected.max() < 0.8
    np.testing.assert_allclose([drawn[path] for path in paths], expected, atol=0.03)


def test_long_strings_of_rare_units_stay_in_range():
    rare = [chr(code) for code in range(0x4E00, 0x9E00)]
    passages = ["".join(rare[start : start + 40]) for start in range(0, len(rare), 40)]
    chain = start_chain(passages, longest=12)
    chain.sweep(np.ones(len(chain.candidates.corpus), np.float32))
    assert np.isfinite(chain.lattice.words).all()


def test_counts_after_sweeps_are_those_of_the_analysis():
    chain = start_chain(made_up.lines(200), longest=8)
    corpus = chain.candidates.corpus
    odds = np.ones(len(corpus), np.float32)
    before = chain.analysis.lengths > 0
    assert (chain.sweep(odds, keep_cuts=True) == before).all()
    for _ in range(3):
        cuts = chain.sweep(odds)
    assert (cuts != before).any()
    assert cuts[corpus.forced].all()

    lexicon, spelling = model.Lexicon.empty(chain.candidates), chain.spelling
    recounted = type(spelling).empty(chain.candidates.words, corpus.scripts)
    for opening, end in itertools.pairwise(corpus.starts):
        model.count_passage(lexicon, recounted, chain.analysis, opening, end, 1)
    for name in ("tokens", "types", "shape_counts", "successors", "predecessors", "departures"):
        np.testing.assert_array_equal(getattr(lexicon, name), getattr(chain.lexicon, name))
    np.testing.assert_array_equal(
        lexicon.word_counts[lexicon.rows], chain.lexicon.word_counts[chain.lexicon.rows]
    )
    np.testing.assert_array_equal(recounted.pair_counts, spelling.pair_counts)
    np.testing.assert_array_equal(recounted.contexts, spelling.contexts)
    np.testing.assert_array_equal(recounted.unit_counts, spelling.unit_counts)


def test_regression_fits_a_rule_and_predicts_the_sum_of_its_rows():
    corpus = Corpus.from_passages(made_up.lines(300), symbols=False)
    design = Features(corpus, index_ngrams(corpus.symbols, corpus.starts, 3)).design
    targets = np.roll(corpus.symbols == ord("が"), 1)
    rng = np.random.default_rng(0)
    weights = fit(corpus, design, targets, rng, epochs=5, rate=0.5, dropout=0.1)
    logits = predict(design.rows, corpus.starts, weights)
    assert ((logits > 0) == targets)[~corpus.forced].all()

    end = corpus.starts[1]
    expected = np.zeros(end + weights.shape[1])
    for unit in range(end):
        expected[unit : unit + weights.shape[1]] += weights[design.rows[unit]].sum(axis=0)
    np.testing.assert_allclose(logits[:end], expected[REACH : REACH + end], atol=1e-4)
