"""Faults leave earlier output intact, and give no traceback."""

import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import torch

from tests import toy


@contextmanager
def disk_with_room_for(size):
    """Python ignores SIGXFSZ, so a longer write fails as it would on a full disk."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(toy.lines(300, seed=0)), encoding="utf-8")
    return path


@pytest.mark.parametrize("name", ["segment", "learn"])
def test_a_full_disk_keeps_the_earlier_file(command, corpus, tmp_path, name):
    arguments = [name, corpus, "-o", tmp_path / "out", "--overwrite"]
    assert command(*arguments)[0] == 0
    earlier = (tmp_path / "out").read_bytes()
    with disk_with_room_for(100):
        code, _, error = command(*arguments)
    assert code == 1 and error.splitlines()[-1].startswith(f"kireme: cannot write {tmp_path}")
    assert (tmp_path / "out").read_bytes() == earlier
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus.txt", "out"]


def test_a_run_goes_on_once_the_disk_has_room(command, corpus, tmp_path, toy_lm_folder):
    changes = [f"--set={name}={value}" for name, value in toy.MINIMAL.items()]
    arguments = ["synthesize", "--lm", toy_lm_folder, "-o", tmp_path / "run", "-q", *changes]
    with disk_with_room_for(400_000):  # enough for every stage before the nested LM
        code, _, error = command(*arguments, "--recipe=paper")
    assert code == 1 and error.count("\n") == 1 and "cannot write" in error
    assert (tmp_path / "run" / "boundary.safetensors").exists()
    assert command(*arguments, "--recipe=paper") == (0, "", "")


def test_ctrl_c_keeps_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    arguments = [sys.executable, "-m", "kireme", "segment", "-o", tmp_path / "out", "--overwrite"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}

    def heed_ctrl_c():  # a shell has its background jobs, and so their children, ignore it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(arguments, preexec_fn=heed_ctrl_c, **pipes) as process:
        process.stdin.write("今日は晴れ\n".encode() * 100_000)  # returns once most has been read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
        assert b"Traceback" not in process.stderr.read()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_endless_line_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.setattr("kireme.formats.corpus.LONGEST_LINE", 200_000)
    (tmp_path / "in").write_text(("あ" * 150_000 + "\n") * 2 + "あ" * 300_000, encoding="utf-8")
    code, _, error = command("segment", tmp_path / "in", "-o", tmp_path / "out")
    assert code == 1 and "line 3: over 200,000 characters" in error
    assert not (tmp_path / "out").exists()


def test_running_out_of_memory_is_one_line(command, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("kireme.charlm.pretraining.untrained", lambda *_: torch.empty(2**50))
    code, _, error = command("pretrain", corpus, "-o", tmp_path / "lm")
    assert code == 1 and error.startswith("kireme: out of memory") and error.count("\n") == 1
