"""CANINE here against transformers: inference, and a step of fine-tuning.

    python benchmarks/canine_speed.py NER_FILE inference|training

Both get the same texts, threads and precision, and transformers gets batches sorted by length.
Rounds alternate between the contestants; each figure is a median, in characters per CPU second.
"""

import argparse
import statistics
import time
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
import transformers
from torch.nn import functional
from torch.nn.utils import clip_grad_norm_
from torch.nn.utils.rnn import pad_sequence

from kireme.canine import Canine
from kireme.canine.checkpoint import load_encoder
from kireme.canine.finetuning import new_task, optimisers, settings_for
from kireme.canine.inputs import CLS, SEP
from kireme.formats.tasks import Labelled, read_entities
from kireme.training.optimizers import Group
from kireme.transformer.devices import has_bfloat16, mixed_precision

MODEL = "google/canine-c"
BATCH = 16


def padded(texts):
    rows = [torch.tensor([CLS, *map(ord, text), SEP]) for text in texts]
    mask = pad_sequence([torch.ones_like(row) for row in rows], True)
    return {"input_ids": pad_sequence(rows, True), "attention_mask": mask}


def in_batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def race(title, contestants, characters, rounds):
    """The first contestant is the baseline. Round zero warms up."""
    seconds = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, run in contestants.items():
            started = time.process_time()
            run()
            seconds[name].append(time.process_time() - started)
    baseline = next(iter(seconds.values()))[1:]
    for name, (_, *times) in seconds.items():
        ratio = statistics.median(np.divide(baseline, times))
        speed = characters / statistics.median(times)
        print(f"{title:24} {name:24} {speed:7.0f} {ratio:5.2f}x", flush=True)


def inference(examples, rounds):
    theirs = transformers.CanineModel.from_pretrained(MODEL).eval()
    ours = {precision: Canine.load(MODEL, precision) for precision in ("fp32", "int8")}
    sentences = sorted((example.text for example in examples), key=len)
    middle = len(sentences) // 2  # as close in length as a sorted batch from a large file
    prose = "".join(example.text for example in examples)
    inputs = {"sentences": sentences[middle - BATCH : middle + BATCH], "passages": [prose[:2000]]}

    @torch.inference_mode()
    def baseline(texts, precision=nullcontext):
        with precision():
            return [theirs(**padded(batch)) for batch in in_batches(texts, BATCH)]

    for title, texts in inputs.items():
        contestants = {"transformers": partial(baseline, texts)}
        if has_bfloat16(torch.device("cpu")):
            bfloat16 = partial(torch.autocast, "cpu", torch.bfloat16)
            contestants["transformers bf16"] = partial(baseline, texts, bfloat16)
        for precision, encoder in ours.items():
            contestants[f"{precision} characters"] = partial(encoder.embed_characters, texts)
            contestants[f"{precision} pooled"] = partial(encoder.embed, texts)
        race(title, contestants, sum(map(len, texts)), rounds)

    for title, texts in {"sentences": sentences[::8], "passages": inputs["passages"]}.items():
        for method in ("embed_characters", "embed"):
            exact, rounded = (np.vstack(getattr(one, method)(texts)) for one in ours.values())
            cosine = functional.cosine_similarity(torch.tensor(exact), torch.tensor(rounded))
            print(f"{title:24} {method:24} int8 cosine {cosine.mean():.4f}")


def step(loss, groups):
    with mixed_precision(torch.device("cpu")):
        value = loss()
    value.backward()
    for group in groups:
        if group.clip:
            clip_grad_norm_(group.optimizer.param_groups[0]["params"], group.clip)
        group.optimizer.step()
        group.optimizer.zero_grad()


def training(examples, rounds):
    """Dropout 0.1, clipping and fused Adam on both sides; no n-grams and no filling of the tail."""
    tagged = sorted(examples, key=lambda example: len(example.text))[len(examples) // 2 :][:BATCH]
    texts = [example.text for example in tagged]
    classed = [Labelled(text, None, str(index % 2)) for index, text in enumerate(texts)]
    inputs = padded(texts)
    for name, batch, kind, labels in [
        ("ner", tagged, transformers.CanineForTokenClassification, inputs["attention_mask"]),
        (
            "classify",
            classed,
            transformers.CanineForSequenceClassification,
            torch.arange(BATCH) % 2,
        ),
    ]:
        settings = settings_for({"task": name, "learning_rate": 1e-5})
        task = new_task(load_encoder(MODEL), batch, settings).train()
        pieces = [piece for example in batch for piece in task.pieces(example)]
        model = kind.from_pretrained(MODEL, num_labels=len(task.header.labels)).train()
        adam = Group(torch.optim.Adam(model.parameters(), 1e-5, fused=True), clip=1.0)

        def their_loss(model=model, labels=labels):
            return model(**inputs, labels=labels).loss

        contestants = {
            "transformers": partial(step, their_loss, [adam]),
            "kireme": partial(step, partial(task.loss, pieces), optimisers(task, settings)),
        }
        race(f"step, {name}", contestants, sum(map(len, texts)), rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="sentences with named entities")
    parser.add_argument("what", choices=["inference", "training"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    run = inference if arguments.what == "inference" else training
    run(read_entities(arguments.file), arguments.rounds)


if __name__ == "__main__":
    main()
