"""Characters and their n-grams to vectors, through several hashes and no vocabulary."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from kireme.canine.config import PRIMES, CanineConfig
from kireme.canine.inputs import CLS, FIRST_PASSAGE, Framed
from kireme.transformer.gpt2 import Table
from kireme.transformer.ragged import offsets_in


def scramble(values: np.ndarray) -> np.ndarray:
    """A one-to-one map of unsigned 64-bit numbers in which every bit moves every other."""
    for _ in range(2):
        values = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        values ^= values >> np.uint64(31)
    return values


def mixed_buckets(keys: np.ndarray, hashes: int, buckets: int) -> np.ndarray:
    """`(keys, hashes)` buckets. Keys that share one are no likelier to share the next."""
    salted = scramble(keys.astype(np.uint64))[:, None] + np.arange(hashes, dtype=np.uint64)
    return (scramble(salted) % np.uint64(buckets)).astype(np.int64)


class Embeddings(nn.Module):
    """Each table holds the buckets of all its hashes, and of all its orders, one after another."""

    def __init__(self, config: CanineConfig) -> None:
        super().__init__()
        self.config = config
        width, hashes = config.character_width, config.hashes
        self.alphabet = np.union1d(np.arange(CLS, FIRST_PASSAGE), [*map(ord, config.alphabet)])
        if config.hashing == "none":
            self.characters = Table(len(self.alphabet) + 1, width)
        else:
            self.characters = Table(hashes * config.buckets, width // hashes)
        self.positions = Table(config.positions, width)
        self.segments = Table(config.segment_types, width)
        # The paper's hashes confuse characters 16,384 apart; a table of unigrams can part them.
        self.orders = range(1 if config.hashing == "multiply" else 2, config.ngrams + 1)
        self.ngrams = None
        if self.orders:
            self.ngrams = Table(len(self.orders) * hashes * config.ngram_buckets, width // hashes)
        self.norm = nn.LayerNorm(width, config.epsilon)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, texts: Sequence[Framed]) -> Tensor:
        """`(total, character width)` for the positions of all texts, end to end."""
        codes = np.concatenate([text.codes for text in texts])
        lengths = np.array([len(text.codes) for text in texts])
        offsets = offsets_in(lengths)
        second = offsets >= np.repeat([text.second for text in texts], lengths)
        vectors = self.embed_codes(codes) + self.positions(self._tensor(offsets))
        vectors = vectors + self.segments(self._tensor(second))
        if self.ngrams is not None:
            rows = self._ngram_rows(codes, lengths.repeat(lengths) - offsets)
            vectors = vectors + self.ngrams(self._tensor(rows)).sum(0).flatten(1)
        return self.dropout(self.norm(vectors))

    def embed_codes(self, codes: np.ndarray) -> Tensor:
        """What the characters add to their vectors, wherever they stand."""
        config = self.config
        if config.hashing == "none":
            rows = np.where(np.isin(codes, self.alphabet), self.alphabet.searchsorted(codes) + 1, 0)
            return self.characters(self._tensor(rows))
        if config.hashing == "mix":
            buckets = mixed_buckets(codes, config.hashes, config.buckets)
        else:
            buckets = (codes[:, None] + 1) * np.array(PRIMES[: config.hashes]) % config.buckets
        rows = buckets + config.buckets * np.arange(config.hashes)
        return self.characters(self._tensor(rows)).flatten(1)

    def _ngram_rows(self, codes: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        """`(orders, total, hashes)` for the n-grams that start at each position.

        As in the paper, H(x[i..j]) = H(x[i] + H(x[i+1..j])); here in 64 bits, reduced to buckets
        only at the end. An n-gram stops short at the end of its text.
        """
        hashes, buckets = self.config.hashes, self.config.ngram_buckets
        keys, found = np.zeros(len(codes), np.uint64), []
        for order in range(1, self.orders.stop):
            keys = scramble(codes.astype(np.uint64) + np.roll(keys, -1) * (remaining > 1))
            if order in self.orders:
                found.append(mixed_buckets(keys, hashes, buckets))
        tables = np.arange(len(self.orders) * hashes).reshape(-1, 1, hashes)
        return np.stack(found) + buckets * tables

    def _tensor(self, indices: np.ndarray) -> Tensor:
        return torch.as_tensor(indices, dtype=torch.int64, device=self.norm.weight.device)
