"""Open any saved model as a segmenter."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.segmenter.tagger import Tagger
from kireme.storage.bundled import JAPANESE_SEGMENTER

if TYPE_CHECKING:
    from kireme.synthesis.run import Run


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    user_words: Iterable[str] = (),
    stage: str = "word",
    rules: bool = True,
    granularity: float = 0.0,
    device: str | None = None,
) -> Segmenter:
    """Open what `learn`, `synthesize` or `canine finetune --task segment` wrote; without a path,
    the bundled Japanese segmenter.

    `stage` applies to a synthesis run, and `device` to the models that need torch. The other
    options are those of `Segmenter`.
    """
    path = JAPANESE_SEGMENTER if path is None else Path(path)
    options: dict[str, Any] = {"user_words": user_words, "rules": rules, "granularity": granularity}
    is_canine = (path / "kireme.json").is_file()  # a synthesis run has none at its top
    if path.is_dir() and not is_canine:
        return open_run(path, device).segmenter(stage, **options)
    if stage != "word":
        raise KiremeError(f"only a folder that synthesize wrote has stages, and {path} is none")
    if is_canine:
        from kireme.canine.tasks.catalogue import load_segmenter

        return load_segmenter(path, device, **options)
    return Tagger.load(path, **options)


def open_run(path: str | os.PathLike[str], device: str | None = None) -> "Run":
    """Open a folder that `synthesize` wrote."""
    if not Path(path).is_dir():
        problem = "a file" if Path(path).exists() else "missing"
        raise KiremeError(f"{path} is {problem}; this needs a folder that synthesize wrote")
    from kireme.synthesis.run import Run
    from kireme.transformer.devices import choose_device

    return Run(Path(path), choose_device(device))
