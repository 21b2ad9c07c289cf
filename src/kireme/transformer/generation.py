"""Sample continuations, many at a time, against a key-value cache."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kireme.errors import KiremeError
from kireme.transformer.attention import WORTH_COPYING, KeyValueCache
from kireme.transformer.devices import has_bfloat16
from kireme.transformer.gpt2 import Gpt2
from kireme.transformer.linear import Linear


@dataclass(frozen=True, kw_only=True)
class Sampling:
    max_tokens: int
    temperature: float = 1.0  # 0 always takes the likeliest token
    top_p: float = 1.0

    def __post_init__(self) -> None:
        if self.max_tokens < 0 or not 0 <= self.temperature < math.inf or not 0 < self.top_p <= 1:
            raise KiremeError("need a length and a temperature of 0 or more, and top-p in (0, 1]")


def frozen_copy(model: Gpt2) -> Gpt2:
    """A copy to sample from, in bfloat16 where that is faster."""
    frozen = copy.deepcopy(model)
    # Centring changes no probability, and leaves the few digits for the logits' differences.
    table = model.output_table.detach()
    frozen.lm_head = Linear(table.shape[1], len(table), bias=False, device="meta")
    frozen.lm_head.weight = nn.Parameter(table - table.mean(0))
    if has_bfloat16(model.device):
        frozen.bfloat16()
    return frozen.requires_grad_(False)


def draw(weights: Tensor, count: int = 1, generator: torch.Generator | None = None) -> Tensor:
    """`count` indices for each row of `weights`; several times faster than `torch.multinomial`."""
    totals = weights.cumsum(-1)
    uniform = torch.rand(len(weights), count, generator=generator).to(weights.device)
    return torch.searchsorted(totals, (1 - uniform) * totals[:, -1:])


def choose(logits: Tensor, sampling: Sampling, generator: torch.Generator | None) -> Tensor:
    """One token a row. Top-p needs no sort: a draw outside the nucleus is redrawn from above it."""
    if sampling.temperature < 1e-5:
        return logits.argmax(-1)
    weights = (logits.float() / sampling.temperature).softmax(-1)
    chosen = draw(weights, 1, generator)
    while sampling.top_p < 1:
        likelier = weights * (weights > weights.gather(-1, chosen))
        outside = likelier.sum(-1) >= sampling.top_p
        if not outside.any():
            break
        chosen[outside] = draw(likelier[outside], 1, generator)
    return chosen[:, 0]


@torch.inference_mode()
def generate(
    model: Gpt2,
    prompts: Sequence[Sequence[int]],
    sampling: Sampling,
    *,
    bos: int,
    eos: int,
    context: int,
    generator: torch.Generator | None = None,
) -> list[list[int]]:
    """The tokens that follow each prompt, up to `</s>`. A full context is halved and read anew."""
    outputs: list[list[int]] = [[] for _ in prompts]
    unfinished, remaining, keep = list(range(len(prompts))), sampling.max_tokens, context - 1
    while unfinished and remaining:
        tails = [[bos, *[*prompts[row], *outputs[row]][-keep:]] for row in unfinished]
        steps = min(remaining, context + 1 - max(map(len, tails)))
        continuations = _continue(model, tails, steps, sampling, eos, generator)
        for row, tokens in zip(unfinished, continuations, strict=True):
            outputs[row] += tokens
        unfinished = [r for r, c in zip(unfinished, continuations, strict=True) if len(c) == steps]
        remaining, keep = remaining - steps, context // 2
    return outputs


def _continue(
    model: Gpt2,
    prompts: list[list[int]],
    steps: int,
    sampling: Sampling,
    eos: int,
    generator: torch.Generator | None,
) -> list[list[int]]:
    """Up to `steps` tokens after each prompt. Prompts are padded on the left, to end together."""
    length = max(map(len, prompts))
    tokens = torch.tensor([[eos] * (length - len(p)) + p for p in prompts], device=model.device)
    padding = torch.tensor([[length - len(prompt)] for prompt in prompts], device=model.device)
    slots = torch.arange(length + steps, device=model.device)
    cache = KeyValueCache()
    outputs: list[list[int]] = [[] for _ in prompts]
    open_outputs: list[list[int] | None] = list(outputs)  # one a cache row, None once ended
    for end in range(length, length + steps):
        new, seen = slots[cache.length : end, None], slots[:end]
        mask = (seen <= new) & (seen >= padding[:, None].minimum(new))
        states = model(tokens, (new.T - padding).clamp_min(0), mask, cache)
        tokens = choose(model.logits(states[:, -1]), sampling, generator)[:, None]
        for row, (token,) in enumerate(tokens.tolist()):
            if token == eos:
                open_outputs[row] = None
            elif (output := open_outputs[row]) is not None:
                output.append(token)
        alive = [row for row, output in enumerate(open_outputs) if output is not None]
        if not alive:
            break
        if len(alive) <= WORTH_COPYING * len(open_outputs):
            rows = torch.tensor(alive, device=model.device)
            cache, tokens, padding = cache.select(rows), tokens[rows], padding[rows]
            open_outputs = [open_outputs[row] for row in alive]
    return outputs
