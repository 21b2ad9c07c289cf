import subprocess
import sys

import pytest
import safetensors.torch
import torch
from torch import nn

import kireme
from kireme.training import loop
from kireme.training.loop import Plan, train
from kireme.training.next_token import Shuffled, SoftmaxLoss
from kireme.training.optimizers import Group, adam
from tests import toy


class Line(nn.Module):
    """Fits two numbers to noise, and can be killed at a given batch."""

    def __init__(self, dies_at=None):
        super().__init__()
        self.a, self.b = nn.Parameter(torch.zeros(1)), nn.Parameter(torch.zeros(1))
        self.dies_at, self.seen = dies_at, []

    def forward(self, number):
        if number == self.dies_at:
            raise KeyboardInterrupt
        self.seen.append(number)
        loss = (self.a + 2 * self.b - 3 - torch.randn(1)).square().sum()
        return loss, {"loss": loss.item()}

    def groups(self):
        return [adam([self.a], 0.1), adam([self.b], 0.1, interval=2)]


def test_a_killed_run_resumes_and_ends_at_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0.0)
    monkeypatch.setattr(loop, "CHECKPOINT_SPACING", 0)
    plan = Plan(title="", steps=20, cooldown=0.5, checkpoint=tmp_path / "state")
    whole, killed, resumed = Line(), Line(dies_at=13), Line()
    history = train(whole, whole.groups(), Plan(title="", steps=20, cooldown=0.5))
    with pytest.raises(KeyboardInterrupt):
        train(killed, killed.groups(), plan)
    assert train(resumed, resumed.groups(), plan) == history
    assert resumed.seen == list(range(12, 20))
    assert (resumed.a, resumed.b) == (whole.a, whole.b)


def test_groups_step_at_their_own_intervals_once_started():
    task = Line()
    groups = [adam([task.a], 0.1), adam([task.b], 0.1, interval=4, start=0.5)]
    train(task, groups, Plan(title="", steps=16))
    steps = [int(state["step"]) for g in groups for state in g.optimizer.state.values()]
    assert steps == [16, 2]


def test_minutes_end_a_run_and_its_schedule(monkeypatch):
    task, rates = Line(), []
    monkeypatch.setattr(loop.time, "monotonic", lambda: 6.0 * len(task.seen))
    group = Group(torch.optim.SGD(task.parameters(), 0.01))
    plan = Plan(title="", steps=10**6, minutes=1, cooldown=1.0)
    train(task, [group], plan, lambda *_: rates.append(group.optimizer.param_groups[0]["lr"]))
    assert rates == pytest.approx([0.001 * n for n in range(10, 0, -1)])


def test_each_epoch_holds_every_item_once():
    items = list(range(1, 60))
    batches = Shuffled(items, items, size=100, seed=0)
    epochs = [
        [item for n in range(batches.per_epoch) for item in batches[epoch * batches.per_epoch + n]]
        for epoch in range(2)
    ]
    assert sorted(epochs[0]) == sorted(epochs[1]) == items
    assert epochs[0] != epochs[1]


def test_softmax_loss_equals_cross_entropy():
    inputs = (torch.randn(7, 5, requires_grad=True), torch.randn(11, 5, requires_grad=True))
    targets = torch.randint(11, (7,))
    ours = 3 * SoftmaxLoss.apply(*inputs, targets)
    theirs = 3 * nn.functional.cross_entropy(inputs[0] @ inputs[1].T, targets)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs)
    )


def two_processes(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*launcher, *address, "-m", "kireme", *map(str, arguments), "--device", "cpu"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def assert_same_weights(one, two):
    weights = [safetensors.torch.load_file(path / "model.safetensors") for path in (one, two)]
    # Muon orthogonalises in bfloat16, which magnifies the last digits of a sum.
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)


def test_two_processes_pretrain_what_one_does(tmp_path):
    lines = toy.lines(600, seed=0)
    (tmp_path / "corpus.txt").write_text("\n".join(lines), encoding="utf-8")
    kireme.pretrain(lines, tmp_path / "one", layers=1, width=32, batches=2, device="cpu")
    options = ["--layers", 1, "--width", 32, "--batches", 2]
    two_processes("pretrain", tmp_path / "corpus.txt", "-o", tmp_path / "two", *options)
    assert_same_weights(tmp_path / "one", tmp_path / "two")


def test_two_processes_synthesize_what_one_does(tmp_path, toy_lm_folder):
    settings = toy.MINIMAL | {"finetune.batches": 2, "finetune.characters": 200}
    kireme.synthesize(tmp_path / "one", lm=toy_lm_folder, settings=settings, device="cpu")
    changes = [f"--set={name}={value}" for name, value in settings.items()]
    two_processes("synthesize", "--lm", toy_lm_folder, "-o", tmp_path / "two", *changes)
    assert_same_weights(tmp_path / "one" / "word", tmp_path / "two" / "word")


def test_two_processes_share_the_texts_of_the_papers_recipe(tmp_path, toy_lm_folder):
    changes = [f"--set={name}={value}" for name, value in toy.MINIMAL.items()]
    two_processes("synthesize", "--recipe=paper", "--lm", toy_lm_folder, "-o", tmp_path, *changes)
    assert kireme.load(tmp_path).vocabulary.words
