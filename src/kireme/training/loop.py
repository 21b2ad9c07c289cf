"""The training loop. No model has one of its own."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from kireme.errors import KiremeError
from kireme.progress import progress_bar
from kireme.training import processes
from kireme.training.checkpoints import Position, restore_checkpoint, save_checkpoint
from kireme.training.optimizers import Group
from kireme.transformer.devices import mixed_precision
from kireme.transformer.gpt2 import Decoder

CHECKPOINT_SECONDS = 30.0
CHECKPOINT_SPACING = 20  # times as long as saving took, so that a large model saves less often
HISTORY_POINTS = 100
RECOMPUTED_WEIGHTS = 200_000_000  # on a GPU, a larger task trades time for memory


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How long to train: `steps` steps, or `minutes` if those run out first."""

    title: str
    steps: int = 1
    minutes: float | None = None
    batches: int = 1  # in each step, rounded up to give every process as many
    warmup: float = 0.0  # the share of the run over which learning rates rise from zero
    cooldown: float = 0.0  # and the share over which they fall back
    seed: int = 0
    checkpoint: Path | None = None
    progress: bool = False

    def fraction(self, at: Position) -> float:
        spent = at.seconds / (60 * self.minutes) if self.minutes else 0.0
        return max(at.step / self.steps, spent)

    def rate_scale(self, fraction: float) -> float:
        rising = (fraction + 1 / self.steps) / self.warmup if self.warmup else 1.0
        falling = (1 - fraction) / self.cooldown if self.cooldown else 1.0
        return max(0.0, min(1.0, rising, falling))


def seed_torch(*keys: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence(keys).generate_state(1)[0]))


def train(
    task: nn.Module,
    groups: Sequence[Group],
    plan: Plan,
    after_update: Callable[[int, float], None] | None = None,
) -> list[dict[str, float]]:
    """Train `task`, resuming from the plan's checkpoint, and return its metrics over time.

    `task(number)` returns the loss of that batch and a dict of metrics, of which the progress bar
    shows the first. Torch's generator is seeded from the number, so neither a restart nor the count
    of processes changes what a batch holds.
    `after_update(step, fraction)` is called whenever every group has just stepped.
    """
    device = next(task.parameters()).device
    large = sum(weight.numel() for weight in task.parameters()) > RECOMPUTED_WEIGHTS
    for module in task.modules():
        if isinstance(module, Decoder):
            module.recompute = large and device.type == "cuda"
    rates = [group.optimizer.defaults["lr"] for group in groups]
    at = Position()
    if plan.checkpoint and plan.checkpoint.exists():
        at = restore_checkpoint(plan.checkpoint, task, groups)
    runner = task
    if processes.count() > 1:
        runner = DistributedDataParallel(task, find_unused_parameters=True)
    cycle = math.lcm(*(group.interval for group in groups))
    started, saved = time.monotonic() - at.seconds, at.seconds
    save_every = CHECKPOINT_SECONDS
    recent: list[dict[str, float]] = []
    note = ""

    with progress_bar(plan.title, show=plan.progress and processes.rank() == 0) as advance:
        while (fraction := plan.fraction(at)) < 1:
            for _ in range(cycle):
                recent += _accumulate(runner, plan, at.step, device)
                at.step += 1
                for group, rate in zip(groups, rates, strict=True):
                    if at.step % group.interval == 0:
                        _update(group, rate * plan.rate_scale(fraction), fraction >= group.start)
            # Every process follows the leader's clock, so that all stop at the same step.
            at.seconds = processes.gather(time.monotonic() - started)[0]
            fraction = plan.fraction(at)
            if after_update:
                after_update(at.step, fraction)
            due = plan.checkpoint is not None and at.seconds - saved >= save_every
            if due or fraction >= min(1, (len(at.history) + 1) / HISTORY_POINTS):
                means = _means([row for rows in processes.gather(recent) for row in rows])
                at.history.append({"step": at.step, **means})
                note, recent = "{} {:.3f}".format(*next(iter(means.items()))), []
            if due and plan.checkpoint:
                before = time.monotonic()
                processes.on_leader(partial(save_checkpoint, plan.checkpoint, task, groups, at))
                cost = processes.gather(time.monotonic() - before)[0]
                saved, save_every = at.seconds, max(CHECKPOINT_SECONDS, CHECKPOINT_SPACING * cost)
            advance(fraction, note)
        advance(1.0, note)
    return at.history


def _accumulate(
    runner: nn.Module, plan: Plan, step: int, device: torch.device
) -> list[dict[str, float]]:
    """Add this process's share of one step's gradients."""
    share = math.ceil(plan.batches / processes.count())
    rows = []
    for part in range(share):
        number = (step * share + part) * processes.count() + processes.rank()
        seed_torch(plan.seed, number)
        deferred = isinstance(runner, DistributedDataParallel) and part < share - 1
        with runner.no_sync() if deferred else nullcontext():  # type: ignore[operator]
            with mixed_precision(device):
                loss, metrics = runner(number)
            (loss / share).backward()
        if not loss.isfinite():
            raise KiremeError(f"{plan.title}: training diverged at step {step}")
        rows.append(metrics)
    return rows


def _update(group: Group, rate: float, active: bool) -> None:
    if active:
        for settings in group.optimizer.param_groups:
            settings["lr"] = rate
            if group.clip:
                nn.utils.clip_grad_norm_(settings["params"], group.clip)
        group.optimizer.step()
    group.optimizer.zero_grad()


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
