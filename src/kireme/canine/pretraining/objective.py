"""The pre-training task: numbered batches of masked passages, and their loss."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kireme.canine import fitting
from kireme.canine.encoder import Encoder, initialise, take
from kireme.canine.inputs import frame, room
from kireme.canine.pretraining.losses import CharacterLoss, SubwordLoss
from kireme.canine.pretraining.spans import Spanner
from kireme.training.next_token import Shuffled
from kireme.transformer.ragged import starts_of

COUNTED_CHARACTERS = 5_000_000  # of the corpus, to choose a head's vocabulary


class PretrainSettings(fitting.Settings, frozen=True, kw_only=True):
    format: str = "kireme CANINE pre-training run"
    version: int = 1
    model: str | None = None  # a checkpoint to continue
    config: dict[str, object] = {}  # noqa: RUF012 (msgspec copies it)
    loss: Literal["character", "subword"] = "character"
    spans: Literal["auto", "characters", "whitespace", "subwords", "words"] = "auto"
    spans_from: str | None = None  # the tokenizer, or a fingerprint of the segmenter
    vocabulary: int = 16384
    next_sentence: bool = True
    targeted: bool = True
    length: int = 256  # positions in each passage
    characters: int = 4000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vocabulary < 1:
            raise ValueError("the vocabulary must have at least one entry")


def segments(lines: Sequence[str], capacity: int) -> Iterator[str]:
    """Consecutive lines joined by spaces, as many as fit. A longer line is cut up."""
    held = ""
    for line in lines:
        for start in range(0, len(line), capacity):
            part = line[start : start + capacity]
            if held and len(held) + 1 + len(part) > capacity:
                yield held
                held = ""
            held = f"{held} {part}" if held else part
    yield held


def spread(texts: Sequence[str], characters: int) -> Sequence[str]:
    """An even sample of about that many characters."""
    return texts[:: 1 + sum(map(len, texts)) // characters]


class Objective(nn.Module):
    """With next-sentence prediction, a passage is two segments; the second is, half the time, from
    elsewhere in the corpus."""

    def __init__(
        self, encoder: Encoder, lines: Sequence[str], spanner: Spanner, settings: PretrainSettings
    ) -> None:
        super().__init__()
        self.encoder, self.spanner, self.settings = encoder, spanner, settings
        parts = 1 + settings.next_sentence
        self.segments = list(segments(lines, room(encoder.config, settings.length, parts) // parts))
        firsts = range(0, len(self.segments), parts)
        sizes = [sum(map(len, self.segments[first : first + parts])) for first in firsts]
        self.batches = Shuffled(firsts, sizes, settings.characters, settings.seed)
        kind = CharacterLoss if settings.loss == "character" else SubwordLoss
        self.head = kind(encoder, self._vocabulary())
        self.follows = nn.Linear(encoder.config.width, 2)
        initialise(nn.ModuleList([self.head, self.follows]))

    def forward(self, number: int) -> tuple[Tensor, dict[str, float]]:
        rng = np.random.default_rng((self.settings.seed, number))
        firsts, config = self.batches[number], self.encoder.config
        texts = [self.segments[first] for first in firsts]
        cuts, follows = list(map(len, texts)), rng.random(len(firsts)) < 0.5
        if self.settings.next_sentence:
            count, following = len(self.segments), np.add(firsts, 1)
            others = following + rng.integers(1, max(2, count), len(firsts))
            seconds = np.where(follows, following, others) % count
            texts = [f"{text} {self.segments[i]}" for text, i in zip(texts, seconds, strict=True)]
        spans = [  # a tokenizer may count the joining space as a part of the next word
            [(start, end) for start, end in found if not start <= cut < end]
            for found, cut in zip(self.spanner(texts), cuts, strict=True)
        ]
        masked = [self.head.mask(*pair, rng) for pair in zip(texts, spans, strict=True)]
        framed = [  # SEP takes the place of the space that joins a pair
            frame(config, codes[:cut], codes[cut + 1 :] if self.settings.next_sentence else None)
            for (codes, *_), cut in zip(masked, cuts, strict=True)
        ]
        targets = [text.targets + 1 for text in masked]
        if self.settings.targeted:
            pooled, states = self.encoder(framed, targets)
        else:
            lengths = np.array([len(text.codes) for text in framed])
            pooled, states = self.encoder(framed, list(map(np.arange, lengths)))
            states = take(states, np.concatenate(list(map(np.add, starts_of(lengths), targets))))
        classes = torch.as_tensor(np.concatenate([text.classes for text in masked]))
        logits = self.head(self.encoder, states, masked)
        total = functional.cross_entropy(logits, classes.to(logits.device), reduction="sum")
        loss = total / max(1, len(classes))
        metrics = {"loss": loss.item()}
        if self.settings.next_sentence:
            answers = torch.as_tensor(follows, dtype=torch.int64, device=pooled.device)
            order = functional.cross_entropy(self.follows(pooled), answers)
            loss, metrics["next_sentence"] = loss + order, order.item()
        return loss, metrics

    def _vocabulary(self) -> list[str]:
        texts, counts = spread(self.segments, COUNTED_CHARACTERS), Counter[str]()
        if self.settings.loss == "character":
            counts.update("".join(texts))
        else:
            for text in texts:
                counts.update(text[start:end] for start, end in self.spanner([text])[0])
        return [entry for entry, _ in counts.most_common(self.settings.vocabulary)]
