"""A tokenizer for scikit-learn's text vectorizers.

TfidfVectorizer(tokenizer=Tokenizer(), token_pattern=None, lowercase=False)
"""

import os
from typing import Any

from kireme.loading import load


class Tokenizer:
    """Gives a text's words; without `punctuation`, only those with a letter or digit.

    `model` and `options` are those of `kireme.load`. A pickle holds the model itself.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        punctuation: bool = True,
        **options: Any,
    ) -> None:
        self.model, self.punctuation = model, punctuation
        self.segmenter = load(model, **options)

    def __call__(self, text: str) -> list[str]:
        words = self.segmenter.segment(text)
        return words if self.punctuation else [w for w in words if any(map(str.isalnum, w))]

    def __repr__(self) -> str:
        return f"Tokenizer({self.model!r}, punctuation={self.punctuation})"
