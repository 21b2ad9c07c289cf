"""Text as the encoder reads it: code points between special symbols."""

from typing import NamedTuple

import numpy as np

from kireme.canine.config import CanineConfig

PAD = 0
CLS, SEP, BOS, MASK, RESERVED, QUESTION, FIRST_PASSAGE = range(0xE000, 0xE007)
_ESCAPE = 0x800  # moves a reserved code point to another of private use


class Framed(NamedTuple):
    codes: np.ndarray
    second: int  # where the second segment starts; the length, if there is none
    visible: int  # the positions before any padding


def code_points(text: str) -> np.ndarray:
    """Reserved code points are moved aside, so that no text can pose as a special symbol."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    codes[(codes >= CLS) & (codes <= RESERVED)] += _ESCAPE
    return codes


def frame(config: CanineConfig, first: np.ndarray, second: np.ndarray | None = None) -> Framed:
    """`CLS first SEP` or `CLS first SEP second SEP`, and what the downsampling needs after it."""
    parts: list[np.ndarray | list[int]] = [[CLS], first, [SEP]]
    if second is not None:
        parts += [second, [SEP]]
    length = sum(map(len, parts))
    if config.fill_tail and config.rate > 1:
        # Downsampling drops the last whole group and the rest, so these must hold no text.
        filling = -(length - 1) % config.rate + config.rate - 1
        parts.append([SEP] * filling)
        length += filling
    codes = np.concatenate([*parts, [PAD] * (config.rate - length)]).astype(np.int64)
    return Framed(codes, len(codes) if second is None else len(first) + 2, length)


def room(config: CanineConfig, positions: int, segments: int = 1) -> int:
    """How many characters can always be framed within `positions`."""
    return positions - 1 - segments - 2 * (config.rate - 1) * config.fill_tail
