"""The equations of stage 3. Logits are `(positions, candidates)`, and -inf where there is none."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from kireme.charlm.boundary import BoundaryEstimator
from kireme.synthesis.candidates import NO_NODE, Candidates
from kireme.synthesis.nested import END


class Teacher(NamedTuple):
    logits: Tensor
    cut_entropies: Tensor  # (positions,): the mean of -p log p over cuts before and inside words


def weigh(candidates: Candidates, estimator: BoundaryEstimator) -> Teacher:
    """log of P(string) · P(cut before) · ∏ P(no cut inside) · P(cut after) (Murawaki 2024, eq. 3).

    The paper prints "exponential" for this logarithm. `</s>` has no cut after it, and the cut
    before a text's first word is certain.
    """
    real = candidates.paths != NO_NODE
    sizes = real.sum(-1)
    # Candidates share their prefixes, so the estimator sees each node once.
    nodes, paths = candidates.paths.where(real, candidates.paths[0, 0, 0]).unique(
        return_inverse=True
    )
    parents = candidates.parents[nodes]
    grandparents = candidates.parents[parents]
    states = candidates.states
    before = estimator(states[grandparents], states[parents], states[nodes])[paths]
    after = estimator(states[parents], states[nodes])[paths]

    log_cut = logsigmoid(before).where((grandparents != NO_NODE)[paths], 0.0)
    is_end = torch.zeros_like(sizes, dtype=torch.bool)
    for position, words in enumerate(candidates.words):
        if END in words:
            is_end[position, words.index(END)] = True
    last = (sizes - 1).clamp_min(0)[:, :, None]
    logits = (
        (candidates.log_probabilities[nodes][paths] * real).sum(-1)
        + log_cut[:, :, 0]
        + (logsigmoid(-before) * real)[:, :, 1:].sum(-1)
        + logsigmoid(after.gather(-1, last)[:, :, 0]).where(~is_end, 0.0)
    )
    per_word = (-log_cut.exp() * log_cut * real).sum(-1) / sizes.clamp_min(1)
    return Teacher(logits.where(sizes > 0, -torch.inf), per_word.sum(-1) / (sizes > 0).sum(-1))


def distillation_loss(student: Tensor, teacher: Tensor, *, temperature: float) -> Tensor:
    """τ² KL(teacher ‖ student) over each position's candidates (eqs. 4 and 5): `(positions,)`."""
    log_p, log_q = _log_softmax(teacher, temperature), _log_softmax(student, temperature)
    return temperature**2 * (log_p.exp() * (log_p - log_q)).sum(-1)


def entropy(logits: Tensor) -> Tensor:
    """In nats, `(positions,)`. The paper prints its regularisers without this minus sign."""
    log_p = _log_softmax(logits, 1.0)
    return -(log_p.exp() * log_p).sum(-1)


def _log_softmax(logits: Tensor, temperature: float) -> Tensor:
    # A finite floor, as 0 * inf would put NaN into values and gradients.
    return (logits / temperature).clamp_min(-1e9).log_softmax(-1)
