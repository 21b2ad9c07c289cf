"""Train a character LM on a corpus."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from kireme.charlm.alphabet import Alphabet
from kireme.charlm.model import MIN_CONTEXT, CharacterLM
from kireme.errors import KiremeError
from kireme.storage.headers import Header
from kireme.storage.runs import claim_folder, digest
from kireme.text.folding import fold as fold_width
from kireme.training import processes
from kireme.training.corpus import collect
from kireme.training.loop import Plan, seed_torch, train
from kireme.training.next_token import NextTokenTask, Shuffled
from kireme.training.optimizers import muon
from kireme.transformer.checkpoint import WEIGHTS
from kireme.transformer.devices import choose_device
from kireme.transformer.gpt2 import Gpt2, Gpt2Config

HEAD_WIDTH = 64


class PretrainSettings(Header, frozen=True, kw_only=True):
    format: str = "kireme pretraining run"
    version: int = 1
    corpus: str = ""  # its fingerprint
    layers: int = 4
    width: int = 320
    context: int = 128
    tokens: int = 2880  # the most that the alphabet may have
    fold: bool = True
    epochs: float = 3.0
    characters: int = 2000  # in a batch: just under 16 packed rows
    batches: int = 4  # in each step
    learning_rate: float = 3e-3
    seed: int = 0

    def __post_init__(self) -> None:
        if self.width < 1 or self.width % min(self.width, HEAD_WIDTH):
            raise ValueError(f"width must be under {HEAD_WIDTH} or a multiple of it")
        if self.context < MIN_CONTEXT or self.tokens < 258:
            raise ValueError(f"context must be at least {MIN_CONTEXT}, and tokens at least 258")
        if min(self.layers, self.epochs, self.characters, self.batches, self.learning_rate) <= 0:
            raise ValueError(
                "layers, epochs, characters, batches and learning rate must be positive"
            )


def pretrain(
    lines: Iterable[str],
    output: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    device: str | None = None,
    progress: bool = False,
    **options: float,
) -> CharacterLM:
    """Train a character LM into the folder `output`, or resume the run that it holds.

    `options` are the fields of `PretrainSettings`, such as `layers`, `width` and `seed`.
    """
    folder, where = Path(output), choose_device(device)
    try:
        settings = msgspec.convert(options, PretrainSettings)
    except msgspec.ValidationError as error:
        raise KiremeError(f"bad settings: {error}") from error
    texts = [fold_width(line) if settings.fold else line for line in collect(lines)]
    settings = msgspec.structs.replace(settings, corpus=digest(texts))
    processes.join(where)
    processes.on_leader(lambda: claim_folder(folder, "pretrain.json", settings))
    checkpoint = folder / "checkpoint.pt"
    if not processes.on_leader((folder / WEIGHTS).exists):
        lm = untrained(texts, settings)
        lm.network.to(where)
        task, batches_per_epoch = language_modelling(lm, texts, settings)
        per_step = math.ceil(settings.batches / processes.count()) * processes.count()
        plan = Plan(
            title="character LM",
            steps=math.ceil(settings.epochs * batches_per_epoch / per_step),
            minutes=minutes,
            batches=settings.batches,
            warmup=0.015,
            cooldown=0.7,
            seed=settings.seed,
            checkpoint=checkpoint,
            progress=progress,
        )
        train(task, muon(lm.network, settings.learning_rate), plan)
        lm.network.half().float()  # so that it is saved in half the space
        processes.on_leader(lambda: lm.save(folder))
    checkpoint.unlink(missing_ok=True)
    return CharacterLM.load(folder, where)


def untrained(texts: list[str], settings: PretrainSettings) -> CharacterLM:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(text)
    alphabet = Alphabet.from_counts(counts, settings.tokens)
    config = Gpt2Config(
        vocab_size=len(alphabet),
        context=settings.context,
        width=settings.width,
        layers=settings.layers,
        heads=math.ceil(settings.width / HEAD_WIDTH),
        activation_function="gelu",  # on a CPU, the tanh form takes three times as long
    )
    seed_torch(settings.seed)
    network = Gpt2(config)
    network.initialise()
    return CharacterLM(network, alphabet, settings.fold)


def language_modelling(
    lm: CharacterLM, texts: list[str], settings: PretrainSettings
) -> tuple[NextTokenTask, int]:
    """The task, and its batches in an epoch.

    Lines past the context are cut up; only the last part of a line predicts `</s>`.
    """
    alphabet, size = lm.alphabet, lm.network.config.context - 1
    parts = [
        (text[start : start + size], start + size >= len(text))
        for text in texts
        for start in range(0, len(text), size)
    ]
    batches = Shuffled(
        parts, [len(text) + 1 for text, _ in parts], settings.characters, settings.seed
    )

    def batch(number: int) -> list[list[int]]:
        return [
            [alphabet.bos, *alphabet.encode(text), *[alphabet.eos] * ends]
            for text, ends in batches[number]
        ]

    return NextTokenTask(lm.network, batch), batches.per_epoch
