"""What every segmenter built on a character LM shares: text of any length, a window at a time."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from kireme.charlm.model import CharacterLM
from kireme.segmenter.base import Segmenter
from kireme.transformer.windows import batches, windows

WINDOW_TOKENS = 128  # training texts are no longer, whatever the model's context
BATCH_CHARACTERS = 3000

GapScorer = Callable[[list[str], list[np.ndarray]], list[np.ndarray]]


class WindowedSegmenter(Segmenter):
    def __init__(self, lm: CharacterLM, **options: Any) -> None:
        super().__init__(**options)
        self.lm = lm

    @abstractmethod
    def score_windows(self, texts: list[str], rules: list[np.ndarray]) -> list[np.ndarray]:
        """`score_gaps` for texts that are already viewed, not empty, and fit one window."""

    def score_gaps(self, texts: Sequence[str], rules: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self.through_windows(self.score_windows, texts, rules)

    @property
    def window_tokens(self) -> int:
        return min(self.lm.network.config.context, WINDOW_TOKENS) - 2  # less <s> and </s>

    @torch.inference_mode()
    def through_windows(
        self, score: GapScorer, texts: Sequence[str], rules: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """Apply `score` to overlapping windows of the texts, and stitch its results together."""
        results = [np.zeros(len(text) + 1, np.float32) for text in texts]
        spell, capacity = self.lm.alphabet.spell, self.window_tokens
        parts = [
            (text[w.start : w.stop], gaps[w.start : w.stop + 1], result, w)
            for text, gaps, result in zip(map(self.lm.view, texts), rules, results, strict=True)
            if text
            for w in windows([len(spell(c)) for c in text], capacity, lookahead=capacity // 8)
        ]
        parts.sort(key=lambda part: len(part[0]))  # the beam search takes a batch in step
        for batch in batches(parts, lambda part: len(part[0]), BATCH_CHARACTERS):
            scored = score([part[0] for part in batch], [part[1] for part in batch])
            for (_, _, result, (start, first, last, _)), scores in zip(batch, scored, strict=True):
                own = first + 1 if first else 0  # gap `first` belongs to the window before
                result[own : last + 1] = scores[own - start : last + 1 - start]
        return results


def by_text(values: torch.Tensor, texts: Sequence[str]) -> list[np.ndarray]:
    """Split one value a state, as `CharacterLM.read` lays them out, into one a gap of each text."""
    ends = np.cumsum([len(text) + 2 for text in texts])
    return [part[:-1] for part in np.split(values.float().cpu().numpy(), ends[:-1])]
