"""A GPU gives what the CPU gives. Run with `pytest --cuda tests/cuda`."""

import copy

import numpy as np
import pytest
import torch

import kireme
from kireme.canine import Canine
from kireme.canine.checkpoint import save_encoder
from kireme.canine.finetuning import finetune
from kireme.canine.pretraining.run import pretrain
from kireme.canine.tasks.catalogue import TASKS, load_task
from kireme.evaluation.scores import score_segmenter
from kireme.training import loop
from kireme.training.next_token import NextTokenTask
from kireme.training.optimizers import muon
from kireme.transformer.devices import mixed_precision
from tests import toy
from tests.canine import tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs --cuda and a GPU")

GOLD = toy.sentences(60, seed=7)
TEXTS = [*map("".join, GOLD), "", "雨", "".join(toy.lines(40, seed=3))]
DEVICES = ("cpu", "cuda")


@pytest.fixture
def bfloat16(monkeypatch):
    monkeypatch.delenv("KIREME_PRECISION")


def task_on(device, lm):
    sequences = [[lm.alphabet.bos, *lm.alphabet.encode(text)] for text in TEXTS[:60]]
    return NextTokenTask(copy.deepcopy(lm.network).to(device), lambda _: sequences)


def gradient(task):
    with mixed_precision(task.model.device):
        loss, _ = task(0)
    loss.backward()
    return torch.cat([weight.grad.flatten().cpu() for weight in task.parameters()])


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.1)])
@pytest.mark.parametrize("recompute", [False, True])
def test_gradients_agree(toy_lm, monkeypatch, precision, tolerance, recompute):
    expected, task = gradient(task_on("cpu", toy_lm)), task_on("cuda", toy_lm)
    monkeypatch.setenv("KIREME_PRECISION", precision)
    task.model.decoder.recompute = recompute
    assert (gradient(task) - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize(("limit", "recomputes"), [(1000, True), (10**9, False)])
def test_only_a_large_model_recomputes(toy_lm, monkeypatch, limit, recomputes):
    monkeypatch.setattr(loop, "RECOMPUTED_WEIGHTS", limit)
    task = task_on("cuda", toy_lm)
    loop.train(task, muon(task.model, 1e-3), loop.Plan(title="one step"))
    assert task.model.decoder.recompute == recomputes


@pytest.mark.parametrize("stage", ["entropy", "boundary", "word"])
def test_cuts_agree(run_folder, stage):
    expected, found = (kireme.load(run_folder, stage=stage, device=d) for d in DEVICES)
    assert found.segment_batch(TEXTS) == expected.segment_batch(TEXTS)


def test_surprisals_and_greedy_text_agree(run_folder):
    expected, found = (kireme.load(run_folder, device=device) for device in DEVICES)
    for words in GOLD[:10]:
        assert found.surprisal(words) == pytest.approx(expected.surprisal(words), abs=1e-3)
        assert found.generate(words[0], temperature=0) == expected.generate(words[0], temperature=0)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_synthesis_in_bfloat16_finds_the_words(tmp_path, toy_lm_folder, bfloat16, recipe):
    settings = {"texts.samples": 1500, "boundary.width": 64, "nested.learning_rate": 0.002}
    if recipe == "paper":
        settings |= {"nested.steps": 200, "nested.texts": 2, "nested.word_length": 5}
    options = {"recipe": recipe, "settings": settings, "gold": toy.sentences(50, seed=8)}
    kireme.synthesize(tmp_path, lm=toy_lm_folder, device="cuda", **options)
    assert score_segmenter(kireme.load(tmp_path, device="cpu"), GOLD).word.f1 > 75


def test_canine_vectors_agree(tmp_path):
    save_encoder(tiny.encoder(ngrams=3, ngram_buckets=64), tmp_path)
    expected, found = (Canine.load(tmp_path, window=128, device=device) for device in DEVICES)
    np.testing.assert_allclose(found.embed(TEXTS), expected.embed(TEXTS), atol=2e-4)
    expected, found = (np.concatenate(model.embed_characters(TEXTS)) for model in (expected, found))
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize("loss", ["character", "subword"])
@pytest.mark.parametrize("task", TASKS)
def test_canine_trains_in_bfloat16_and_scores_alike(tmp_path, bfloat16, task, loss):
    options = {"device": "cuda", "characters": 500}
    lines = map(" ".join, toy.sentences(200, seed=0))
    pretrain(lines, tmp_path / "base", loss=loss, length=64, config=tiny.SIZES, **options)
    examples = TASKS[task].read(tiny.task_file(task, tmp_path / "data", 60, 0), "utf-8", True, ())
    finetune(task, examples, tmp_path / "tuned", model=str(tmp_path / "base"), **options)
    expected, found = (load_task(tmp_path / "tuned", device=d).evaluate(examples) for d in DEVICES)
    assert found == pytest.approx(expected, abs=0.5)
