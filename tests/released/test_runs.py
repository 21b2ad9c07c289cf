"""Files as version 1 of each format wrote them. They are never made again: they must still open."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import kireme
from kireme.charlm.model import CharacterLM

HERE = Path(__file__).parent
WORDS = ["こえね", "さくねぬ", "つきと", "ぬえつ", "つえしせ", "そちけい", "ぬえつ"]
TEXT = "".join(WORDS)
CUTS = {
    "entropy": "こえ ね さくね ぬ つ きと ぬえつ つ えし せ そちけ い ぬ え つ",
    "teacher": "こえね さくねぬ つきと ぬえつ つえしせ そちけい ぬえつ",
    "boundary": "こえねさくね ぬつきと ぬえつ つえし せそちけい ぬえつ",
    "word": "こえねさくね ぬ つきと ぬえつ つえしせ そちけい ぬえつ",
}


def test_a_character_lm():
    lm = CharacterLM.load(HERE / "lm-1")
    assert lm.folds and lm.bits_per_character([TEXT]) == pytest.approx(2.1683, abs=1e-3)


@pytest.mark.parametrize("stage", CUTS)
def test_each_stage_of_a_run(stage):
    assert kireme.load(HERE / "run-1", stage=stage).segment(TEXT) == CUTS[stage].split()


def test_a_word_lm_and_its_encoder(tmp_path):
    assert sum(kireme.load(HERE / "run-1").surprisal(WORDS)) == pytest.approx(53.921, abs=1e-2)
    assert "ぬのぬ" in kireme.add_words(HERE / "run-1", ["ぬのぬ"], tmp_path).vocabulary.ids


def test_a_killed_run_resumes(tmp_path):
    run = shutil.copytree(HERE / "run-1", tmp_path / "run", ignore=shutil.ignore_patterns("word"))
    shutil.copy(HERE / "run-1.checkpoint", run / "word.checkpoint")
    saved = json.loads((run / "run.json").read_bytes())
    settings = {name: saved[name] for name, value in saved.items() if isinstance(value, dict)}
    resumed = kireme.synthesize(run, lm=HERE / "lm-1", settings=settings | {"snapshots": 0})
    weights = (model.network.state_dict() for model in (resumed, kireme.load(HERE / "run-1")))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)
