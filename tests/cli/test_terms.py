"""`words`, `suggest`, `learn --labels` and `export`, and the input options that they share."""

import csv
import json
from pathlib import Path

import pytest

import kireme
from kireme.formats.word_lists import read_word_list
from tests.segmenter.models import particle_tagger


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    (tmp_path / "私の 資料 (新)").mkdir()
    monkeypatch.chdir(tmp_path / "私の 資料 (新)")
    particle_tagger().save("model")
    write("corpus", '=1+2の子猫が寝る\n"子猫"は外に居る\n')


def write(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding)


def table(output):
    return list(csv.DictReader(output.splitlines(), delimiter="\t"))


def test_words_are_a_table_that_reads_back_as_a_word_list(command):
    write("own", "=1+2\n=1+2の\n")
    assert command("words", "corpus", "-m", "model", "--user-words", "own", "-o", "out.tsv")[0] == 0
    rows = table(Path("out.tsv").read_text("utf-8"))
    by_word = {row["word"]: row for row in rows}
    assert by_word["子猫"]["count"] == "2"
    assert by_word["子猫"]["context"] == "'=1+2の【子猫】が寝る"  # not a formula
    assert by_word["'=1+2の"]["confidence"] == "1.000"
    assert {"=1+2の", "子猫", "外"} < set(read_word_list("out.tsv"))


def test_known_words_may_have_their_own_encoding(command):
    write("Noun.csv", "子猫,1,1,5,名詞\n", "euc-jp")
    options = "--known", "Noun.csv", "--known-encoding", "euc-jp", "--min-length", 2, "--top", 1
    code, output, _ = command("words", "corpus", "-m", "model", *options, "--html", "page.html")
    assert (code, [row["word"] for row in table(output)]) == (0, ["寝る"])
    assert "寝る" in Path("page.html").read_text("utf-8")
    assert "--overwrite" in command("words", "corpus", "--html", "page.html")[2]


def test_a_record_is_one_text_whatever_lines_it_holds(command):
    write("posts.csv", 'id,本文\r\n1,"猫が寝る\n犬は走る"\r\n2,\r\n', "cp932")
    options = "posts.csv", "-m", "model", "--column", "本文", "--encoding", "cp932"
    assert command("segment", *options)[1] == "猫 が 寝る 犬 は 走る\n\n"
    records = command("segment", *options, "--format", "jsonl")[1].splitlines()
    assert [json.loads(record)["text"] for record in records] == ["猫が寝る\n犬は走る", ""]


def test_suggestions_are_corrected_and_read_back(command):
    write("corpus", "子猫が寝る\n子犬が走る\n")
    assert command("suggest", "corpus", "-m", "model", "-n", 5, "-o", "labels")[0] == 0
    suggested = Path("labels").read_text("utf-8")
    assert sorted(suggested.splitlines()) == ["子犬 が 走る", "子猫 が 寝る"]
    write("labels", suggested.replace("子", "子 "))
    assert command("learn", "-m", "model", "--labels", "labels", "-o", "corrected")[0] == 0
    assert kireme.load("corrected").segment("子猫が走る") == ["子", "猫", "が", "走る"]
    assert command("suggest", "corpus", "-m", "model", "--labels", "labels")[1] == ""


@pytest.mark.parametrize(
    "arguments",
    [
        "learn -o new",
        "learn corpus -m model --labels corpus -o new",
        "learn --labels corpus --symbols -o new",
        "export --to transformers -o new",
        "export --to mecab --sample corpus -o new",
        "export --to mecab --words corpus --corpus corpus -o new",
    ],
)
def test_bad_usage(command, arguments):
    assert command(*arguments.split())[0] == 2


def test_export_takes_the_words_of_a_model_a_corpus_or_a_list(command):
    assert command("export", "--to", "mecab", "-o", "bundled.csv")[0] == 0
    assert {"京都", "今日"} < set(read_word_list("bundled.csv"))
    assert "--corpus" in command("export", "-m", "model", "--to", "mecab", "-o", "a.csv")[2]
    write("known", "寝る\n")
    options = "-m", "model", "--corpus", "corpus", "--known", "known"
    assert command("export", *options, "--to", "sudachi", "-o", "a.csv")[0] == 0
    assert read_word_list("a.csv") == ["子猫", "居る"]
    write("own", "子猫\n寝る\n")
    code, output, errors = command("export", "--words", "own", "--to", "jieba", "-o", "jieba.txt")
    assert (code, read_word_list("jieba.txt")) == (0, ["子猫"])
    assert "1 did not fit" in output
    assert "left out '寝る'" in errors


def test_a_tokenizer_export_says_how_its_cuts_differ(command):
    options = "-m", "model", "--corpus", "corpus", "--sample", "corpus"
    code, output, _ = command("export", *options, "--to", "tokenizers", "-o", "tokenizer.json")
    assert code == 0
    assert "cuts differ" in output
    assert "word F1 100.0" in output
