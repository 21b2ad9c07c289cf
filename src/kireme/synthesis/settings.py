"""Everything that decides a synthesis run, and the recipes and presets that fill it in."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from kireme.charlm.entropy import Thresholds
from kireme.errors import KiremeError
from kireme.learner import MOST_CHARACTERS
from kireme.storage.headers import Header
from kireme.wordlm.beam import BeamConfig

Count = Annotated[int, msgspec.Meta(ge=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each section's defaults are the paper's settings."""


class TextSettings(Section, frozen=True, kw_only=True):
    samples: Count = 58_368  # drawn from the character LM when there is no corpus
    length: Count = 120  # characters


class BoundarySettings(Section, frozen=True, kw_only=True):
    labels: Literal["entropy", "learner"] = "entropy"
    learner_characters: Count = MOST_CHARACTERS  # of more text, the learner takes a sample
    steps: Count = 50
    texts: Count = 512  # in each step
    learning_rate: Positive = 1e-3
    cooldown: Share = 0.0
    width: Annotated[int, msgspec.Meta(ge=1, le=2**16)] = 512
    unseen_rate: Share = 0.2  # how often h* stands in for the next state
    unseen_everywhere: bool = False  # else only at the end of a text


class NestedSettings(Section, frozen=True, kw_only=True):
    steps: Count = 1024
    texts: Count = 32  # in each step
    batched: bool = False  # else the word encoder is updated after every text
    word_length: Annotated[int, msgspec.Meta(ge=1, le=16)] = 7  # L
    candidates: Annotated[int, msgspec.Meta(ge=2)] = 32  # S
    encoder_calls: Count = 1920  # the most for one text
    cut_temperature: Positive = 0.2
    temperature: Positive = 4.0  # τ_KD
    student_entropy: Weight = 0.05  # λ_WLM
    cut_entropy: Weight = 1.0  # λ_NBE
    learning_rate: Positive = 2e-4
    cooldown: Share = 0.0
    estimator_learning_rate: Positive = 1e-5
    estimator_frozen: Share = 0.25  # of the steps
    anchored: bool = False  # see WordEncoder


class VocabularySettings(Section, frozen=True, kw_only=True):
    size: Count = 100_000
    source: Literal["candidates", "teacher"] = "candidates"
    min_probability: Share = 0.001  # that the student must give a candidate for it to count
    min_count: Count = 1


class FinetuneSettings(Section, frozen=True, kw_only=True):
    steps: Annotated[int, msgspec.Meta(ge=0)] = 0
    characters: Count = 3000  # in each batch
    batches: Count = 1  # in each step
    max_epochs: Positive = 3.0  # a small corpus ends the stage early, before it is learnt by heart
    learning_rate: Positive = 1e-3
    table_learning_rate: Positive = 3e-3


class Settings(Header, frozen=True, kw_only=True):
    format: str = "kireme synthesis run"
    version: int = 1
    recipe: str
    preset: str
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    # Fingerprints of the inputs, which a resumed run must be given again.
    lm: str = ""
    corpus: str | None = None
    gold: str | None = None
    rules: bool = False  # whether the text rules shape the training cuts
    snapshots: Annotated[int, msgspec.Meta(ge=0)] = 2  # word LMs kept from inside each stage
    texts: TextSettings = TextSettings()
    entropy: Thresholds = Thresholds()
    boundary: BoundarySettings = BoundarySettings()
    nested: NestedSettings = NestedSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    finetune: FinetuneSettings = FinetuneSettings()
    beam: BeamConfig = BeamConfig()


_PAST_THE_PAPER: dict[str, Any] = {
    "rules": True,
    "boundary.labels": "learner",
    "boundary.texts": 64,
    "boundary.learning_rate": 2e-3,
    "boundary.cooldown": 0.7,
    "boundary.unseen_everywhere": True,
    "nested.texts": 4,
    "nested.batched": True,
    "nested.candidates": 16,
    "nested.temperature": 2.0,
    "nested.student_entropy": 0.0,
    "nested.cut_entropy": 0.0,
    "nested.learning_rate": 5e-4,
    "nested.cooldown": 0.5,
    "nested.estimator_frozen": 1.0,
    "nested.anchored": True,
    "vocabulary.source": "teacher",
    "vocabulary.min_count": 3,
    "beam.join_unknown": True,
    "beam.prune_ratio": 0.0,
}

PRESETS: dict[tuple[str, str], dict[str, Any]] = {
    ("paper", "full"): {},
    ("paper", "quick"): {
        "texts.samples": 6144,
        "boundary.steps": 96,
        "boundary.texts": 64,
        "nested.steps": 128,
        "nested.texts": 4,
        "vocabulary.size": 10_000,
    },
    ("default", "quick"): {
        **_PAST_THE_PAPER,
        "texts.samples": 14_336,
        "boundary.steps": 224,
        "nested.steps": 40,
        "vocabulary.size": 10_000,
        "finetune.steps": 160,
    },
    ("default", "full"): {
        **_PAST_THE_PAPER,
        "texts.samples": 200_000,
        "boundary.steps": 1500,
        "nested.steps": 120,
        "vocabulary.size": 16_000,
        "finetune.steps": 700,
        "finetune.batches": 2,
    },
}


def choose_settings(recipe: str, preset: str, changes: Mapping[str, Any]) -> Settings:
    """A preset with `changes`, whose keys are paths such as `nested.steps`."""
    if (recipe, preset) not in PRESETS:
        raise KiremeError("the recipe must be default or paper, and the preset quick or full")
    fields = msgspec.to_builtins(Settings(recipe=recipe, preset=preset))
    for path, value in {**PRESETS[recipe, preset], **changes}.items():
        section, _, name = path.rpartition(".")
        owner = fields.get(section) if section else fields
        if not isinstance(owner, dict) or name not in owner:
            raise KiremeError(f"there is no setting {path!r}")
        owner[name] = value
    try:
        return msgspec.convert(fields, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise KiremeError(f"bad setting: {error}") from error
