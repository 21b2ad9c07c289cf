"""The learner's loop: a model of words and a tagger of gaps teach each other in turn."""

import math
import os
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from kireme.errors import KiremeError
from kireme.formats.labels import Label, as_labelled
from kireme.learner.adapting import adapt
from kireme.learner.corpus import MOST_CHARACTERS, Corpus, sample_passages
from kireme.learner.cues import first_cuts, measure_cues
from kireme.learner.examples import check_labels
from kireme.learner.features import Features
from kireme.learner.lexicon import Candidates
from kireme.learner.ngrams import index_ngrams
from kireme.learner.regression import fit, predict
from kireme.learner.revision import bound_gaps, loose_gaps
from kireme.learner.sampler import Chain
from kireme.learner.traits import measure_traits
from kireme.segmenter.summary import Summary
from kireme.segmenter.tagger import Tagger
from kireme.segmenter.vocabulary import count_words

SMALL_CORPUS = 20_000  # characters
_LONGEST_WORD_BITS = 64
_LONGEST_WORD_UNITS = (8, 12)  # the range that those bits may come to
_SUREST_LOGIT = 8


class SmallCorpusWarning(UserWarning):
    """There is too little distinct text to learn good words from."""


class LearnerConfig(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The same for every language. Sizes in bits turn into units by the text's own entropy."""

    word_bits: float = 14.0  # the mean word at the start: more gives longer words
    context_bits: float = 32.0  # the longest n-gram whose branching entropy is a cue
    autonomy_weight: float = 0.1  # the power of the cues in the model of words
    tagger_weight: float = 0.4  # the power of the tagger's odds there
    bound_share: float = 0.65  # see `bound_gaps`
    bound_cohesion: float = 0.45
    loose_cohesion: float = 0.047  # for each bit of a unit; see `loose_gaps`
    rounds: int = 8
    restart_every: int = 4  # rounds
    class_sweeps: int = 6  # after a restart, before cuts may move
    sweeps: int = 6  # in a round; the later half is averaged
    shard_units: int = 400_000  # over more text than this, phrases become words
    least_chains: int = 4  # in all, over however many shards

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if not 0 < value < math.inf:
                raise ValueError(f"{name} must be above 0 and finite, got {value}")


def learn(
    lines: Iterable[str],
    *,
    labels: Iterable[Label] | None = None,
    seed: int = 0,
    symbols: bool = False,
    threads: int | None = None,
    most_characters: int = MOST_CHARACTERS,
    config: LearnerConfig = LearnerConfig(),  # noqa: B008 (frozen)
    progress: Callable[[float], None] = lambda fraction: None,
) -> Tagger:
    """Learn a segmenter from raw text. The result does not depend on `threads`.

    `lines` is read once. Repeated passages count once, and of more than `most_characters` an even
    sample is used. With `symbols`, letters, digits and punctuation mean nothing special.
    With `labels`, the result is what `adapt` makes of that model and them.
    """
    if isinstance(lines, str):
        raise TypeError("learn takes lines of text, not one string; try text.splitlines()")
    if seed < 0 or most_characters < 1 or (threads is not None and threads < 1):
        raise ValueError("need seed >= 0, most_characters >= 1 and threads >= 1")
    if labels is not None:
        labels = as_labelled(labels)
        check_labels(labels)  # before the long work
    passages = sample_passages(lines, seed=seed, symbols=symbols, most_characters=most_characters)
    characters = sum(map(len, passages))
    if not characters:
        raise KiremeError("the corpus is empty: there is no text to learn from")
    corpus = Corpus.from_passages(passages, symbols=symbols)
    text = "\n".join(passages)  # much smaller than the list
    del passages
    if characters < SMALL_CORPUS:
        message = (
            f"the corpus is small: {characters:,} characters of distinct text, "
            "where good words need 100,000 or more"
        )
        warnings.warn(message, SmallCorpusWarning, stacklevel=2)

    rng = np.random.default_rng(seed)
    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        features, targets = _cotrain(corpus, config, rng, pool, progress)
    notes = {"method": "learnt without labels", "characters": str(characters), "seed": str(seed)}
    tagger = Tagger(0.0, *features.distil(targets, rng), symbols=symbols, notes=notes)
    del features
    with threadpool_limits(1, "blas"):  # so that sums keep their order
        traits = measure_traits(tagger.symbol_patterns, corpus, targets)
    tagger.summary = Summary.pack(count_words(tagger, text.split("\n")), traits)
    if labels is not None:
        tagger = adapt(tagger, labels)
    progress(1.0)
    return tagger


def _cotrain(
    corpus: Corpus,
    config: LearnerConfig,
    rng: np.random.Generator,
    pool: ThreadPoolExecutor,
    progress: Callable[[float], None],
) -> tuple[Features, np.ndarray]:
    """The tagger's features, and for each gap the share of the last samples that cut it."""
    longest = int(np.clip(_LONGEST_WORD_BITS / corpus.entropy, *_LONGEST_WORD_UNITS))
    ngrams = index_ngrams(corpus.symbols, corpus.starts, longest + 1)
    features = Features(corpus, ngrams)
    cues = measure_cues(corpus, ngrams, context_bits=config.context_bits)
    targets = first_cuts(corpus, cues, word_bits=config.word_bits).astype(np.float32)
    shards = [
        (span, Candidates(part, cues.autonomy[:, span], config.autonomy_weight))
        for span, part in corpus.shards(config.shard_units)
    ]
    del cues
    copies = math.ceil(config.least_chains / len(shards))
    samplers = [
        _Sampler(shard, span, config, stream)
        for span, shard in shards
        for stream in rng.spawn(copies)
    ]
    for number in range(config.rounds):
        progress((number + 1) / (config.rounds + 2))
        weights = fit(corpus, features.design, targets, rng, epochs=1, rate=0.1, dropout=0.4)
        logits = predict(features.design.rows, corpus.starts, weights)
        targets = np.zeros(len(corpus), np.float32)
        results = pool.map(partial(_Sampler.run, logits=logits, number=number), samplers)
        for sampler, cuts in zip(samplers, results, strict=True):
            targets[sampler.span] += cuts / copies
    return features, targets


class _Sampler:
    """A chain over one shard, with random numbers of its own so that threads change nothing."""

    def __init__(
        self, shard: Candidates, span: slice, config: LearnerConfig, rng: np.random.Generator
    ) -> None:
        self.shard, self.span, self.config, self.rng = shard, span, config, rng

    def run(self, logits: np.ndarray, number: int) -> np.ndarray:
        """One round under the tagger's `logits`. Returns the probability of each cut."""
        config, forced, logits = self.config, self.shard.corpus.forced, logits[self.span]
        odds = np.exp(config.tagger_weight * logits.clip(-_SUREST_LOGIT, _SUREST_LOGIT))
        odds[forced] = 1
        if number % config.restart_every == 0:
            # Classes harden around early mistakes, so they start again from the tagger's cuts.
            self.chain = Chain(self.shard, logits > 0, self.rng)
            for _ in range(config.class_sweeps):
                self.chain.sweep(odds, keep_cuts=True)
        samples = [self.chain.sweep(odds) for _ in range(config.sweeps)]
        shares = np.array(samples[config.sweeps // 2 :], np.float32).mean(axis=0)
        if number < config.rounds - 1:
            words, cuts = self.shard.words, shares > 0.5
            shares[
                bound_gaps(words, cuts, share=config.bound_share, cohesion=config.bound_cohesion)
            ] = 0
            cohesion = config.loose_cohesion * self.shard.corpus.entropy
            shares[loose_gaps(words, cuts, cohesion=cohesion)] = 1
        return shares
