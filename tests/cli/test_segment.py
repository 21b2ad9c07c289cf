import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from kireme.cli import build_app
from kireme.errors import KiremeError
from tests.segmenter.models import particle_tagger

TEXT = "子猫が寝る。\r\n\n PCを\u2028買う"
WAKATI = "子猫 が 寝る 。\n\nPC を 買う\n"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "私の 資料 (新)"
    particle_tagger().save(folder / "model")
    (folder / "text").write_bytes(TEXT.encode("utf-8-sig"))
    return folder


def segment(folder, *arguments, text=TEXT):
    arguments = ["segment", "-m", folder / "model", *arguments]
    return CliRunner().invoke(build_app(), list(map(str, arguments)), text, catch_exceptions=False)


def command(folder, *arguments):
    return [sys.executable, "-m", "kireme", "segment", "-m", folder / "model", *arguments]


def test_one_line_in_one_record_out(folder):
    assert segment(folder).stdout == WAKATI
    assert segment(folder, folder / "text", "-").stdout == WAKATI * 2
    assert segment(folder, "--delimiter", "|").stdout == WAKATI.replace(" ", "|")
    assert segment(folder, text="").stdout == ""


def test_jsonl(folder):
    output = segment(folder, "--format", "JSONL", "--confidence", "--nbest", 2).stdout
    first, blank, last = map(json.loads, output.splitlines())
    assert first["text"] == "子猫が寝る。"
    assert first["tokens"][1] == {"surface": "が", "start": 2, "end": 3}
    assert first["confidence"] == [0.8808, 0.8808, 1, 1]
    assert [len(candidate["words"]) for candidate in first["nbest"]] == [4, 5]
    assert blank["tokens"] == []
    assert "".join(token["surface"] for token in last["tokens"]) == " PCを\u2028買う"


def test_conllu_numbers_sentences_by_line_across_blocks(folder):
    text = "猫\n" + "\n" * 140_000 + "犬\n"
    output = segment(folder, "--format", "conllu", "--threads", 2, text=text).stdout
    assert [line for line in output.splitlines() if "sent_id" in line] == [
        "# sent_id = 1",
        "# sent_id = 140002",
    ]


def test_threads_change_nothing(folder):
    text = "".join(f"{number}匹の猫が寝る\n" for number in range(40_000))
    expected = "".join(f"{number} 匹 の 猫 が 寝る\n" for number in range(40_000))
    for threads in (1, 3):
        assert segment(folder, "--threads", threads, text=text).stdout == expected


def test_user_words_and_granularity(folder):
    (folder / "words").write_text("猫が\n", "utf-8")
    output = segment(folder, "--user-words", folder / "words", "--granularity", 2).stdout
    assert output.splitlines()[0] == "子 猫が 寝 る 。"


def test_sampling_is_seeded(folder):
    text = "北口商店街活性化計画\n" * 20
    first, again, other = (
        segment(folder, "--temperature", 1, "--seed", seed, text=text).stdout for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(set(first.splitlines())) > 5
    assert first.replace(" ", "") == text


def test_output_is_whole_or_absent_and_never_overwritten_unasked(folder):
    with pytest.raises(KiremeError, match="standard input, line 2"):
        segment(folder, "-o", folder / "out", text=b"ok\n\xff")
    assert not (folder / "out").exists()
    with pytest.raises(KiremeError, match="--overwrite"):
        segment(folder, "-o", folder / "text")
    segment(folder, folder / "text", "-o", folder / "text", "--overwrite")
    assert (folder / "text").read_bytes() == WAKATI.encode()


@pytest.mark.parametrize(
    "arguments",
    [["--nbest", 2], ["--granularity", "nan"], ["--format", "jsonl", "--delimiter", "|"]],
)
def test_bad_usage(folder, arguments):
    assert segment(folder, *arguments).exit_code == 2


@pytest.mark.parametrize("threads", ["1", "2"])
def test_each_line_is_answered_at_once_in_any_locale(folder, threads):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONUNBUFFERED": ""}
    arguments = command(folder, "--threads", threads)
    with subprocess.Popen(arguments, env=os.environ | plain, **PIPES) as process:
        for animal in "猫犬":
            process.stdin.write(f"{animal}が寝る\n".encode())
            process.stdin.flush()
            assert process.stdout.readline() == f"{animal} が 寝る\n".encode()
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_closed_pipe_is_silent(folder, threads):
    (folder / "text").write_bytes("今日は風が強い。\n".encode() * 50_000)
    with subprocess.Popen(
        command(folder, folder / "text", "--threads", threads), **PIPES
    ) as process:
        assert process.stdout.readline() == "今日 は 風 が 強い 。\n".encode()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_wrong_encoding_is_one_line(folder):
    (folder / "text").write_bytes("ok\n明天的会。\n".encode("gbk"))
    result = subprocess.run(command(folder, folder / "text"), capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert f"{folder / 'text'}, line 2" in message
    assert "--encoding" in message
    assert segment(folder, folder / "text", "--encoding", "gbk").stdout == "ok\n明天的会 。\n"


def test_the_fast_model_never_imports_torch(folder):
    python, *arguments = command(folder, folder / "text")
    result = subprocess.run([python, "-X", "importtime", *arguments], capture_output=True)
    assert result.stdout == WAKATI.encode()
    imported = {line.split(b"|")[-1].strip() for line in result.stderr.splitlines()}
    assert b"numba" in imported
    assert b"torch" not in imported
