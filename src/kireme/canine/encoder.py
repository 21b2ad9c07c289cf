"""The encoder: a local layer, downsampling to "molecules", a deep stack, and upsampling.

Texts lie end to end, and each gets what transformers computes for it alone.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kireme.canine.config import CanineConfig
from kireme.canine.embeddings import Embeddings
from kireme.canine.inputs import Framed
from kireme.transformer.bert import BertLayer
from kireme.transformer.ragged import Pattern, offsets_in, starts_of


class Encoded(NamedTuple):
    pooled: Tensor  # (texts, width)
    characters: Tensor  # (targets, width)


def make_layer(config: CanineConfig, width: int) -> BertLayer:
    return BertLayer(
        width,
        config.inner_width * width // config.width,
        config.heads,
        epsilon=config.epsilon,
        dropout=config.dropout,
        attention_dropout=config.attention_dropout,
    )


def take(rows: Tensor, indices: np.ndarray) -> Tensor:
    """`rows[indices]`, by the operation whose gradient is fastest."""
    chosen = rows.index_select(0, torch.as_tensor(indices.ravel(), device=rows.device))
    return chosen.view(*indices.shape, rows.shape[1])


def heads_of(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The first `counts[i]` rows from each of `starts`."""
    return starts.repeat(counts) + offsets_in(counts)


class Downsampler(nn.Module):
    """CLS, then a strided convolution over every whole group of characters but the last."""

    def __init__(self, config: CanineConfig) -> None:
        super().__init__()
        self.rate, narrow = config.rate, config.character_width
        self.convolution = nn.Linear(config.rate * narrow, config.width)
        self.widen = nn.Identity() if narrow == config.width else nn.Linear(narrow, config.width)
        self.norm = nn.LayerNorm(config.width, config.epsilon)

    def forward(self, characters: Tensor, starts: np.ndarray, counts: np.ndarray) -> Tensor:
        """`counts[i]` molecules for the text whose characters begin at `starts[i]`."""
        groups = take(characters, heads_of(starts, (counts - 1) * self.rate))
        groups = groups.view(-1, self.rate * characters.shape[1])
        rows = [self.widen(take(characters, starts)), functional.gelu(self.convolution(groups))]
        order = np.argsort(np.argsort(offsets_in(counts) > 0, stable=True))  # each CLS to its text
        return self.norm(take(torch.cat([part.float() for part in rows]), order))


class Upsampler(nn.Module):
    """A convolution over each character's own state beside that of its molecule.

    A molecule serves several characters, so it is multiplied by each tap once and then gathered.
    """

    def __init__(self, config: CanineConfig) -> None:
        super().__init__()
        self.rate, self.kernel = config.rate, config.kernel
        self.characters = None
        if config.concatenate:
            self.characters = nn.Linear(config.kernel * config.character_width, config.width, False)
        self.molecules = nn.Linear(config.width, config.kernel * config.width, False)
        self.bias = nn.Parameter(torch.zeros(config.width))
        self.norm = nn.LayerNorm(config.width, config.epsilon)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, characters: Tensor, molecules: Tensor, lengths: np.ndarray) -> Tensor:
        counts, taps = lengths // self.rate, np.arange(self.kernel)
        length, start, count, first_molecule = (
            part.repeat(lengths)[:, None]
            for part in (lengths, starts_of(lengths), counts, starts_of(counts))
        )
        read = offsets_in(lengths)[:, None] + taps - (self.kernel - 1) // 2
        inside = (read >= 0) & (read < length)

        def gather(rows: Tensor, indices: np.ndarray) -> Tensor:
            return take(functional.pad(rows, (0, 0, 1, 0)), (indices + 1) * inside)

        own = first_molecule + np.minimum(read // self.rate + 1, count - 1)
        products = self.molecules(molecules).view(-1, len(self.bias))
        total = self.bias + gather(products, own * self.kernel + taps).sum(1)
        if self.characters is not None:
            total = total + self.characters(gather(characters, start + read).flatten(1))
        return self.dropout(self.norm(functional.gelu(total)))


class Encoder(nn.Module):
    def __init__(self, config: CanineConfig) -> None:
        super().__init__()
        self.config, layer = config, partial(make_layer, config)
        self.embeddings = Embeddings(config)
        self.deep = nn.ModuleList(layer(config.width) for _ in range(config.layers))
        self.pooler = nn.Linear(config.width, config.width)
        if config.rate > 1:
            self.local = layer(config.character_width) if config.local_layer else None
            self.downsampler, self.upsampler = Downsampler(config), Upsampler(config)
            self.final = layer(config.width)

    @property
    def device(self) -> torch.device:
        return self.embeddings.norm.weight.device

    def forward(self, texts: Sequence[Framed], targets: Sequence[np.ndarray]) -> Encoded:
        """The pooled vectors, and the states at each text's `targets`, end to end.

        Only the targets are queries of the final layer: the paper's targeted upsampling.
        """
        lengths, visible = _lengths(texts)
        counts, wanted = lengths // self.config.rate, np.array([len(part) for part in targets])
        rows = starts_of(lengths).repeat(wanted) + np.concatenate(targets)
        characters, molecules = self._downsample(texts, lengths)
        molecules = self._deepen(molecules, counts, len(self.deep))
        pooled = self.pooler(take(molecules, starts_of(counts))).float().tanh()
        if self.config.rate == 1:
            return Encoded(pooled, take(molecules, rows))
        states = self.upsampler(characters, molecules, lengths)
        if self.config.final_keys == "molecules":
            context, pattern = molecules, Pattern(wanted, starts_of(counts), counts, self.device)
        else:
            context, pattern = states, Pattern(wanted, starts_of(lengths), visible, self.device)
        return Encoded(pooled, self.final(take(states, rows), context, pattern))

    def pool(self, texts: Sequence[Framed]) -> Tensor:
        """The same pooled vectors, without the work that only characters need."""
        counts = _lengths(texts)[0] // self.config.rate
        _, molecules = self._downsample(texts, np.maximum(1, (counts - 1) * self.config.rate))
        molecules = self._deepen(molecules, counts, len(self.deep) - 1)
        pattern = Pattern(np.ones_like(counts), starts_of(counts), counts, self.device)
        states = self.deep[-1](take(molecules, starts_of(counts)), molecules, pattern)
        return self.pooler(states).float().tanh()

    def _downsample(self, texts: Sequence[Framed], needed: np.ndarray) -> tuple[Tensor, Tensor]:
        """The local layer's states for the first `needed` characters of each, and the molecules."""
        vectors = self.embeddings(texts)
        if self.config.rate == 1:
            return vectors, vectors
        lengths, visible = _lengths(texts)
        characters = take(vectors, heads_of(starts_of(lengths), needed))
        if self.local is not None:
            size = self.config.block
            blocks = -(-needed // size)
            begins = offsets_in(blocks) * size
            queries, keys = (
                (ends.repeat(blocks) - begins).clip(1, size) for ends in (needed, visible)
            )
            starts = starts_of(lengths).repeat(blocks) + begins
            pattern = Pattern(queries, starts, keys, self.device)
            characters = self.local(characters, vectors, pattern)
        counts = lengths // self.config.rate
        return characters, self.downsampler(characters, starts_of(needed), counts)

    def _deepen(self, molecules: Tensor, counts: np.ndarray, layers: int) -> Tensor:
        pattern = Pattern(counts, starts_of(counts), counts, self.device)
        for layer in self.deep[:layers]:
            molecules = layer(molecules, molecules, pattern)
        return molecules


def _lengths(texts: Sequence[Framed]) -> tuple[np.ndarray, np.ndarray]:
    """With padding, and without."""
    return np.array([len(text.codes) for text in texts]), np.array([t.visible for t in texts])


@torch.no_grad()
def initialise(model: nn.Module) -> None:
    """Weights to train from. Positions start as sinusoids, so distances need no learning."""
    for name, weight in model.named_parameters():
        if name.endswith("positions.weight"):
            column = torch.arange(weight.shape[1])
            rate = (4.0 * len(weight)) ** -(column // 2 * 2 / weight.shape[1])
            angle = torch.arange(len(weight))[:, None] * rate + column % 2 * math.pi / 2
            weight.copy_(0.02 * angle.sin())
        elif name.endswith(("bias", "ngrams.weight", "segments.weight")):
            weight.zero_()
        elif weight.ndim == 2:
            weight.normal_(std=0.02)
