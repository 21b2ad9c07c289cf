"""Gold data, and models learnt from its text, for the benchmarks of labels and terms."""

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
