import os
import subprocess
import sys

import kireme
from tests.learner import made_up


def run_learn(*arguments, text="", hash_seed="0", python=()):
    return subprocess.run(
        [sys.executable, *python, "-m", "kireme", "learn", *map(str, arguments)],
        input=text,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
    )


def test_learns_from_a_file_quietly_and_without_torch(tmp_path):
    corpus, model = tmp_path / "corpus.txt", tmp_path / "model.kireme"
    corpus.write_text("\n".join(made_up.lines(2000)), encoding="utf-16")
    options = "-o", model, "--encoding", "utf-16", "--quiet"
    result = run_learn(corpus, *options, python=["-X", "importtime"])
    assert (result.returncode, result.stdout) == (0, "")
    assert all(line.startswith("import time:") for line in result.stderr.splitlines())
    assert not any(line.endswith(" torch") for line in result.stderr.splitlines())
    words = made_up.sentences(1, seed=1)[0]
    assert kireme.load(model).segment("".join(words)) == words


def test_a_small_corpus_warns_and_gives_the_same_bytes_in_any_process(tmp_path):
    text = "山に登る。\n海で泳ぐ。\n山で泳がない。\n" * 30
    for number in "12":
        options = "-o", tmp_path / number, "--threads", number
        result = run_learn("-", *options, text=text, hash_seed=number)
        assert result.returncode == 0
        assert "kireme: warning: the corpus is small" in result.stderr
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_an_existing_model_is_refused_before_reading_and_replaced_on_request(tmp_path):
    model = tmp_path / "model.kireme"
    model.write_text("precious")
    result = run_learn(tmp_path / "missing.txt", "-o", model)
    assert result.returncode == 1
    assert "--overwrite" in result.stderr
    assert model.read_text() == "precious"
    assert run_learn("-", "-o", model, "--overwrite", "--symbols", text="abab").returncode == 0
    assert kireme.load(model).symbols


def test_an_empty_corpus_is_one_line_of_error_and_leaves_no_file(tmp_path):
    result = run_learn("-", "-o", tmp_path / "model.kireme", "--quiet", text="\n \n")
    assert result.returncode == 1
    assert result.stderr.startswith("kireme: the corpus is empty")
    assert result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
