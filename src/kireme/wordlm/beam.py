"""Beam search through word lattices, all texts of a batch in step."""

import math
from dataclasses import dataclass

import msgspec
import numpy as np
import torch
from torch import Tensor

from kireme.transformer.attention import WORTH_COPYING, KeyValueCache
from kireme.transformer.gpt2 import Gpt2
from kireme.wordlm.lattice import NO_EDGE, Lattice

CERTAIN = 20.0  # the margin of a gap that no surviving path disputes


class BeamConfig(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    width: int = 1  # K in the paper
    prune_ratio: float = 0.01  # γ in the paper
    # Not in the paper; both use the boundary estimator.
    join_unknown: bool = False  # it decides between neighbouring one-character tokens
    guidance: float = 0.0  # the weight of its log-odds in a path's score

    def __post_init__(self) -> None:
        if not 1 <= self.width <= 256 or not 0 <= self.prune_ratio <= 1 or self.guidance < 0:
            raise ValueError("need width in [1, 256], prune_ratio in [0, 1] and guidance >= 0")


@dataclass(frozen=True)
class Beams:
    """A finished search. Paths are numbered by rank among those that end at the same node."""

    scores: np.ndarray  # (text, node, path)
    sources: np.ndarray  # (text, node, path): (span - 1) * width + the path that it extends
    arrivals: np.ndarray  # (text, start node, span - 1): the best score at the end of each edge
    finals: np.ndarray  # (text, path): scores at the last node, with </s>
    lengths: np.ndarray  # (text,): the last node

    def best_path(self, text: int) -> list[int]:
        """The nodes of the best path, in order."""
        nodes, path = [int(self.lengths[text])], int(self.finals[text].argmax())
        while nodes[-1]:
            span, path = divmod(int(self.sources[text, nodes[-1], path]), self.scores.shape[2])
            nodes.append(nodes[-1] - span - 1)
        return nodes[::-1]

    def margins(self) -> np.ndarray:
        """(text, node): by how much the best path through a node and the best past it differ.

        Each edge counts with the score that it had in the search, so no further pass is needed.
        """
        texts, nodes, spans = self.arrivals.shape
        reached = self.scores[:, :, 0]
        onward = np.full((texts, nodes + spans), -np.inf)
        past = np.full((texts, nodes + spans), -np.inf)
        onward[np.arange(texts), self.lengths] = 0
        with np.errstate(invalid="ignore"):  # -inf less -inf, at nodes that no path reaches
            for node in reversed(range(nodes)):
                ahead = slice(node + 1, node + 1 + spans)
                totals = self.arrivals[:, node] + onward[:, ahead]
                onward[:, node] = np.fmax(onward[:, node], totals.max(1) - reached[:, node])
                longer = np.maximum.accumulate(totals[:, :0:-1], 1)[:, ::-1]
                past[:, ahead][:, :-1] = np.maximum(past[:, ahead][:, :-1], longer)
            margins = np.abs(reached + onward[:, :nodes] - past[:, :nodes])
        return np.fmin(margins, CERTAIN).clip(1e-3)


@torch.inference_mode()
def search(
    model: Gpt2,
    lattice: Lattice,
    config: BeamConfig,
    *,
    bos: int,
    eos: int,
    cut_logits: np.ndarray | None = None,
) -> Beams:
    """Keep the best `width` paths into each node (global left pruning), and drop the words that
    leave a path under `prune_ratio` times its likeliest one (local right pruning).

    Each text has one cache row, which holds its whole tree of paths. `cut_logits` is
    `(text, node)`; it is added for each cut that a path makes, times `guidance`.
    """
    edges = torch.as_tensor(lattice.edges, device=model.device)
    lengths = torch.as_tensor(lattice.lengths, device=model.device)
    (texts, nodes, spans), width = edges.shape, config.width
    row = torch.arange(texts, device=model.device)[:, None]
    offsets = torch.arange(spans, device=model.device)
    floor = math.log(config.prune_ratio) if config.prune_ratio else -math.inf

    # Indexed by (text, end node, span - 1, path extended).
    incoming = edges.new_full((texts, nodes + spans, spans, width), -math.inf, dtype=torch.float32)
    incoming[:, 0, 0, 0] = 0
    arrivals = incoming.new_empty(texts, nodes, spans)
    finals = incoming.new_empty(texts, width)
    sees = edges.new_zeros((texts, nodes * width, nodes * width), dtype=torch.bool)
    cache, cached, kept = KeyValueCache(), row[:, 0], []  # `cached` are the cache's texts

    for node in range(nodes):
        scores, sources = incoming[:, node].flatten(1).topk(width)
        kept.append((scores, sources))
        span, alive = sources // width, scores > -math.inf
        start = (node - 1 - span).clamp_min(0)
        tokens = edges[row, start, span].where(alive & (node > 0), bos)

        slots = slice(node * width, (node + 1) * width)
        sees[:, slots] = sees[row, start * width + sources % width] & alive[:, :, None]
        sees[:, slots, slots] = torch.eye(width, dtype=torch.bool)
        going = (lengths[cached] >= node).nonzero()[:, 0]
        if len(going) <= WORTH_COPYING * len(cached):
            cache, cached = cache.select(going), cached[going]
        mask = sees[cached, slots, : slots.stop]
        states = model(tokens[cached], mask.sum(-1) - 1, mask, cache)[alive[cached]]

        # The softmax over all words is the dearest part, so only living paths get one.
        words = torch.cat([edges[:, node], edges.new_full((texts, 1), eos)], 1)
        log_p = incoming.new_full((texts, width, spans + 1), -math.inf)
        log_p[alive] = _log_probabilities(model, states, words[row.expand_as(alive)[alive]])
        steps = log_p[:, :, :-1]
        steps = steps.where(steps >= steps.amax(-1, keepdim=True) + floor, -math.inf)
        if cut_logits is not None and node:
            logit = torch.as_tensor(cut_logits[:, node], device=model.device)[:, None, None]
            # Between two single tokens there need be no cut: they may spell an unknown word.
            optional = (span == 0)[:, :, None] & (offsets == 0) & config.join_unknown
            steps = steps + config.guidance * logit.clamp_min(0).where(optional, logit)
        extended = (scores[:, :, None] + steps).mT
        incoming[:, node + 1 + offsets, offsets] = extended
        arrivals[:, node] = extended.amax(-1)
        finals[lengths == node] = (scores + log_p[:, :, -1])[lengths == node]

    all_scores, all_sources = (torch.stack(column, 1) for column in zip(*kept, strict=True))
    results = (all_scores, all_sources, arrivals, finals, lengths)
    return Beams(*(tensor.cpu().numpy() for tensor in results))


def _log_probabilities(model: Gpt2, states: Tensor, words: Tensor) -> Tensor:
    log_p = model.logits(states).float().log_softmax(-1)
    return log_p.gather(-1, words.clamp_min(0)).where(words != NO_EDGE, -math.inf)
