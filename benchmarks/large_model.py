"""Time and GPU memory of each training stage at the size of the paper's 717M character LM.

    python benchmarks/large_model.py CORPUS [--layers 36 --width 1280]

The model starts from random weights and is pre-trained for a moment, so that its candidates are
characters and not stray bytes. Each stage's first step warms up, and is not timed.
"""

import argparse
import time
from dataclasses import replace

import msgspec
import torch
from literal_distillation import text_loss

from kireme.charlm.boundary import BoundaryEstimator
from kireme.charlm.entropy import Thresholds
from kireme.charlm.pretraining import PretrainSettings, language_modelling, untrained
from kireme.formats.corpus import read_corpus
from kireme.synthesis.distillation import Distillation, distil
from kireme.synthesis.estimator import entropy_labels, train_estimator
from kireme.synthesis.nested import NestedLM
from kireme.synthesis.settings import choose_settings
from kireme.synthesis.texts import Texts
from kireme.training.loop import Plan, train
from kireme.training.optimizers import muon
from kireme.transformer.devices import mixed_precision

PLAN = Plan(title="large model")


def measure(name, job, steps):
    """`job(steps)` trains for that many steps."""
    job(1)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.synchronize()
    start = time.perf_counter()
    job(steps)
    torch.cuda.synchronize()
    seconds, peak = (time.perf_counter() - start) / steps, torch.cuda.max_memory_allocated() / 1e9
    print(f"| {name} | {seconds:.2f} | {peak:.1f} |", flush=True)


def pretraining(lm, lines, settings):
    task, _ = language_modelling(lm, lines, settings)

    def job(steps):
        train(task, muon(lm.network, 1e-3), replace(PLAN, steps=steps, warmup=0.2))

    measure(f"Pre-training, {settings.characters:,} characters", job, 30)


def stage_two(lm, shape, texts):
    settings, label = choose_settings("paper", "full", {}).boundary, entropy_labels(Thresholds())

    def job(steps):
        own = msgspec.structs.replace(settings, steps=steps)
        train_estimator(lm, BoundaryEstimator(*shape).cuda(), label, texts, own, PLAN)

    measure(f"Stage 2, {settings.texts} texts", job, 3)


def stage_three(lm, estimator, texts, recipe, steps):
    own = choose_settings(recipe, "full", {}).nested
    nested = NestedLM(lm, anchored=own.anchored)

    def job(steps):
        settings = choose_settings(recipe, "full", {"nested.steps": steps})
        distil(lm, estimator, nested, texts, settings, PLAN, lambda *_: None)

    measure(f"Stage 3, {recipe} recipe, {own.texts} texts", job, steps)


def literal(lm, estimator, texts):
    """Seconds for each word position, on the first few of one text."""
    settings, nested = choose_settings("paper", "full", {}), NestedLM(lm, anchored=False)
    task = Distillation(lm, estimator, nested, settings, batch=None)
    with mixed_precision(lm.network.device):
        candidates, lengths = task.draw(texts.batches(32, 0)(0))

    def job(positions):
        words = [row[0] for row in candidates.words[:positions]]
        with mixed_precision(lm.network.device):
            loss = text_loss(task.lm, estimator, nested, settings.nested, words)
        loss.backward()

    measure("Stage 3, literal algorithm, one word position", job, 2)
    print(f"\nA text has {sum(lengths) / len(lengths):.1f} word positions.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--layers", type=int, default=36)
    parser.add_argument("--width", type=int, default=1280)
    args = parser.parse_args()
    lines = list(read_corpus(args.corpus))
    sizes = {"layers": args.layers, "width": args.width, "context": 1024, "tokens": 6000}
    settings = PretrainSettings(**sizes, fold=False, characters=16_000)
    with torch.device("cuda"):
        lm = untrained(lines, settings)
    millions = sum(weight.numel() for weight in lm.network.parameters()) / 1e6
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {millions:.0f}M weights\n")
    print("| Step | Seconds | Peak GB |\n|---|--:|--:|")
    pretraining(lm, lines, settings)
    texts, shape = Texts(lm, lines, 120), (args.width, 512)
    stage_two(lm, shape, texts)
    # Untrained, it cuts every other gap: words of two characters, as in Japanese.
    estimator = BoundaryEstimator(*shape).cuda()
    stage_three(lm, estimator, texts, "paper", 1)
    stage_three(lm, estimator, texts, "default", 5)
    literal(lm, estimator, texts)


if __name__ == "__main__":
    main()
