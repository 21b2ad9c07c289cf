import json

import numpy as np
import pytest
import safetensors.torch
import torch

import kireme
from kireme.canine import Canine
from kireme.canine.pretraining.run import pretrain
from tests import toy
from tests.canine import tiny
from tests.training.test_loop import two_processes

LINES = [" ".join(words) for words in toy.sentences(100, seed=0)]
QUICK = ["--learning-rate", 0.004, "--characters", 400, "--dropout", 0, "--quiet", "--threads", 1]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("canine") / "小さな model"
    pretrain(LINES, folder, config={**tiny.SIZES, "layers": 1, "ngram_buckets": 256}, length=64)
    return folder


def weights(folder):
    return safetensors.torch.load_file(folder / "model.safetensors")


@pytest.mark.parametrize(
    ("task", "score", "key"),
    [
        ("ner", "f1", "entities"),
        ("classify", "accuracy", "label"),
        ("regress", "pearson", "score"),
        ("qa", "f1", "answer_start"),
        ("tydi", "minimal_f1", "minimal_answer"),
        ("segment", "f1", "words"),
    ],
)
def test_each_task_is_learnt_scored_and_predicted(command, base, tmp_path, task, score, key):
    train, dev = (tiny.task_file(task, tmp_path / str(n), n, seed=n) for n in (400, 30))
    model = tmp_path / "model"
    files = ["--train", train, "--dev", dev, "--model", base, "-o", model]
    code, out, _ = command("canine", "finetune", "--task", task, *files, *QUICK, "--epochs", 4)
    assert code == 0
    assert score in out
    for precision in ("fp32", "int8"):
        _, out, _ = command(
            "canine", "evaluate", dev, "-m", model, "--json", "--precision", precision
        )
        assert json.loads(out)[score] > 85
    _, out, _ = command("canine", "predict", dev, "-m", model)
    assert [key in json.loads(line) for line in out.splitlines()] == [True] * 30

    code, out, error = command("evaluate", dev, "-m", model, "--json")
    if task == "segment":
        assert json.loads(out)["word"]["f1"] > 85
        text = "".join(toy.lines(30, seed=5)) + " x"
        assert "".join(token.surface for token in kireme.load(model).tokenize(text)) == text
    else:
        assert code == 1
        assert f"fine-tuned for {task}" in error


def test_embed_writes_jsonl_or_a_matrix(command, base, tmp_path):
    texts = ["あい\u2028う", "", "。"]
    (tmp_path / "in.txt").write_text("\n".join(texts), encoding="utf-8")
    embed, canine = ["canine", "embed", tmp_path / "in.txt", "-m", base], Canine.load(base)
    records = list(map(json.loads, command(*embed)[1].splitlines()))
    assert [record["text"] for record in records] == texts
    np.testing.assert_allclose([r["vector"] for r in records], canine.embed(texts), atol=1e-5)
    assert command(*embed, "--characters", "-o", tmp_path / "out.npy")[0] == 0
    expected = np.vstack(canine.embed_characters(texts))
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5)
    assert "exists" in command(*embed, "-o", tmp_path / "out.npy")[2]


def test_two_processes_continue_a_checkpoint_as_one_does(command, base, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(LINES), encoding="utf-8")
    run = ["canine", "pretrain", tmp_path / "corpus.txt", "-m", base, "--length", 64, "--quiet"]
    run += ["--batches", 2, "--characters", 300, "--learning-rate", 0.002]
    assert command(*run, "-o", tmp_path / "one")[0] == 0
    two_processes(*run, "-o", tmp_path / "two")
    one, two, before = map(weights, (tmp_path / "one", tmp_path / "two", base))
    torch.testing.assert_close(one, two, atol=1e-3, rtol=0)
    assert 1e-3 < (one["pooler.dense.weight"] - before["pooler.dense.weight"]).abs().max() < 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pretrain", "{data}", "--config", "depth=3"], "has no depth"),
        (["pretrain", "{data}", "--config", "width=30"], "multiples"),
        (["pretrain", "{data}", "-m", "{base}", "--length", "999"], "from 32 to 64"),
        (
            ["finetune", "--task", "ner", "--train", "{data}", "-m", "{base}", "--epochs", "0"],
            "positive",
        ),
        (["finetune", "--task", "ner", "--train", "{data}", "-m", "no such"], "neither a folder"),
        (["finetune", "--task", "qa", "--train", "{data}", "-m", "{base}"], "line 1"),
        (["predict", "{data}", "-m", "{base}"], "finetune"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(command, base, tmp_path, arguments, message):
    data = tiny.task_file("ner", tmp_path / "data", 3, 0)
    filled = [argument.format(data=data, base=base) for argument in arguments]
    code, _, error = command("canine", *filled, "-o", tmp_path / "out")
    assert (code, error.count("\n")) == (1, 1)
    assert message in error
    assert list(tmp_path.iterdir()) == [data]
