"""Vectors for texts and for their characters."""

import os
import warnings
from collections.abc import Iterable
from typing import Self

import numpy as np

from kireme.canine.checkpoint import load_encoder
from kireme.canine.encoder import Encoder
from kireme.canine.inputs import code_points, frame, room
from kireme.canine.reading import map_batches, read_characters
from kireme.errors import KiremeError
from kireme.transformer.devices import choose_device
from kireme.transformer.frozen import pack_linears, quantise_linears

DEFAULT_MODEL = "google/canine-c"


def freeze(encoder: Encoder, precision: str, device: str | None) -> None:
    """Make the encoder fit for inference only, and as fast as `precision` allows."""
    if precision not in ("fp32", "int8"):
        raise KiremeError(f"the precision is fp32 or int8, not {precision!r}")
    where = choose_device(device or ("cpu" if precision == "int8" else None))
    if precision == "int8" and where.type != "cpu":
        raise KiremeError("int8 runs only on a CPU")
    encoder.eval().requires_grad_(False).to(where)
    if precision == "int8":
        quantise_linears(encoder)
    else:
        pack_linears(encoder)


class Canine:
    """Embeds texts. A text's vectors do not depend on the others that it is given with."""

    def __init__(self, encoder: Encoder, window: int | None = None) -> None:
        self.encoder, self.window = encoder, window
        positions = encoder.config.positions if window is None else window
        encoder.config.check_window(positions)
        self.capacity = room(encoder.config, positions)

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str] = DEFAULT_MODEL,
        precision: str = "fp32",
        *,
        window: int | None = None,
        device: str | None = None,
    ) -> Self:
        """Open a folder or a hub name, in the precision `fp32` or `int8`.

        `window` is the most positions read at once; by default, as in transformers, all it has.
        """
        encoder = load_encoder(source)
        freeze(encoder, precision, device)
        return cls(encoder, window)

    def embed(self, texts: Iterable[str]) -> np.ndarray:
        """`(texts, width)`. A text past the window gets the mean of its equal parts."""
        config = self.encoder.config
        cut = [np.array_split(c, -(-len(c) // self.capacity) or 1) for c in self._codes(texts)]

        def run(batch: list[np.ndarray]) -> list[np.ndarray]:
            return list(self.encoder.pool([frame(config, codes) for codes in batch]).cpu().numpy())

        pooled = iter(map_batches(run, [part for parts in cut for part in parts], len))
        means = [np.mean([next(pooled) for _ in parts], 0) for parts in cut]
        return np.array(means, np.float32).reshape(-1, config.width)

    def embed_characters(self, texts: Iterable[str]) -> list[np.ndarray]:
        """`(len(text), width)` for each text."""
        return read_characters(self.encoder, self._codes(texts), self.capacity)

    def _codes(self, texts: Iterable[str]) -> list[np.ndarray]:
        if isinstance(texts, str):
            raise TypeError("pass a list of texts, not one string")
        codes, config = list(map(code_points, texts)), self.encoder.config
        longest = min(max(map(len, codes), default=0), self.capacity)
        if self.window is None and longest > room(config, config.trained_positions):
            warnings.warn(
                f"only the first {config.context} positions of this model are trained; "
                f"a window of {config.context} reads longer texts in parts",
                stacklevel=3,
            )
        return codes
