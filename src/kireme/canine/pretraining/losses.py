"""The losses of CANINE-S and CANINE-C. Each masks a text, and has a head that is thrown away.

Masking comes before embedding, so n-grams are made of masked text and cannot leak a target.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kireme.canine.encoder import Encoder, make_layer
from kireme.canine.inputs import BOS, MASK, code_points
from kireme.canine.pretraining.spans import Span
from kireme.transformer.ragged import Pattern, starts_of

SELECTED = 0.15  # of a text's spans
MOST_SUBWORDS, MOST_CHARACTERS = 80, 320  # in each text


class Masked(NamedTuple):
    codes: np.ndarray
    targets: np.ndarray  # positions, in the order of prediction
    gold: np.ndarray  # the code points that stood there
    classes: np.ndarray


def select(spans: Sequence[Span], count: int, rng: np.random.Generator) -> list[Span]:
    """A share of `count` spans, and at least one, drawn from `spans`."""
    return [spans[i] for i in rng.permutation(len(spans))[: max(1, round(SELECTED * count))]]


class Loss(nn.Module, ABC):
    """`vocabulary` lists what the head tells apart."""

    def __init__(self, encoder: Encoder, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.classes = {entry: index for index, entry in enumerate(vocabulary)}
        self.output = nn.Linear(encoder.config.width, len(vocabulary) + 1)  # and one for the rest

    @abstractmethod
    def mask(self, text: str, spans: Sequence[Span], rng: np.random.Generator) -> Masked: ...

    @abstractmethod
    def forward(self, encoder: Encoder, states: Tensor, texts: Sequence[Masked]) -> Tensor:
        """Logits for the targets of all texts, from the encoder's states there."""


class SubwordLoss(Loss):
    """One position of each span predicts the whole span. Spans outside the vocabulary stay."""

    def __init__(self, encoder: Encoder, vocabulary: Sequence[str]) -> None:
        super().__init__(encoder, vocabulary)
        self.by_length: dict[int, list[str]] = defaultdict(list)
        for entry in vocabulary:
            self.by_length[len(entry)].append(entry)

    def mask(self, text: str, spans: Sequence[Span], rng: np.random.Generator) -> Masked:
        codes = code_points(text)
        known = [(start, end) for start, end in spans if text[start:end] in self.classes]
        chosen = select(known, len(spans), rng)[:MOST_SUBWORDS]
        targets = np.array([rng.integers(start, end) for start, end in chosen], np.int64)
        gold = codes[targets]
        for start, end in chosen:
            if (draw := rng.random()) < 0.8:
                codes[start:end] = MASK
            elif draw < 0.9:
                others = self.by_length[end - start]
                codes[start:end] = code_points(others[rng.integers(len(others))])
        classes = np.array([self.classes[text[start:end]] for start, end in chosen], np.int64)
        return Masked(codes, targets, gold, classes)

    def forward(self, encoder: Encoder, states: Tensor, texts: Sequence[Masked]) -> Tensor:
        return self.output(states)


class CharacterLoss(Loss):
    """Masked characters are predicted in a random order, each knowing those before it.

    The paper's class is the code point modulo 16,384. Here it is the character itself, which is
    cheaper and confuses no two. The paper also gives no shift: here each step is fed the target
    before it, since its own would be the answer.
    """

    def __init__(self, encoder: Encoder, vocabulary: Sequence[str]) -> None:
        super().__init__(encoder, vocabulary)
        config, width = encoder.config, encoder.config.width
        self.gold_norm = nn.LayerNorm(config.character_width)
        self.merge = nn.Sequential(
            nn.Linear(width + config.character_width, width), nn.GELU(), nn.Linear(width, width)
        )
        self.layer = make_layer(config, width)

    def mask(self, text: str, spans: Sequence[Span], rng: np.random.Generator) -> Masked:
        original, codes, positions = code_points(text), code_points(text), list[int]()
        for start, end in select(spans, len(spans), rng):
            if len(positions) + end - start <= MOST_CHARACTERS:
                positions += range(start, end)
                if rng.random() < 0.9:
                    codes[start:end] = MASK
        targets = rng.permutation(np.array(positions, np.int64))
        classes = np.array(
            [self.classes.get(text[at], len(self.classes)) for at in targets], np.int64
        )
        return Masked(codes, targets, original[targets], classes)

    def forward(self, encoder: Encoder, states: Tensor, texts: Sequence[Masked]) -> Tensor:
        previous = np.concatenate([np.append(BOS, text.gold)[:-1] for text in texts])
        known = self.gold_norm(encoder.embeddings.embed_codes(previous))
        states = states + self.merge(torch.cat([states, known], 1))
        counts = np.array([len(text.targets) for text in texts])
        pattern = Pattern(counts, starts_of(counts), counts, states.device, causal=True)
        return self.output(self.layer(states, states, pattern))
