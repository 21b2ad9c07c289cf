"""Open any saved model as a segmenter."""

import os
from collections.abc import Iterable
from pathlib import Path

from kireme.segmenter.base import Segmenter
from kireme.segmenter.tagger import Tagger
from kireme.storage.bundled import JAPANESE_SEGMENTER


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    user_words: Iterable[str] = (),
    stage: str = "word",
    rules: bool = True,
    granularity: float = 0.0,
    device: str | None = None,
) -> Segmenter:
    """Open what `learn` or `synthesize` wrote; without a path, the bundled Japanese segmenter."""
    path = JAPANESE_SEGMENTER if path is None else Path(path)
    return Tagger.load(path, user_words=user_words, rules=rules, granularity=granularity)
