"""A character LM: GPT-2, its alphabet, and whether it reads width-folded text."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch

from kireme.charlm.alphabet import Alphabet
from kireme.errors import KiremeError
from kireme.storage.bundled import JAPANESE_CHARACTER_LM
from kireme.storage.headers import Header, read_header, write_header
from kireme.text.folding import fold
from kireme.transformer.checkpoint import load_gpt2, read_config, save_gpt2
from kireme.transformer.gpt2 import Gpt2

HEADER = "kireme.json"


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

    def save(self, folder: Path) -> None:
        write_header(folder / HEADER, CharacterLmHeader(fold=self.folds), overwrite=True)
        self.alphabet.save(folder, context=self.network.config.context)
        save_gpt2(self.network, folder, bos=self.alphabet.bos, eos=self.alphabet.eos)

    @classmethod
    def load(
        cls, source: str | os.PathLike[str] | None = None, device: torch.device | str = "cpu"
    ) -> Self:
        """Open a folder or a hub name; by default, the bundled Japanese model."""
        folder = JAPANESE_CHARACTER_LM if source is None else Path(source)
        config = read_config(folder)
        alphabet = Alphabet.load(folder)
        # Other people's checkpoints have no header, and were trained on unfolded text.
        ours = (folder / HEADER).exists()
        folds = ours and read_header(folder / HEADER, CharacterLmHeader).fold
        return cls(load_gpt2(folder, device), alphabet, folds)
