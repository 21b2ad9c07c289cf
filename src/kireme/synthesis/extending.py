"""Add words to a finished word LM, with vectors from its saved word encoder."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import torch

from kireme.errors import KiremeError
from kireme.storage.atomic import atomic_path, refuse_existing
from kireme.synthesis.run import Run, save_word_lm
from kireme.synthesis.vocabulary import MAX_WORD_TOKENS
from kireme.transformer.devices import choose_device
from kireme.transformer.gpt2 import Gpt2
from kireme.wordlm.model import WordLM
from kireme.wordlm.vocabulary import Vocabulary


def add_words(
    path: str | os.PathLike[str],
    words: Iterable[str],
    output: str | os.PathLike[str],
    *,
    device: str | None = None,
) -> WordLM:
    """Write a copy of the run at `path` to `output`, with `words` as tokens of its word LM."""
    if isinstance(words, str):
        raise TypeError("add_words takes a list of words")
    refuse_existing(output)
    if Path(output).resolve().is_relative_to(Path(path).resolve()):
        raise KiremeError(f"{output} lies inside {path}; choose a folder beside it")
    run = Run(Path(path), choose_device(device))
    model, header, alphabet = run.word_lm(), run.word_header(), run.lm.alphabet
    viewed = dict.fromkeys(run.lm.view(word.strip()) for word in words)
    new = [word for word in viewed if len(word) > 1 and word not in model.vocabulary.ids]
    for word in new:
        if len(alphabet.encode(word)) > MAX_WORD_TOKENS:
            raise KiremeError(f"{word[:40]!r} is longer than {MAX_WORD_TOKENS} tokens")
    if new:
        vectors = run.nested().encode([tuple(alphabet.encode(word)) for word in new])
        if header.drift:
            vectors += vectors.new_tensor(header.drift)
        table = torch.cat([model.network.wte.weight, vectors])
        model.network = Gpt2.around(model.network.decoder, table)
        counts = header.counts + header.counts[-1:] * len(new)
        model.vocabulary = Vocabulary(alphabet, header.words + new, counts)
    with atomic_path(output) as folder:
        shutil.copytree(path, folder, ignore=shutil.ignore_patterns("word", "snapshots"))
        save_word_lm(folder / run.word_path.name, model, history=header.history, drift=header.drift)
    return Run(Path(output), run.device).word_lm()
