"""Stage 3: distil the character LM and the boundary estimator into the nested LM."""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from kireme.charlm.boundary import BoundaryEstimator
from kireme.charlm.model import CharacterLM
from kireme.synthesis import losses
from kireme.synthesis.candidates import Candidates, CandidateSampler, Position
from kireme.synthesis.nested import END, NestedLM
from kireme.synthesis.settings import Settings
from kireme.synthesis.texts import Texts
from kireme.text.rules import CUT, JOIN, gap_rules
from kireme.training import processes
from kireme.training.loop import Plan, train
from kireme.training.optimizers import adam


def sample_cuts(logits: np.ndarray, *, temperature: float, longest: int) -> list[int]:
    """Draw cuts, then split each word of over `longest` characters at its likeliest inner cut."""
    cut = torch.rand(len(logits)) < torch.sigmoid(torch.tensor(logits) / temperature)
    cut[0] = cut[-1] = True
    cuts, spans = [0], list(pairwise(np.flatnonzero(cut.numpy()).tolist()))[::-1]
    while spans:
        start, end = spans.pop()
        if end - start <= longest:
            cuts.append(end)
        else:
            middle = start + 1 + int(logits[start + 1 : end].argmax())
            spans += [(middle, end), (start, middle)]
    return cuts


class Distillation(nn.Module):
    """The task for the training loop. It also counts the candidates that the student believes."""

    def __init__(
        self,
        lm: CharacterLM,
        estimator: BoundaryEstimator,
        nested: NestedLM,
        settings: Settings,
        batch: Callable[[int], Sequence[str]],
    ) -> None:
        super().__init__()
        self.lm = lm.frozen()
        self.estimator, self.nested, self.settings, self.batch = estimator, nested, settings, batch
        self.counts: Counter[str] = Counter()
        self._believed: list[str] = []  # by this process, since the last `pool_counts`

    def forward(self, number: int) -> tuple[Tensor, dict[str, float]]:
        return self.loss(*self.draw(self.batch(number)))

    def draw(self, texts: Sequence[str]) -> tuple[Candidates, list[int]]:
        """Segment the texts and draw candidates; also return each text's count of positions."""
        nested = self.settings.nested
        sampler = CandidateSampler(self.lm, texts)
        positions: list[Position] = []
        lengths = []
        for row, logits in enumerate(self.estimator.gap_logits(sampler.text_states, texts)):
            text = texts[row]
            if self.settings.rules:
                rules = gap_rules(text)
                logits = np.select([rules == CUT, rules == JOIN], [np.inf, -np.inf], logits)
            cuts = sample_cuts(
                logits, temperature=nested.cut_temperature, longest=nested.word_length
            )
            own = [Position(row, start, text[start:end]) for start, end in pairwise(cuts)]
            own.append(Position(row, len(text), END))
            lengths.append(min(len(own), math.ceil(nested.encoder_calls / nested.candidates)))
            positions += own[: lengths[-1]]
        return sampler.sample(positions, nested.candidates, nested.word_length), lengths

    def loss(self, candidates: Candidates, lengths: list[int]) -> tuple[Tensor, dict[str, float]]:
        nested = self.settings.nested
        teacher = losses.weigh(candidates, self.estimator)
        student = self.nested(candidates.words, lengths)
        divergence = losses.distillation_loss(
            student, teacher.logits, temperature=nested.temperature
        ).mean()
        student_entropy = losses.entropy(student).mean()
        loss = (
            divergence
            + nested.student_entropy * student_entropy
            + nested.cut_entropy * teacher.cut_entropies.mean()
        )
        believed = student.softmax(-1) > self.settings.vocabulary.min_probability
        self._believed += [candidates.words[p][c] for p, c in believed.nonzero().tolist()]
        return loss, {
            "loss": loss.item(),
            "teacher_entropy": losses.entropy(teacher.logits).mean().item(),
            "student_entropy": student_entropy.item(),
        }

    def pool_counts(self) -> None:
        for words in processes.gather(self._believed):
            self.counts.update(words)
        self._believed = []

    def get_extra_state(self) -> str:
        return json.dumps(self.counts)

    def set_extra_state(self, state: str) -> None:
        self.counts = Counter(json.loads(state))


def distil(
    lm: CharacterLM,
    estimator: BoundaryEstimator,
    nested: NestedLM,
    texts: Texts,
    settings: Settings,
    plan: Plan,
    watch: Callable[[int, float, Counter[str]], None],
) -> tuple[Counter[str], list[dict[str, float]]]:
    """Train `nested`; return the counts of believed candidates, and the history.

    As in the paper, the word encoder is updated after every text (one a process) and the rest
    after every `texts` texts. Batched, all are updated together, after two half batches.
    """
    own = settings.nested
    batches = 2 if own.batched else 1
    size = math.ceil(own.texts / max(batches, processes.count())) if own.batched else 1
    interval = 1 if own.batched else math.ceil(own.texts / processes.count())
    estimator.requires_grad_(own.estimator_frozen < 1)
    task = Distillation(lm, estimator, nested, settings, texts.batches(size, plan.seed))
    context = [*nested.context.parameters(), nested.start, nested.end]
    groups = [
        adam(nested.encoder.parameters(), own.learning_rate),
        adam(context, own.learning_rate, interval=interval),
        adam(
            estimator.parameters(),
            own.estimator_learning_rate,
            interval=interval,
            start=own.estimator_frozen,
        ),
    ]

    def after_update(step: int, fraction: float) -> None:
        task.pool_counts()
        watch(step // interval, fraction, task.counts)

    plan = replace(plan, steps=own.steps * interval, batches=batches, cooldown=own.cooldown)
    history = train(task, groups, plan, after_update)
    return task.counts, [row | {"step": row["step"] // interval} for row in history]
