"""Stage 1: cut where the next character is hard to guess."""

from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from kireme.charlm.model import CharacterLM
from kireme.charlm.windowed import WindowedSegmenter, by_text


class Thresholds(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are those that the paper fitted for its own model."""

    alpha: float = 0.732  # the least ratio of an entropy to the one before
    beta: float = 0.299  # the least entropy, in nats

    def __post_init__(self) -> None:
        if not (0 < self.alpha <= 1 and self.beta > 0):
            raise ValueError("need alpha in (0, 1] and beta above 0")

    def margins(self, entropies: np.ndarray) -> np.ndarray:
        """Positive at each gap n where `s[n] / s[n-1] > alpha` and `s[n] > beta`."""
        logs = np.log(entropies + 1e-12)
        return np.minimum(np.diff(logs, prepend=0) - np.log(self.alpha), logs - np.log(self.beta))


@torch.no_grad()
def next_entropies(lm: CharacterLM, states: Tensor) -> Tensor:
    """`s[n]` in nats. A character of several tokens is told apart by its first one only."""
    log_p = lm.network.logits(states).float().log_softmax(-1)
    return -(log_p.exp() * log_p).sum(-1)


class EntropySegmenter(WindowedSegmenter):
    def __init__(self, lm: CharacterLM, thresholds: Thresholds, **options: Any) -> None:
        super().__init__(lm, **options)
        self.thresholds = thresholds

    def entropies(self, texts: list[str]) -> list[np.ndarray]:
        """`s[0] ... s[len]` for each text."""
        return self.through_windows(self._entropies, texts, list(map(self.gap_rules, texts)))

    def score_windows(self, texts: list[str], rules: list[np.ndarray]) -> list[np.ndarray]:
        return [self.thresholds.margins(values) for values in self._entropies(texts, rules)]

    def _entropies(self, texts: list[str], _: list[np.ndarray]) -> list[np.ndarray]:
        return by_text(next_entropies(self.lm, self.lm.read(texts)), texts)
