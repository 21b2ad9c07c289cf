"""Stage 2: a small network that reads cuts off the character LM's states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kireme.charlm.model import CharacterLM
from kireme.charlm.windowed import WindowedSegmenter, by_text
from kireme.transformer.linear import Linear


class BoundaryEstimator(nn.Module):
    """The logit of a cut after character n, from `h[n-1]`, `h[n]` and `h[n+1]`."""

    def __init__(self, state_width: int, width: int) -> None:
        super().__init__()
        self.hidden = Linear(3 * state_width, width)
        self.output = nn.Linear(width, 1)
        self.unseen = nn.Parameter(torch.zeros(state_width))  # h* in the paper

    def forward(self, before: Tensor, here: Tensor, after: Tensor | None = None) -> Tensor:
        """Each argument is `(gaps, state width)`. Without `after`, `h*` stands in for it."""
        after = self.unseen.expand_as(here) if after is None else after
        joined = torch.cat([before, here, after.to(here.dtype)], -1)
        return self.output(self.hidden(joined).relu())[:, 0].float()

    def gap_logits(self, states: Tensor, texts: Sequence[str]) -> list[np.ndarray]:
        """Logits for each gap of each text, from `CharacterLM.read`. Gap 0's means nothing."""
        with torch.no_grad():
            return by_text(self(states.roll(1, 0), states, states.roll(-1, 0)), texts)


class BoundarySegmenter(WindowedSegmenter):
    def __init__(self, lm: CharacterLM, estimator: BoundaryEstimator, **options: Any) -> None:
        super().__init__(lm, **options)
        self.estimator = estimator

    def score_windows(self, texts: list[str], rules: list[np.ndarray]) -> list[np.ndarray]:
        return self.estimator.gap_logits(self.lm.read(texts), texts)
