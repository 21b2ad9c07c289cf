"""A character LM: GPT-2, its alphabet, and whether it reads width-folded text."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from kireme.charlm.alphabet import TOKENIZER, Alphabet
from kireme.errors import KiremeError
from kireme.storage.bundled import JAPANESE_CHARACTER_LM
from kireme.storage.headers import Header, read_header, write_header
from kireme.storage.hub import fetch
from kireme.text.folding import fold
from kireme.transformer import checkpoint
from kireme.transformer.generation import frozen_copy
from kireme.transformer.gpt2 import Gpt2
from kireme.transformer.packing import sequence_states
from kireme.transformer.scoring import token_surprisals

HEADER = "kireme.json"
MIN_CONTEXT = 32


class CharacterLmHeader(Header, frozen=True, kw_only=True):
    format: str = "kireme character LM"
    version: int = 1
    fold: bool


@dataclass(frozen=True)
class CharacterLM:
    network: Gpt2
    alphabet: Alphabet
    folds: bool

    def view(self, text: str) -> str:
        """The text as this model reads it, character for character."""
        return fold(text) if self.folds else text

    def frozen(self) -> Self:
        """A faster, less exact copy to teach with."""
        return replace(self, network=frozen_copy(self.network))

    def spell_out(self, text: str) -> tuple[list[int], list[int]]:
        """The tokens of `<s> text </s>`, and where each of those `len(text) + 2` symbols ends."""
        alphabet = self.alphabet
        symbols = [(alphabet.bos,), *map(alphabet.spell, text), (alphabet.eos,)]
        return list(chain(*symbols)), [end - 1 for end in accumulate(map(len, symbols))]

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> Tensor:
        """The states `h[0] ... h[len + 1]` of viewed texts that fit the context, end to end.

        `h[0]` follows `<s>`, `h[n]` the last token of character n, and the last one `</s>`.
        """
        sequences: list[list[int]] = []
        slots: list[int] = []
        for tokens, ends in map(self.spell_out, texts):
            start = slots[-1] + 1 if slots else 0
            sequences.append(tokens)
            slots += [start + end for end in ends]
        return sequence_states(self.network, sequences)[slots]

    def bits_per_character(self, texts: Sequence[str]) -> float:
        """The bits of all texts, their ends included, over their count of characters."""
        alphabet, context = self.alphabet, self.network.config.context
        sequences = [[*alphabet.encode(self.view(text)), alphabet.eos] for text in texts]
        bits = token_surprisals(self.network, sequences, bos=alphabet.bos, context=context)
        return per_character(sum(part.sum() for part in bits), texts)

    def save(self, folder: Path) -> None:
        write_header(folder / HEADER, CharacterLmHeader(fold=self.folds), overwrite=True)
        self.alphabet.save(folder, context=self.network.config.context)
        checkpoint.save_gpt2(self.network, folder, bos=self.alphabet.bos, eos=self.alphabet.eos)

    @classmethod
    def load(
        cls, source: str | os.PathLike[str] | None = None, device: torch.device | str = "cpu"
    ) -> Self:
        """Open a folder or a hub name; by default, the bundled Japanese model."""
        source = JAPANESE_CHARACTER_LM if source is None else source
        # The tokenizer comes first, so that a subword LM is refused before its weights download.
        folder = fetch(source, [checkpoint.CONFIG], [TOKENIZER, "vocab.json"], ["merges.txt"])
        config = checkpoint.read_config(folder)
        alphabet = Alphabet.load(folder, source)
        if len(alphabet) > config.vocab_size:
            raise KiremeError(f"{source} is corrupt: its tokenizer is larger than its model")
        if config.context < MIN_CONTEXT:
            raise KiremeError(f"{source} has a context under {MIN_CONTEXT} tokens")
        fetch(source, [checkpoint.WEIGHTS, checkpoint.PICKLED_WEIGHTS], [HEADER])
        # Other people's checkpoints have no header, and were trained on unfolded text.
        folds = (folder / HEADER).exists() and read_header(folder / HEADER, CharacterLmHeader).fold
        # A table may be padded past its tokenizer; such rows spell nothing.
        alphabet.pieces += [b""] * (config.vocab_size - len(alphabet))
        return cls(checkpoint.load_gpt2(folder, device), alphabet, folds)


def per_character(bits: float, texts: Sequence[str]) -> float:
    if not any(texts):
        raise KiremeError("there is no text to score")
    return float(bits) / sum(map(len, texts))
