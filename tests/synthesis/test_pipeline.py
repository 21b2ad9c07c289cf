import pytest
import torch

import kireme
from kireme.charlm.boundary import BoundaryEstimator
from kireme.charlm.entropy import EntropySegmenter, Thresholds
from kireme.evaluation.scores import score_segmenter
from kireme.synthesis.distillation import Distillation
from kireme.synthesis.estimator import BoundaryTask, entropy_labels
from kireme.synthesis.settings import BoundarySettings
from kireme.synthesis.texts import Texts
from kireme.synthesis.thresholds import fit_thresholds
from kireme.training import loop
from kireme.training.next_token import NextTokenTask
from tests import toy

GOLD = toy.sentences(100, seed=7)


def assert_recovers_the_words(model):
    found = {word for words in model.segment_batch(map("".join, GOLD)) for word in words}
    assert len(found & set(toy.WORDS)) >= 0.8 * len(toy.WORDS)
    assert score_segmenter(model, GOLD).word.f1 > 80


def test_the_default_recipe_recovers_a_made_up_language(word_lm):
    assert_recovers_the_words(word_lm)


def test_the_papers_recipe_recovers_a_made_up_language(tmp_path, toy_lm_folder):
    settings = {
        "texts.samples": 1000,
        "boundary.width": 64,
        "nested.steps": 200,
        "nested.texts": 2,
        "nested.candidates": 16,
        "nested.learning_rate": 0.002,
        "nested.word_length": 5,
    }
    gold = toy.sentences(50, seed=8)
    options = {"lm": toy_lm_folder, "recipe": "paper", "gold": gold, "settings": settings}
    assert_recovers_the_words(kireme.synthesize(tmp_path, **options))


@pytest.mark.parametrize("standard", [list, lambda words: list("".join(words))])
def test_thresholds_are_fitted_to_the_golds_standard(toy_lm, standard):
    fitted = fit_thresholds(toy_lm, list(map(standard, toy.sentences(50, seed=8))), seed=0)
    gold = list(map(standard, GOLD))
    assert score_segmenter(EntropySegmenter(toy_lm, fitted), gold).boundary.f1 > 70


@pytest.mark.parametrize(("everywhere", "replaced"), [(False, 2), (True, 7)])
def test_h_star_stands_in_at_text_ends_or_everywhere(toy_lm, everywhere, replaced):
    estimator, seen = BoundaryEstimator(toy_lm.network.config.width, 8), []
    estimator.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[2]))
    settings = BoundarySettings(unseen_rate=1.0, unseen_everywhere=everywhere)
    label = entropy_labels(Thresholds())
    BoundaryTask(toy_lm, estimator, label, settings, lambda _: ["あいう", "えおかき"])(0)
    is_unseen = (seen[0] == estimator.unseen).all(-1)
    assert is_unseen.sum() == replaced and is_unseen[[2, 6]].all()


def test_long_lines_are_cut_after_sentences_and_fit_the_context(toy_lm):
    line = "あ" * 8 + "。" + "い" * 5 + "、" + "う" * 30 + "雨" * 20
    texts = Texts(toy_lm, [line, " "], length=20)
    assert texts.pieces[:3] == ["あ" * 8 + "。", "い" * 5 + "、", "う" * 20]
    assert "".join(texts.pieces) == line
    texts = Texts(toy_lm, ["雨" * 20], length=20)
    assert texts.batches(1, seed=0)(0) == ["雨" * 15]


@pytest.mark.parametrize(
    ("recipe", "task"),
    [("paper", BoundaryTask), ("paper", Distillation), ("default", NextTokenTask)],
)
def test_a_killed_run_resumes_to_the_same_model(tmp_path, monkeypatch, toy_lm_folder, recipe, task):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0.0)
    monkeypatch.setattr(loop, "CHECKPOINT_SPACING", 0)
    settings = toy.MINIMAL | {"finetune.characters": 200}
    options = {"lm": toy_lm_folder, "recipe": recipe, "settings": settings}
    whole = kireme.synthesize(tmp_path / "whole", **options)
    forward, numbers = task.forward, []

    def dying(self, number):
        numbers.append(number)
        if len(numbers) == 6:
            raise KeyboardInterrupt
        return forward(self, number)

    monkeypatch.setattr(task, "forward", dying)
    with pytest.raises(KeyboardInterrupt):
        kireme.synthesize(tmp_path / "killed", **options)
    with pytest.raises(kireme.KiremeError, match="repeat the synthesize command"):
        kireme.load(tmp_path / "killed")
    assert kireme.load(tmp_path / "killed", stage="entropy").segment("あ") == ["あ"]

    resumed = kireme.synthesize(tmp_path / "killed", **options)
    assert numbers[6] in (4, 5)
    assert resumed.vocabulary.words == whole.vocabulary.words
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict())
    assert not list((tmp_path / "killed").glob("*.checkpoint"))


def test_a_tiny_corpus_takes_the_place_of_samples(tmp_path, toy_lm_folder):
    corpus = ["猫が寝る。", "", "犬が走る。"]
    model = kireme.synthesize(tmp_path, lm=toy_lm_folder, corpus=corpus, settings=toy.MINIMAL)
    assert "".join(model.segment(corpus[0])) == corpus[0]
    assert not (tmp_path / "texts.txt").exists()


def test_other_runs_and_other_files_are_never_overwritten(tmp_path, run_folder, toy_lm_folder):
    with pytest.raises(kireme.KiremeError, match="holds a run with another seed"):
        kireme.synthesize(run_folder, lm=toy_lm_folder, seed=1)
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(kireme.KiremeError, match="holds other files"):
        kireme.synthesize(tmp_path, lm=toy_lm_folder)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
