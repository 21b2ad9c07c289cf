"""Time stage 3 beside the literal algorithm, and generation beside transformers.

    python benchmarks/synthesis_speed.py RUN [--threads N]

RUN is a finished synthesis run. Each figure is the best wall-clock time of several rounds, and
each peer is tried in float32 and in bfloat16, and credited with the faster.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import torch
import transformers
from literal_distillation import text_loss

from kireme.loading import open_run
from kireme.synthesis.distillation import Distillation
from kireme.synthesis.nested import NestedLM
from kireme.synthesis.settings import choose_settings
from kireme.transformer.devices import mixed_precision


def rate(job, rounds):
    """Units a second, where `job(seed)` returns how many units it made."""
    rates = []
    for seed in range(rounds):
        torch.manual_seed(seed)
        start = time.perf_counter()
        rates.append(job(seed) / (time.perf_counter() - start))
    return max(rates)


def print_row(name, ours, *peers):
    print(f"| {name} | {ours:,.0f} | {max(peers):,.1f} | {ours / max(peers):.1f}x |", flush=True)


def stage_three(run, texts):
    """Sampling, both models' logits and the backward pass, at the paper's S and L."""
    settings, estimator = choose_settings("paper", "full", {}), run.estimator()
    nested = NestedLM(run.lm, anchored=False)
    task = Distillation(run.lm, estimator, nested, settings, batch=None)
    with mixed_precision(run.device):
        own_words = [row[0] for row in task.draw(texts[:1])[0].words]

    def shared(size, _):
        positions = 0
        for start in range(0, len(texts), size):
            with mixed_precision(run.device):
                candidates, lengths = task.draw(texts[start : start + size])
                loss, _ = task.loss(candidates, lengths)
            loss.backward()
            positions += sum(lengths)
        return positions

    def literal(half, _):
        with torch.autocast(run.device.type, torch.bfloat16, enabled=half):
            lm = task.lm if half else run.lm
            loss = text_loss(lm, estimator, nested, settings.nested, own_words)
        loss.backward()
        return len(own_words)

    peers = [rate(partial(literal, half), 2) for half in (False, True)]
    for size, name in ((1, "one text at a time"), (4, "four texts at a time")):
        print_row(f"Stage 3, word positions, {name}", rate(partial(shared, size), 3), *peers)


def generation(run):
    """New characters, with the same temperature and top-p on both sides."""
    model = run.word_lm()
    tokenizer = transformers.AutoTokenizer.from_pretrained(run.lm_path)
    load = transformers.AutoModelForCausalLM.from_pretrained
    peers = [load(run.lm_path, dtype=t).to(run.device) for t in (torch.float32, torch.bfloat16)]
    start = torch.tensor([[tokenizer.bos_token_id]], device=run.device)

    def ours(size, calls, top_p, seed):
        seeds = range(seed * calls, (seed + 1) * calls)
        batches = (model.generate_batch([""] * size, top_p=top_p, seed=s) for s in seeds)
        return sum(len(text) for batch in batches for text in batch)

    def theirs(peer, size, calls, top_p, _):
        options = {"do_sample": True, "top_k": 0, "top_p": top_p, "max_new_tokens": 120}
        outputs = (peer.generate(start.expand(size, 1), **options) for _ in range(calls))
        decode = partial(tokenizer.batch_decode, skip_special_tokens=True)
        return sum(len(text) for output in outputs for text in decode(output))

    for size, calls, top_p in ((1, 20, 1.0), (1, 20, 0.9), (64, 1, 1.0)):
        print_row(
            f"Generation, characters, {size} at a time, top-p {top_p}",
            rate(partial(ours, size, calls, top_p), 3),
            *(rate(partial(theirs, peer, size, calls, top_p), 3) for peer in peers),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    transformers.logging.set_verbosity_error()
    run = open_run(args.run)
    generated = run.word_lm().generate_batch([""] * 100, seed=0)
    print("| A second | kireme | Peer | Ratio |\n|---|--:|--:|--:|")
    stage_three(run, [text for text in generated if 20 <= len(text) <= 60][:8])
    generation(run)


if __name__ == "__main__":
    main()
