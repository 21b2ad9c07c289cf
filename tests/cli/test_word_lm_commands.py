import csv
import json
import shutil
from html.parser import HTMLParser

import pytest

import kireme
from tests import toy

A, B, C = toy.WORDS[:3]


def write(path, text):
    path.write_bytes(text.encode())
    return path


def table(output):
    return list(csv.reader(output.splitlines(), delimiter="\t"))


def assert_one_line(result, *expected):
    code, _, error = result
    assert code == 1 and error.count("\n") == 1
    assert all(part in error for part in expected), error


def test_pretrain_then_synthesize_then_segment(command, tmp_path):
    corpus = write(tmp_path / "corpus.txt", "\n".join(toy.lines(200, seed=0)))
    gold = write(tmp_path / "gold.txt", "\n".join(map(" ".join, toy.sentences(5, seed=0))))
    code, _, error = command("pretrain", corpus, "-o", tmp_path / "lm", "--layers=1", "--width=16")
    assert code == 0 and "100%" in error
    changes = [f"--set={name}={value}" for name, value in toy.MINIMAL.items()]
    inputs = ["--lm", tmp_path / "lm", "--corpus", corpus, "--gold", gold, "--recipe", "paper"]
    assert command("synthesize", *inputs, "-o", tmp_path / "run", "-q", *changes) == (0, "", "")
    shutil.rmtree(tmp_path / "lm")
    for stage in ("entropy", "boundary", "word"):
        code, output, _ = command("segment", corpus, "-m", tmp_path / "run", "--stage", stage)
        assert output.replace(" ", "").split() == corpus.read_text("utf-8").split()


def test_generate_prints_seeded_texts(command, run_folder, word_lm):
    _, output, _ = command("generate", "-m", run_folder, A, "-n", 3, "--seed", 5, "--top-p", 0.9)
    assert output.splitlines() == word_lm.generate_batch([A] * 3, seed=5, top_p=0.9)


def test_score_numbers_lines_and_words(command, run_folder, word_lm, tmp_path):
    path = write(tmp_path / "text.txt", f"\ufeff{A}{B}\r\n\r\n{C}\r\n")
    header, *rows = table(command("score", path, "-m", run_folder)[1])
    assert header == ["line", "index", "word", "surprisal_bits"]
    assert [row[:3] for row in rows] == [["1", "1", A], ["1", "2", B], ["3", "1", C]]
    expected = word_lm.surprisal([A, B]) + word_lm.surprisal([C])
    assert [float(row[3]) for row in rows] == pytest.approx(expected, abs=1e-3)


def test_score_keeps_given_cuts_and_keeps_them_text(command, run_folder, tmp_path):
    path = write(tmp_path / "cut.txt", f'{A}{B} " =SUM(A1) -5 -\n')
    _, *rows = table(command("score", path, "-m", run_folder, "--segmented")[1])
    assert [row[2] for row in rows] == [A + B, '"', "'=SUM(A1)", "-5", "-"]


def test_score_compares_bits_per_character(command, run_folder, word_lm, tmp_path):
    path = write(tmp_path / "text.txt", A + B + C)
    _, *rows = table(command("score", path, "-m", run_folder, "--bits-per-character")[1])
    expected = [lm.bits_per_character([A + B + C]) for lm in (word_lm, word_lm.lm)]
    assert [float(bits) for _, bits in rows] == pytest.approx(expected, abs=1e-3)


def test_add_words_writes_a_new_run(command, run_folder, tmp_path):
    words = write(tmp_path / "words.txt", "ぬのぬのぬ\n")
    assert command("add-words", words, "-m", run_folder, "-o", tmp_path / "more")[0] == 0
    assert "ぬのぬのぬ" in kireme.load(tmp_path / "more").vocabulary.ids
    assert_one_line(command("add-words", words, "-m", run_folder, "-o", tmp_path / "more"), "empty")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("with_gold", [False, True])
def test_report_is_self_contained_and_escapes_text(command, run_folder, tmp_path, with_gold):
    gold = write(tmp_path / "gold.txt", "\n".join(map(" ".join, toy.sentences(10, seed=0))))
    arguments = ["report", run_folder, "-o", tmp_path / "r.html", "--example", '"><script>x']
    assert command(*arguments, *["--gold", gold] * with_gold)[0] == 0
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert "script" not in page.tags and all(link.startswith("#") for link in page.links)
    assert "student" in page.text and ("Word F1 against γ" in page.text) == with_gold
    assert_one_line(command(*arguments), "--overwrite")


@pytest.mark.parametrize(
    "name",
    [
        *("run.json", "boundary.safetensors", "lm/config.json", "lm/tokenizer.json"),
        *("lm/kireme.json", "lm/model.safetensors", "word/vocabulary.json"),
        *("word/config.json", "word/model.safetensors"),
    ],
)
def test_a_truncated_or_missing_file_gives_one_line(command, run_folder, tmp_path, name):
    copy = shutil.copytree(run_folder, tmp_path / "run")
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[: len(content) // 2])
    assert_one_line(command("generate", "-m", copy), "corrupt", str(copy))
    (copy / name).unlink()
    assert_one_line(command("generate", "-m", copy), str(copy))


@pytest.mark.parametrize("name", ["run.json", "lm/kireme.json", "word/vocabulary.json"])
def test_a_newer_format_gives_one_line(command, run_folder, tmp_path, name):
    path = shutil.copytree(run_folder, tmp_path / "run") / name
    write(path, json.dumps(json.loads(path.read_bytes()) | {"version": 99, "novelty": 1}))
    assert_one_line(command("generate", "-m", tmp_path / "run"), "version 99", "upgrade")


def test_bad_inputs_give_one_line_and_leave_nothing(command, tmp_path):
    out, empty = tmp_path / "out", write(tmp_path / "empty.txt", "\n \n")
    (tmp_path / "sjis.txt").write_bytes("abc\n今日は晴れ".encode("cp932"))
    assert_one_line(command("generate", "-m", tmp_path / "nowhere"), "nowhere is missing")
    assert_one_line(command("synthesize", "--lm", tmp_path / "nowhere", "-o", out), "nowhere")
    assert_one_line(command("synthesize", "--corpus", empty, "-o", out), "empty")
    assert_one_line(command("synthesize", "--set", "nested.step=1", "-o", out), "nested.step")
    assert_one_line(command("synthesize", "--set", "nested.steps=0", "-o", out), "nested.steps")
    assert_one_line(command("pretrain", empty, "-o", out), "empty")
    assert_one_line(command("pretrain", tmp_path / "sjis.txt", "-o", out), "line 2", "--encoding")
    assert not out.exists()
