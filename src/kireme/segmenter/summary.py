"""What a model remembers of its corpus. Segmenting reads none of it, so it stays compressed."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from kireme.errors import KiremeError

_MOST_WORD_BYTES = 1 << 27


@dataclass(frozen=True, eq=False)
class Summary:
    """Exports list the words, and learning from labels generalises over the traits."""

    packed_words: np.ndarray  # uint8, zlib of a JSON object from words to counts
    packed_traits: np.ndarray  # uint8, zlib of int8 (traits, symbol patterns)

    @classmethod
    def pack(cls, words: Mapping[str, int], traits: np.ndarray) -> Self:
        contents = msgspec.json.encode(dict(words)), traits.T.tobytes()
        return cls(*(np.frombuffer(zlib.compress(content), np.uint8) for content in contents))

    def words(self) -> dict[str, int]:
        """With their counts, commonest first."""
        try:
            words = msgspec.json.decode(
                _unpack(self.packed_words, _MOST_WORD_BYTES), type=dict[str, int]
            )
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise KiremeError(f"the model's list of words is corrupt: {error}") from error
        return {word: count for word, count in words.items() if word and count > 0}

    def traits(self, patterns: int, width: int) -> np.ndarray:
        """int8 ``(patterns, width)``; `kireme.learner.traits` says what they are."""
        content = _unpack(self.packed_traits, patterns * width + 1)
        if len(content) != patterns * width:
            raise KiremeError("the model's traits are corrupt: they do not fit its patterns")
        return np.frombuffer(content, np.int8).reshape(width, patterns).T


def _unpack(packed: np.ndarray, most_bytes: int) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed.tobytes(), most_bytes)
    except zlib.error as error:
        raise KiremeError(f"the model's summary of its corpus is corrupt: {error}") from error
