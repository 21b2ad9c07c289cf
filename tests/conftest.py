"""Models shared by the tests. All are trained here, once, on the toy language."""

import os
import sys

import pytest

from tests import toy

# Exact arithmetic, on any machine; test_devices.py covers bfloat16.
os.environ["KIREME_PRECISION"] = "fp32"


def pytest_addoption(parser):
    parser.addoption("--cuda", action="store_true", help="let tests see the GPU; for tests/cuda")


def pytest_configure(config):
    # Tests of seeds and resuming need sums in a fixed order, which CUDA does not keep.
    if not config.getoption("cuda"):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def toy_lm_folder(tmp_path_factory):
    import torch

    import kireme

    torch.set_num_threads(1)  # tiny models gain nothing from more
    folder = tmp_path_factory.mktemp("models") / "文字 (toy)"
    options = {"layers": 2, "width": 48, "context": 48, "batches": 1, "learning_rate": 0.01}
    kireme.pretrain(toy.lines(4000, seed=1), folder, epochs=5, **options)
    return folder


@pytest.fixture(scope="session")
def toy_lm(toy_lm_folder):
    from kireme.charlm.model import CharacterLM

    return CharacterLM.load(toy_lm_folder)


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory, toy_lm_folder):
    """A run of the default recipe."""
    import kireme

    folder = tmp_path_factory.mktemp("models") / "私の 資料 (新)"
    settings = {
        "texts.samples": 1500,
        "boundary.steps": 100,
        "boundary.width": 64,
        "nested.steps": 30,
        "nested.learning_rate": 0.003,
        "finetune.steps": 40,
        "finetune.characters": 1500,
        "finetune.table_learning_rate": 0.01,
    }
    kireme.synthesize(folder, lm=toy_lm_folder, settings=settings)
    return folder


@pytest.fixture(scope="session")
def word_lm(run_folder):
    import kireme

    return kireme.load(run_folder)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process; return its exit code, output and error output."""
    from kireme.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["kireme", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return run
