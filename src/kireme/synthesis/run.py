"""A run folder: what each stage saves there, and how it is opened again."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from kireme.charlm.boundary import BoundaryEstimator, BoundarySegmenter
from kireme.charlm.entropy import EntropySegmenter, Thresholds
from kireme.charlm.model import HEADER, CharacterLM
from kireme.errors import KiremeError
from kireme.segmenter.base import Segmenter
from kireme.segmenter.tagger import Tagger
from kireme.storage.archive import read_archive, write_archive
from kireme.storage.atomic import atomic_path
from kireme.storage.headers import Header, read_header, write_header
from kireme.synthesis.nested import NestedLM
from kireme.synthesis.settings import Settings
from kireme.transformer.checkpoint import load_gpt2, save_gpt2
from kireme.wordlm.model import WordLM
from kireme.wordlm.vocabulary import Vocabulary

SETTINGS = "run.json"
M = TypeVar("M", bound=nn.Module)
History = list[dict[str, float]]


class EntropyHeader(Header, frozen=True, kw_only=True):
    format: str = "kireme entropy thresholds"
    version: int = 1
    thresholds: Thresholds


class StageHeader(Header, frozen=True, kw_only=True):
    format: str = "kireme stage weights"
    version: int = 1
    history: History
    candidates: dict[str, int]  # of the nested stage: the commonest, with their counts


class VocabularyHeader(Header, frozen=True, kw_only=True):
    format: str = "kireme word LM"
    version: int = 1
    words: list[str]  # numbered on from the character LM's tokens
    counts: list[int]  # of all tokens
    history: History  # of fine-tuning
    drift: list[float]  # how fine-tuning moved rare words from the encoder's vectors


class Run:
    def __init__(self, folder: Path, device: torch.device) -> None:
        if not (folder / SETTINGS).is_file():
            raise KiremeError(
                f"{folder} is not a folder that synthesize wrote: it has no {SETTINGS}"
            )
        self.folder, self.device = folder, device
        self.settings = read_header(folder / SETTINGS, Settings)
        self.lm_path = folder / "lm"
        self.texts_path = folder / "texts.txt"
        self.entropy_path = folder / "entropy.json"
        self.teacher_path = folder / "teacher.kireme"
        self.boundary_path = folder / "boundary.safetensors"
        self.nested_path = folder / "nested.safetensors"
        self.word_path = folder / "word"

    @cached_property
    def lm(self) -> CharacterLM:
        self._finished(self.lm_path / HEADER)  # without it, folding would silently be off
        return CharacterLM.load(self.lm_path, self.device)

    def stages(self) -> list[str]:
        """The stages that segment, in order."""
        teacher = ["teacher"] if self.settings.boundary.labels == "learner" else []
        return ["entropy", *teacher, "boundary", "word"]

    def segmenter(self, stage: str, **options: Any) -> Segmenter:
        if stage not in self.stages():
            raise KiremeError(f"{self.folder} has the stages {', '.join(self.stages())}")
        if stage == "entropy":
            return self.entropy(**options)
        if stage == "teacher":
            return Tagger.load(self._finished(self.teacher_path), **options)
        if stage == "boundary":
            return BoundarySegmenter(self.lm, self.estimator(), **options)
        return self.word_lm(**options)

    def entropy(self, **options: Any) -> EntropySegmenter:
        header = read_header(self._finished(self.entropy_path), EntropyHeader)
        return EntropySegmenter(self.lm, header.thresholds, **options)

    def blank_estimator(self) -> BoundaryEstimator:
        width = self.lm.network.config.width
        return BoundaryEstimator(width, self.settings.boundary.width).to(self.device)

    def estimator(self) -> BoundaryEstimator:
        return self._restore(self.blank_estimator(), self.boundary_path)

    def blank_nested(self) -> NestedLM:
        return NestedLM(self.lm, anchored=self.settings.nested.anchored)

    def nested(self) -> NestedLM:
        return self._restore(self.blank_nested(), self.nested_path)

    def stage_header(self, path: Path) -> StageHeader:
        return read_archive(self._finished(path), StageHeader)[0]

    def word_header(self, path: Path | None = None) -> VocabularyHeader:
        path = self._finished(path or self.word_path)
        return read_header(path / "vocabulary.json", VocabularyHeader)

    def word_lm(self, path: Path | None = None, **options: Any) -> WordLM:
        """The finished word LM, or the snapshot at `path`."""
        header, path = self.word_header(path), path or self.word_path
        network, size = load_gpt2(path, self.device), len(self.lm.alphabet) + len(header.words)
        if not network.config.vocab_size == len(header.counts) == size or min(header.counts) < 0:
            raise KiremeError(f"{path} is corrupt: its vocabulary does not fit its weights")
        vocabulary = Vocabulary(self.lm.alphabet, header.words, header.counts)
        return WordLM(self.lm, self.estimator(), network, vocabulary, self.settings.beam, **options)

    def snapshot_path(self, stage: str, step: int) -> Path:
        return self.folder / "snapshots" / f"{stage}-{step}"

    def snapshots(self, stage: str) -> dict[int, Path]:
        """The word LMs kept from inside a stage, by step."""
        found = (re.fullmatch(rf"{stage}-(\d+)", p.name) for p in self.folder.glob("snapshots/*"))
        steps = sorted(int(match[1]) for match in found if match)
        return {step: self.snapshot_path(stage, step) for step in steps}

    def timeline(self) -> dict[int, Path]:
        """The snapshots and the finished word LM, by steps since the nested stage began."""
        nested_steps = int(self.stage_header(self.nested_path).history[-1]["step"])
        tuned_steps = max((int(row["step"]) for row in self.word_header().history), default=0)
        tuned = self.snapshots("finetune") | {tuned_steps: self.word_path}
        return self.snapshots("nested") | {nested_steps + n: path for n, path in tuned.items()}

    def _finished(self, path: Path) -> Path:
        if not path.exists():
            raise KiremeError(f"{path} is missing; repeat the synthesize command to finish the run")
        return path

    def _restore(self, module: M, path: Path) -> M:
        arrays = read_archive(self._finished(path), StageHeader)[1]
        try:
            module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except RuntimeError as error:
            raise KiremeError(f"{path} is corrupt: it does not fit {SETTINGS}") from error
        return module


def save_stage(path: Path, module: nn.Module, header: StageHeader) -> None:
    write_archive(path, header, {k: v.cpu().numpy() for k, v in module.state_dict().items()})


def save_word_lm(
    path: Path, model: WordLM, *, history: History | None = None, drift: Sequence[float] = ()
) -> None:
    vocabulary = model.vocabulary
    header = VocabularyHeader(
        words=vocabulary.words, counts=vocabulary.counts, history=history or [], drift=list(drift)
    )
    with atomic_path(path) as folder:
        write_header(folder / "vocabulary.json", header)
        save_gpt2(model.network, folder, bos=vocabulary.alphabet.bos, eos=vocabulary.alphabet.eos)
