"""Stage 2: train the boundary estimator on a teacher's cuts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from kireme.charlm.boundary import BoundaryEstimator
from kireme.charlm.entropy import Thresholds, next_entropies
from kireme.charlm.model import CharacterLM
from kireme.charlm.windowed import by_text
from kireme.segmenter.base import Segmenter
from kireme.synthesis.settings import BoundarySettings
from kireme.synthesis.texts import Texts
from kireme.training.loop import Plan, train
from kireme.training.optimizers import adam

BATCH_TEXTS = 64  # the most that are read at once

# From the frozen LM, texts and their states to the probability of a cut at each gap of each text.
Labeller = Callable[[CharacterLM, Sequence[str], Tensor], list[np.ndarray]]


def entropy_labels(thresholds: Thresholds) -> Labeller:
    def label(lm: CharacterLM, texts: Sequence[str], states: Tensor) -> list[np.ndarray]:
        return [thresholds.margins(s) > 0 for s in by_text(next_entropies(lm, states), texts)]

    return label


def segmenter_labels(teacher: Segmenter) -> Labeller:
    def label(_: CharacterLM, texts: Sequence[str], __: Tensor) -> list[np.ndarray]:
        return [0.5 + 0.5 * np.tanh(log_odds / 2) for log_odds in teacher.cut_log_odds(texts)]

    return label


class BoundaryTask(nn.Module):
    def __init__(
        self,
        lm: CharacterLM,
        estimator: BoundaryEstimator,
        label: Labeller,
        settings: BoundarySettings,
        batch: Callable[[int], Sequence[str]],
    ) -> None:
        super().__init__()
        self.lm = lm.frozen()
        self.estimator, self.label, self.settings, self.batch = estimator, label, settings, batch

    def forward(self, number: int) -> tuple[Tensor, dict[str, float]]:
        texts = self.batch(number)
        states = self.lm.read(texts)
        lengths = np.array([len(text) for text in texts])
        ends = np.cumsum(lengths + 2) - 2  # where each text's last character has its state
        gaps = np.concatenate(
            [end + np.arange(1 - n, 1) for end, n in zip(ends, lengths, strict=True)]
        )
        at_end = np.isin(gaps, ends)
        labels = np.concatenate([cuts[1:] for cuts in self.label(self.lm, texts, states)])
        targets = torch.tensor(
            np.where(at_end, 1, labels), dtype=torch.float32, device=states.device
        )

        unseen = torch.rand(len(gaps)) < self.settings.unseen_rate
        if not self.settings.unseen_everywhere:
            unseen &= torch.tensor(at_end)
        after = states[gaps + 1].where(~unseen[:, None].to(states.device), self.estimator.unseen)
        logits = self.estimator(states[gaps - 1], states[gaps], after)
        loss = nn.functional.binary_cross_entropy_with_logits(logits, targets)
        return loss, {"loss": loss.item()}


def train_estimator(
    lm: CharacterLM,
    estimator: BoundaryEstimator,
    label: Labeller,
    texts: Texts,
    settings: BoundarySettings,
    plan: Plan,
) -> list[dict[str, float]]:
    batches = max(2, math.ceil(settings.texts / BATCH_TEXTS))
    batch = texts.batches(math.ceil(settings.texts / batches), plan.seed)
    plan = replace(plan, steps=settings.steps, batches=batches, cooldown=settings.cooldown)
    groups = [adam(estimator.parameters(), settings.learning_rate)]
    return train(BoundaryTask(lm, estimator, label, settings, batch), groups, plan)
