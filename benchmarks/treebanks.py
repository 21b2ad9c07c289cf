"""Gold data, and models learnt from its text, for the benchmarks of accuracy."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import kireme
from kireme.formats.corpus import read_corpus
from kireme.segmenter.base import Segmenter

Models = Annotated[Path | None, typer.Option(help="A folder to keep learnt models in for reuse.")]


def read_split(data: Path, name: str, split: str) -> list[list[str]]:
    return [line.split() for line in read_corpus((data / "gold" / name).glob(f"{split}.txt*"))]


def learnt_from(data: Path, name: str, models: Path | None) -> Segmenter:
    """Without labels, from the training text with its spaces removed."""
    saved = models and models / f"{name}.kireme"
    if saved and saved.exists():
        return kireme.load(saved)
    model = kireme.learn(map("".join, read_split(data, name, "train")))
    if saved:
        model.save(saved)
    return model


def learn_pieces(texts: list[str], size: int) -> Callable[[str], list[str]]:
    """SentencePiece's unigram model with `size` pieces, or as many as the text allows."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        normalization_rule_name="identity",  # or full-width words would count as wrong
        add_dummy_prefix=False,
        num_threads=1,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return partial(processor.encode, out_type=str)
