"""A spaCy tokenizer, registered as ``kireme.Tokenizer.v1``.

nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": "kireme.Tokenizer.v1"}}})
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

import kireme
from kireme.storage.atomic import write_bytes

if TYPE_CHECKING:
    from kireme.segmenter.base import Segmenter


class Tokenizer:
    """The arguments after `vocab` are those of `kireme.load`, and the pipeline's config holds them.

    A saved pipeline also holds a copy of a model from `kireme learn`, so it needs no other file.
    A folder, such as a synthesis run, has to stay at its path.
    """

    def __init__(self, vocab: Vocab, model: str | None = None, **options: Any) -> None:
        self.vocab, self.model, self.options = vocab, model, options

    @cached_property
    def segmenter(self) -> "Segmenter":
        """Opened late: loading a pipeline first makes the tokenizer, then hands it its copy."""
        return kireme.load(self.model, **self.options)

    def __call__(self, text: str) -> Doc:
        words: list[str] = []
        spaces: list[bool] = []
        for token in self.segmenter.tokenize(text):
            surface = token.surface
            # One space belongs to the word before it; any other white space is a token.
            if words and surface.startswith(" ") and token.is_space:
                spaces[-1], surface = True, surface[1:]
            if surface:
                words.append(surface)
                spaces.append(False)
        return Doc(self.vocab, words=words, spaces=spaces)

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        return map(self, texts)

    def to_bytes(self, **_: Any) -> bytes:
        from kireme.segmenter.tagger import Tagger

        if not isinstance(self.segmenter, Tagger):
            return b""
        with tempfile.TemporaryDirectory() as folder:
            self.segmenter.save(Path(folder, "model"))
            return Path(folder, "model").read_bytes()

    def from_bytes(self, content: bytes, **_: Any) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(content)
            return self.from_disk(Path(folder, "model"))

    def to_disk(self, path: str | os.PathLike[str], **_: Any) -> None:
        write_bytes(path, self.to_bytes(), overwrite=True)  # as spaCy does with the other parts

    def from_disk(self, path: str | os.PathLike[str], **_: Any) -> Self:
        if Path(path).stat().st_size:
            self.segmenter = kireme.load(path, **self.options)
        return self


@registry.tokenizers("kireme.Tokenizer.v1")
def create_tokenizer(
    model: str | None = None,
    user_words: list[str] | None = None,
    granularity: float = 0.0,
    stage: str = "word",
) -> Callable[[Language], Tokenizer]:
    options = {"user_words": user_words or [], "granularity": granularity, "stage": stage}
    return lambda nlp: Tokenizer(nlp.vocab, model, **options)
