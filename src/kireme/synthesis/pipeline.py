"""Run the stages in order. Each is skipped once its file exists, so a killed run resumes."""

import copy
import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import torch

from kireme.charlm.model import CharacterLM
from kireme.errors import KiremeError
from kireme.formats.corpus import read_corpus
from kireme.learner import learn
from kireme.progress import progress_bar
from kireme.segmenter.base import Segmenter
from kireme.storage.atomic import atomic_path
from kireme.storage.headers import write_header
from kireme.storage.runs import claim_folder, digest
from kireme.synthesis import estimator as boundary
from kireme.synthesis.distillation import distil
from kireme.synthesis.finetuning import finetune, rare_word_drift
from kireme.synthesis.nested import NestedLM
from kireme.synthesis.run import (
    SETTINGS,
    EntropyHeader,
    Run,
    StageHeader,
    save_stage,
    save_word_lm,
)
from kireme.synthesis.settings import choose_settings
from kireme.synthesis.texts import Texts, sample_texts
from kireme.synthesis.thresholds import fit_thresholds
from kireme.synthesis.vocabulary import choose_vocabulary, count_words
from kireme.training import processes
from kireme.training.corpus import collect
from kireme.training.loop import Plan, seed_torch
from kireme.transformer.devices import choose_device
from kireme.wordlm.model import WordLM
from kireme.wordlm.vocabulary import Vocabulary

# How `minutes` is divided. Stages that a run lacks give their share to the others.
TIME_SHARES = {"texts": 1.5, "teacher": 1.0, "boundary": 1.0, "nested": 3.0, "word": 5.0}
PAPER_NESTED_SHARE = 30.0
CHECKPOINT = ".checkpoint"


def synthesize(
    output: str | os.PathLike[str],
    *,
    lm: str | os.PathLike[str] | None = None,
    corpus: Iterable[str] | None = None,
    recipe: str = "default",
    preset: str = "quick",
    gold: Iterable[Sequence[str]] | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    threads: int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> WordLM:
    """Turn the character LM `lm` into a word LM in the folder `output`, or resume doing so.

    `corpus` is lines of text; without it, text is sampled from the LM. `gold` is sentences as lists
    of words, used only to fit the entropy thresholds. `settings` changes values of the preset, by
    names such as `"nested.steps"`.
    """
    chosen = choose_settings(recipe, preset, {"seed": seed, **(settings or {})})
    if threads:
        torch.set_num_threads(threads)
    folder, where = Path(output), choose_device(device)
    lines = None if corpus is None else collect(corpus)
    sentences = None if gold is None else [list(words) for words in gold if "".join(words)]
    if sentences == []:
        raise KiremeError("the gold is empty")
    source = CharacterLM.load(lm, where)
    chosen = msgspec.structs.replace(
        chosen,
        lm=hashlib.sha256(source.network.wte.weight.detach().cpu().numpy().data).hexdigest()[:16],
        corpus=digest(lines) if lines else None,
        gold=digest(map(" ".join, sentences)) if sentences else None,
    )
    processes.join(where)
    processes.on_leader(lambda: claim_folder(folder, SETTINGS, chosen))
    run = Run(folder, where)
    run.lm = source
    Pipeline(run, lines, sentences, minutes, threads, progress).finish()
    return run.word_lm()


class Pipeline:
    def __init__(
        self,
        run: Run,
        corpus: list[str] | None,
        gold: list[list[str]] | None,
        minutes: float | None,
        threads: int | None,
        progress: bool,
    ) -> None:
        self.run, self.settings, self.lm = run, run.settings, run.lm
        self.corpus, self.gold = corpus, gold
        self.minutes, self.threads, self.progress = minutes, threads, progress
        self.learns = self.settings.boundary.labels == "learner"

    def finish(self) -> None:
        run = self.run
        stages: list[tuple[Path, bool, Callable[[], None]]] = [
            (run.lm_path, True, lambda: processes.on_leader(self.copy_lm)),
            (run.entropy_path, True, lambda: processes.on_leader(self.set_thresholds)),
            (run.texts_path, self.corpus is None, self.sample),
            (run.teacher_path, self.learns, lambda: processes.on_leader(self.learn_teacher)),
            (run.boundary_path, True, self.train_estimator),
            (run.nested_path, True, self.train_nested),
            (run.word_path, True, self.make_word_lm),
        ]
        for path, wanted, make in stages:
            if wanted and not processes.on_leader(path.exists):
                seed_torch(self.settings.seed)
                make()
            path.with_suffix(CHECKPOINT).unlink(missing_ok=True)

    def copy_lm(self) -> None:
        """The run keeps its own copy, so that it opens whatever becomes of the original."""
        with atomic_path(self.run.lm_path) as folder:
            self.lm.save(folder)

    def set_thresholds(self) -> None:
        thresholds = self.settings.entropy
        if self.gold:
            thresholds = fit_thresholds(self.lm, self.gold, self.settings.seed)
        write_header(self.run.entropy_path, EntropyHeader(thresholds=thresholds))

    def sample(self) -> None:
        own = self.settings.texts
        plan = self._plan(self.run.texts_path, "sampling text")
        sample_texts(self.lm, self.run.texts_path, own.length, own.samples, plan)

    def learn_teacher(self) -> None:
        with progress_bar("teacher", show=self.progress) as advance:
            teacher = learn(
                self.texts.pieces,
                seed=self.settings.seed,
                threads=self.threads,
                most_characters=self.settings.boundary.learner_characters,
                progress=advance,
            )
        teacher.save(self.run.teacher_path)

    def train_estimator(self) -> None:
        estimator = self.run.blank_estimator()
        if self.learns:
            label = boundary.segmenter_labels(self.teacher)
        else:
            label = boundary.entropy_labels(self.run.entropy().thresholds)
        plan = self._plan(self.run.boundary_path, "boundary estimator")
        history = boundary.train_estimator(
            self.lm, estimator, label, self.texts, self.settings.boundary, plan
        )
        header = StageHeader(history=history, candidates={})
        processes.on_leader(lambda: save_stage(self.run.boundary_path, estimator, header))

    def train_nested(self) -> None:
        nested = self.run.blank_nested()

        def watch(step: int, fraction: float, counts: Counter[str]) -> None:
            self._snapshot("nested", step, fraction, lambda: self._denest(nested, counts))

        plan = self._plan(self.run.nested_path, "nested LM")
        counts, history = distil(
            self.lm, self.run.estimator(), nested, self.texts, self.settings, plan, watch
        )
        commonest = dict(counts.most_common(2 * self.settings.vocabulary.size))
        header = StageHeader(history=history, candidates=commonest)
        processes.on_leader(lambda: save_stage(self.run.nested_path, nested, header))

    def make_word_lm(self) -> None:
        run, history, drift = self.run, [], []
        model = self._denest(run.nested(), run.stage_header(run.nested_path).candidates)
        if self.settings.finetune.steps:
            encoded = model.network.wte.weight.detach().clone()

            def watch(step: int, fraction: float) -> None:
                self._snapshot("finetune", step, fraction, lambda: copy.deepcopy(model))

            watch(0, 0.0)
            plan = self._plan(run.word_path, "word LM")
            history = finetune(model, self.teacher, self.texts, self.settings.finetune, plan, watch)
            drift = rare_word_drift(model, encoded)
        processes.on_leader(
            lambda: save_word_lm(run.word_path, model, history=history, drift=drift)
        )

    @cached_property
    def texts(self) -> Texts:
        lines = self.corpus or read_corpus(self.run.texts_path)
        return Texts(self.lm, lines, self.settings.texts.length)

    @cached_property
    def teacher(self) -> Segmenter:
        """Whose cuts the vocabulary and the fine-tuning follow."""
        stage = "teacher" if self.learns else "boundary"
        return self.run.segmenter(stage, rules=self.settings.rules)

    @cached_property
    def _teacher_vocabulary(self) -> Vocabulary:
        counts = count_words(self.teacher, self.texts.pieces)
        return choose_vocabulary(self.lm.alphabet, counts, self.settings.vocabulary)

    def _denest(self, nested: NestedLM, candidates: Mapping[str, int]) -> WordLM:
        if self.settings.vocabulary.source == "teacher":
            vocabulary = self._teacher_vocabulary
        else:
            vocabulary = choose_vocabulary(self.lm.alphabet, candidates, self.settings.vocabulary)
        network = nested.denest(vocabulary)
        return WordLM(self.lm, self.run.estimator(), network, vocabulary, self.settings.beam)

    def _snapshot(self, stage: str, step: int, fraction: float, make: Callable[[], WordLM]) -> None:
        """Keep evenly spaced word LMs, from which a report draws accuracy over training."""
        wanted = self.settings.snapshots
        # Fine-tuning has one more, at its start: the end of the nested stage.
        due = int(fraction * (wanted + 1)) + (stage == "finetune")
        if wanted and fraction < 1 and processes.rank() == 0:
            taken = self.run.snapshots(stage)
            if len(taken) < due and step not in taken:
                model = make()
                model.network.half().float()  # so that it is saved in half the space
                save_word_lm(self.run.snapshot_path(stage, step), model)

    def _plan(self, product: Path, title: str) -> Plan:
        name, shares = product.stem, dict(TIME_SHARES)
        shares["texts"] *= self.corpus is None
        shares["teacher"] *= self.learns
        if not self.settings.finetune.steps:
            shares |= {"word": 0, "nested": PAPER_NESTED_SHARE}
        return Plan(
            title=title,
            minutes=self.minutes and self.minutes * shares[name] / sum(shares.values()),
            seed=self.settings.seed * len(shares) + list(shares).index(name),
            checkpoint=product.with_suffix(CHECKPOINT),
            progress=self.progress,
        )
