import json

import pytest
from typer.testing import CliRunner

from kireme.cli import build_app
from kireme.errors import KiremeError
from tests.segmenter.models import particle_tagger


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    particle_tagger().save("model")
    (tmp_path / "gold").write_text("子 猫 が 寝る\n\n犬 が 走る\n", "utf-8")
    (tmp_path / "raw").write_text("子猫が寝る\n\n犬が走る\n", "utf-8")


def kireme(arguments, text=None):
    return CliRunner().invoke(build_app(), arguments, text, catch_exceptions=False)


def test_json():
    scores = json.loads(kireme("evaluate gold -m model --json").stdout)
    assert list(scores) == ["word", "boundary", "type"]
    assert scores["word"] == pytest.approx(
        {"precision": 500 / 6, "recall": 500 / 7, "f1": 1000 / 13}
    )
    assert scores["boundary"] == pytest.approx({"precision": 100, "recall": 80, "f1": 800 / 9})


def test_table():
    rows = [line.split() for line in kireme("evaluate gold -m model").stdout.splitlines()]
    assert rows[0] == ["precision", "recall", "F1", "95%", "interval"]
    assert rows[1] == ["word", "83.33", "71.43", "76.92", "57.14", "to", "100.00"]
    assert rows[-1] == ["1", "子", "猫", "→", "子猫"]


def test_details_in_json():
    scores = json.loads(kireme("evaluate gold -m model --json --details").stdout)
    assert scores["word"]["f1_interval"] == pytest.approx([400 / 7, 100])
    merge = {"gold": ["子", "猫"], "predicted": ["子猫"], "times": 1}
    assert scores["mistakes"] == {"merges": [merge], "splits": [], "shifts": []}


@pytest.mark.parametrize("format", ["wakati", "jsonl", "conllu"])
def test_a_prediction_scores_as_its_model_does(format):
    kireme(f"segment raw -m model --format {format} -o predicted")
    expected = kireme("evaluate gold -m model").stdout
    assert kireme("evaluate gold --predicted predicted").stdout == expected


def test_different_characters_name_both_lines():
    with pytest.raises(KiremeError, match="gold, line 3 and standard input, line 2"):
        kireme("evaluate gold --predicted -", "子猫が寝る\n犬が歩く\n")


def test_a_model_and_a_prediction_exclude_each_other():
    assert kireme("evaluate gold -m model --predicted gold").exit_code == 2
