"""Fit stage 1's two thresholds to gold cuts: the paper's only use of labels."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from kireme.charlm.entropy import EntropySegmenter, Thresholds
from kireme.charlm.model import CharacterLM
from kireme.errors import KiremeError

TRIALS = 200
MAX_SENTENCES = 5000  # plenty for two numbers
RECALL_WEIGHT = 0.7  # F0.7: a missed cut can be mended later, a false one less easily


def gold_cuts(words: Sequence[str]) -> np.ndarray:
    """True at each gap of the joined words that lies between two of them, or at an end."""
    cuts = np.zeros(sum(map(len, words)) + 1, bool)
    cuts[list(accumulate(map(len, words), initial=0))] = True
    return cuts


def fit_thresholds(lm: CharacterLM, gold: Sequence[Sequence[str]], seed: int) -> Thresholds:
    """Maximise boundary F0.7 with Optuna."""
    import optuna  # slow to import, and needed only here

    gold = gold[:: len(gold) // MAX_SENTENCES + 1]
    texts = ["".join(words) for words in gold]
    entropies = np.concatenate(EntropySegmenter(lm, Thresholds()).entropies(texts))
    inner = np.concatenate([np.arange(len(text) + 1) % len(text) > 0 for text in texts])
    truth = np.concatenate([gold_cuts(words) for words in gold])[inner]
    if not truth.any():
        raise KiremeError("the gold has no line of two or more words")

    def f_measure(trial: optuna.Trial) -> float:
        alpha = trial.suggest_float("alpha", 0.01, 1.0)
        beta = trial.suggest_float("beta", 0.01, max(float(entropies.max()), 0.02))
        cuts = Thresholds(alpha=alpha, beta=beta).margins(entropies)[inner] > 0
        weight = RECALL_WEIGHT**2
        return float((1 + weight) * (cuts & truth).sum() / (weight * truth.sum() + cuts.sum()))

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.optimize(f_measure, n_trials=TRIALS)
    finally:
        optuna.logging.set_verbosity(verbosity)
    return Thresholds(**study.best_params)
