"""Pre-train a new encoder, or continue a checkpoint."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from kireme.canine import fitting
from kireme.canine.checkpoint import load_encoder, save_encoder
from kireme.canine.config import CanineConfig
from kireme.canine.encoder import Encoder, initialise
from kireme.canine.pretraining import spans
from kireme.canine.pretraining.objective import Objective, PretrainSettings, spread
from kireme.errors import KiremeError
from kireme.learner import learn
from kireme.segmenter.base import Segmenter
from kireme.storage.runs import digest
from kireme.training.corpus import collect
from kireme.training.loop import seed_torch, train
from kireme.training.optimizers import Group, muon_and_adam
from kireme.transformer.devices import choose_device

# A new model, unless its `config` says otherwise: small enough to train on a CPU.
SMALL = {
    **{"width": 256, "layers": 4, "heads": 4, "inner_width": 1024, "buckets": 8192},
    **{"hashing": "mix", "fill_tail": True, "dropout": 0.0, "attention_dropout": 0.0},
}
NEW_RATE, CONTINUED_RATE = 2e-3, 1e-4
LEARNT_CHARACTERS = 2_000_000  # of the corpus, for a segmenter


def pretrain(
    lines: Iterable[str],
    output: str | os.PathLike[str],
    *,
    tokenizer: str | None = None,
    segmenter: Segmenter | None = None,
    minutes: float | None = None,
    device: str | None = None,
    progress: bool = False,
    **options: Any,
) -> None:
    """Train into the folder `output`, or resume the run that it holds. `Canine.load` opens it.

    `options` are the fields of `PretrainSettings`. Its `config` holds fields of `CanineConfig`.
    """
    folder, where, texts = Path(output), choose_device(device), collect(lines)
    source = tokenizer
    if segmenter:
        source = digest(map(" ".join, segmenter.segment_batch(spread(texts, 10_000))))
    rate = CONTINUED_RATE if options.get("model") else NEW_RATE
    fields = {"learning_rate": rate, **options, "data": digest(texts), "spans_from": source}
    settings = fitting.parse(fields, PretrainSettings)
    encoder = starting_encoder(texts, settings)
    spanner = choose_spanner(texts, settings, tokenizer, segmenter)

    def work(checkpoint: Path) -> Callable[[], None]:
        objective = Objective(encoder, texts, spanner, settings).to(where)
        fit(objective, minutes=minutes, checkpoint=checkpoint, progress=progress)
        return partial(save_encoder, encoder, folder)

    fitting.run_in(folder, "pretrain.json", settings, where, work)


def starting_encoder(texts: Sequence[str], settings: PretrainSettings) -> Encoder:
    seed_torch(settings.seed)
    if settings.model and settings.config:
        raise KiremeError("a checkpoint keeps its own config; give a model or a config, not both")
    if settings.model:
        encoder = load_encoder(settings.model)
    else:
        fields = {**SMALL, "positions": settings.length, **settings.config}
        if fields["hashing"] == "none":
            fields.setdefault("alphabet", "".join(sorted(set().union(*texts))))
        encoder = Encoder(make_config({"context": settings.length, **fields}))
        initialise(encoder)
    encoder.config.check_window(settings.length)
    return encoder


def make_config(fields: Mapping[str, Any]) -> CanineConfig:
    """From the names of `CanineConfig`'s attributes, and values that may be strings."""
    names = {field.name: field.encode_name for field in msgspec.structs.fields(CanineConfig)}
    if unknown := fields.keys() - names:
        raise KiremeError(f"the config has no {', '.join(unknown)}; it has {', '.join(names)}")
    return fitting.parse({names[name]: value for name, value in fields.items()}, CanineConfig)


def choose_spanner(
    texts: Sequence[str],
    settings: PretrainSettings,
    tokenizer: str | None = None,
    segmenter: Segmenter | None = None,
) -> spans.Spanner:
    """Unless told otherwise, unspaced text is masked by the words that kireme learns from it."""
    kind, sample = settings.spans, spread(texts, LEARNT_CHARACTERS)
    if kind == "auto":
        spaced = not segmenter and spans.is_spaced(sample)
        kind = "subwords" if tokenizer else "whitespace" if spaced else "words"
    if bool(tokenizer) != (kind == "subwords") or (segmenter and kind != "words"):
        raise KiremeError("subword spans need a tokenizer, and only word spans take a segmenter")
    if tokenizer:
        return spans.subwords(tokenizer)
    if kind == "words":
        return spans.words(segmenter or learn(sample, seed=settings.seed))
    return spans.characters if kind == "characters" else spans.whitespace


def fit(objective: Objective, **plan_fields: Any) -> list[dict[str, float]]:
    per_epoch = objective.batches.per_epoch
    plan = objective.settings.plan(
        "pre-training", per_epoch, warmup=0.025, cooldown=0.7, **plan_fields
    )
    return train(objective.train(), _optimisers(objective), plan)


def _optimisers(objective: Objective) -> list[Group]:
    """The paper's LAMB suits batches of millions of characters. A new model gets Muon, as our
    other models do; a checkpoint gets Adam, which disturbs it less and costs less at its size."""
    rate, weights = objective.settings.learning_rate, fitting.dense_weights(objective)
    tables = fitting.table_group(fitting.tables_of(objective), rate)
    if objective.settings.model:
        return [fitting.dense_group(weights, rate), tables]
    outputs = {objective.head.output.weight, objective.follows.weight}
    inner = {weight for weight in weights if weight.ndim == 2} - outputs
    matrices, rest = [w for w in weights if w in inner], [w for w in weights if w not in inner]
    return [*muon_and_adam(matrices, rest, rate), tables]
