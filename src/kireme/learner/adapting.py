"""Learning from labels: move a model to their standard, by what raw text told it of each pattern.

The new log-odds are the old ones, rescaled, plus a linear function of `Descriptions`. All of that
is a score for some pattern, so the result is a `Tagger` like any other.
"""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from kireme.errors import KiremeError
from kireme.formats.labels import Label, as_labelled
from kireme.learner import traits as trait
from kireme.learner.descriptions import LONGEST_NGRAM, Descriptions, Items, grade
from kireme.learner.examples import Examples
from kireme.learner.minimizing import minimize
from kireme.learner.ngrams import NONE, index_ngrams
from kireme.learner.regression import predict, predict_transposed
from kireme.learner.roles import RoleMap
from kireme.segmenter.base import Segmenter
from kireme.segmenter.patterns import SMALLEST_SCORE, Patterns
from kireme.segmenter.scoring import LONGEST_PATTERN, LONGEST_SCRIPT_PATTERN
from kireme.segmenter.summary import Summary
from kireme.segmenter.tagger import Tagger
from kireme.segmenter.vocabulary import count_words

_OLD_WEIGHT, _OLD_SPREAD = 0.45, 0.1  # the prior of the factor on the old log-odds
_MARGIN = 4.0  # a gap goes on teaching until its score is about this far on the right side
_CALIBRATION = 0.5  # turns scores that were fitted with that margin into log-odds
_ENOUGH_GAPS = 300  # about 15 sentences, from which on the general features are free
_MARKED_WORTH = 0.1  # people mark mistakes, so marks are a biased sample of a standard
_UNMARKED_WEIGHT = 0.1  # of the old model's cuts in the rest of a marked sentence


class LabelWarning(UserWarning):
    """Some labels cannot have the effect that they ask for."""


class _Fit(NamedTuple):
    old_weight: float
    weights: np.ndarray


@threadpool_limits.wrap(limits=1, user_api="blas")  # so that sums keep their order
def adapt(model: Segmenter, labels: Iterable[Label]) -> Tagger:
    """A new model that follows `labels`. It needs no corpus, and draws no random numbers.

    A label is a sentence's words, a line with spaces between them, or a line in which only some
    ``[[words]]`` are marked.
    """
    if not isinstance(model, Tagger):
        raise KiremeError("only a model that learn wrote can be corrected with labels")
    sentences = as_labelled(labels)
    examples = Examples.from_sentences(sentences, symbols=model.symbols)
    corpus = examples.corpus
    symbols, scripts, traits = _widen(model, examples)
    nodes = trait.find_patterns(symbols, corpus.symbols, LONGEST_PATTERN)
    script_nodes = trait.find_patterns(scripts, corpus.scripts, LONGEST_SCRIPT_PATTERN)
    if model.summary and (traits[nodes[:, 0], trait.COUNT] == 0).mean() > 0.5:
        message = "the model has never seen most of the labels' characters; learn from such text"
        warnings.warn(message, LabelWarning, stacklevel=3)
    old = predict(nodes, corpus.starts, symbols.rows()) + np.float32(model.bias)
    old += predict(script_nodes, corpus.starts, scripts.rows())

    # Each occurrence of a word is graded by the others alone, as a word in new text will be.
    is_word, is_known = examples.spans(LONGEST_PATTERN)
    uses, occurrences = (
        np.bincount(nodes[chosen], minlength=len(traits)) for chosen in (is_word, is_known)
    )
    uses[NONE] = 0
    grades = grade(uses[nodes] - is_word, occurrences[nodes] - is_known)
    labelled, rows = _distinct_items(nodes, grades, script_nodes)
    every = _all_items(grade(uses, occurrences), len(scripts.parents))

    earlier = float(model.notes.get("labelled_gaps", 0))
    evidence = examples.whole_gaps + _MARKED_WORTH * examples.marked_gaps
    trust = min(evidence / max(_ENOUGH_GAPS, evidence + earlier), 1) ** 0.5
    descriptions = Descriptions(symbols, scripts, traits, trust)
    training, final, deviations = descriptions.maps(labelled, every)
    fit = _fit(examples, rows, old, training, deviations, _OLD_SPREAD * trust)

    scale = trust * _CALIBRATION + (1 - trust) / _OLD_WEIGHT
    scores = scale * (fit.old_weight * np.vstack([symbols.rows(), scripts.rows()]))
    scores += scale * final.rows(fit.weights)
    scores[abs(scores) < SMALLEST_SCORE] = scores[[0, len(traits)]] = 0
    patterns = symbols.rescored(scores[: len(traits)]), scripts.rescored(scores[len(traits) :])
    notes = model.notes | {
        "method": "learnt with labels",
        "labelled_gaps": str(round(earlier + evidence)),
    }
    bias = float(np.clip(scale * fit.old_weight * model.bias, -100, 100))
    adapted = Tagger(bias, *patterns, symbols=model.symbols, notes=notes)
    texts = [sentence.text for sentence in sentences]
    adapted.summary = Summary.pack(_revise_words(model, adapted, texts), traits)
    if examples.overruled:
        message = (
            f"the text rules overrule {len(examples.overruled):,} of the labelled gaps, as in "
            f"{examples.overruled[0]!r}; a user word can hold punctuation, digits and Latin letters"
        )
        warnings.warn(message, LabelWarning, stacklevel=3)
    return adapted


def _widen(model: Tagger, examples: Examples) -> tuple[Patterns, Patterns, np.ndarray]:
    """The model's patterns and traits, with room for the labels' n-grams and words."""
    corpus = examples.corpus
    ngrams = index_ngrams(corpus.symbols, corpus.starts, LONGEST_PATTERN)
    wanted = ngrams.lengths <= LONGEST_NGRAM
    wanted[ngrams.ids.T[examples.spans(LONGEST_PATTERN)[0]]] = True
    keys = ngrams.spell(corpus.symbols, np.flatnonzero(wanted[1:]) + 1)
    symbols, places = model.symbol_patterns.widened(keys)
    traits = np.zeros((len(symbols.parents), len(trait.STEPS)), np.int8)
    if model.summary:
        traits[places] = model.summary.traits(len(places), len(trait.STEPS))
    shapes = index_ngrams(corpus.scripts, corpus.starts, LONGEST_SCRIPT_PATTERN)
    keys = shapes.spell(corpus.scripts, np.arange(1, len(shapes.counts)))
    return symbols, model.script_patterns.widened(keys)[0], traits


def _distinct_items(
    nodes: np.ndarray, grades: np.ndarray, script_nodes: np.ndarray
) -> tuple[Items, np.ndarray]:
    """The items that occur, with `NONE` first, and their numbers at each unit."""
    graded = nodes.astype(np.int64) << 4 | grades
    codes = np.hstack([graded, script_nodes.astype(np.int64) << 32])
    distinct = np.union1d(codes, [NONE])
    items = Items((distinct & 2**32 - 1) >> 4, distinct & 15, distinct >> 32)
    return items, np.searchsorted(distinct, codes).astype(np.int32)


def _all_items(grades: np.ndarray, script_count: int) -> Items:
    """Every symbol pattern, then every script pattern."""
    return Items(
        np.pad(np.arange(len(grades)), (0, script_count)),
        np.pad(grades, (0, script_count)),
        np.pad(np.arange(script_count), (len(grades), 0)),
    )


def _fit(
    examples: Examples,
    rows: np.ndarray,
    old: np.ndarray,
    features: RoleMap,
    deviations: np.ndarray,
    old_spread: float,
) -> _Fit:
    """Logistic regression with a margin, over parameters whose prior is the standard normal."""
    corpus, unknown = examples.corpus, np.isnan(examples.cuts)
    signs = np.where(np.where(unknown, old > 0, examples.cuts > 0), 1, -1).astype(np.float32)
    importance = (np.where(unknown, _UNMARKED_WEIGHT, 1) * ~corpus.forced).astype(np.float32)
    items = len(features.categories)

    def unpack(point: np.ndarray) -> _Fit:
        weights = point[1:].reshape(deviations.shape) * deviations
        return _Fit(_OLD_WEIGHT + old_spread * float(point[0]), weights)

    def pull_back(errors: np.ndarray, power: int) -> np.ndarray:
        sums = features.transposed(predict_transposed(rows, errors, items), squared=power == 2)
        return np.append(errors @ (old_spread * old) ** power, sums * deviations**power)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        fit = unpack(point)
        scores = fit.old_weight * old + predict(rows, corpus.starts, features.rows(fit.weights))
        losses = np.logaddexp(0, _MARGIN - signs * scores)
        loss = float((importance * losses).sum(dtype=float) + point @ point / 2)
        return loss, pull_back(importance * signs * np.expm1(-losses), 1) + point

    return unpack(minimize(objective, (1 + pull_back(0.03 * importance, 2)) ** -0.7))


def _revise_words(old: Tagger, new: Tagger, texts: list[str]) -> dict[str, int]:
    """The old words, less those that only the new model splits, and the words of the labels."""
    known = old.word_counts()
    counts = Counter(count_words(new, texts))
    parts = zip(known, old.segment_batch(known), new.segment_batch(known), strict=True)
    for word, before, after in parts:
        for piece in after if len(before) == 1 else [word]:
            counts[piece] += known[word]
    return dict(counts.most_common())
