"""Fine-tune CANINE or mBERT for a budget of CPU time, and score it.

    python benchmarks/canine_tasks.py ner TRAIN TEST --minutes 10 --noise [--model mbert]

Prints a JSON object for each result. Minutes are the process's CPU time, so that other work on the
machine does not shorten them; run it on one thread.
"""

import argparse
import json
import random
import time
import unicodedata
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from kireme.canine.finetuning import fit, new_task, open_encoder, settings_for
from kireme.canine.tasks.catalogue import TASKS
from kireme.formats.tasks import Annotated, Entity
from kireme.formats.tydi import LANGUAGES
from kireme.transformer.devices import mixed_precision

HALF_WIDTH = {
    unicodedata.normalize("NFKC", kana + mark): kana + mark
    for kana in map(chr, range(0xFF66, 0xFF9E))
    for mark in ("", "ﾞ", "ﾟ")
}


def cpu_clock():
    return mock.patch("kireme.training.loop.time", SimpleNamespace(monotonic=time.process_time))


def typos(text, rng):
    """One character in twenty is dropped, doubled, or replaced by another of the same text."""
    return [rng.choice(["", c * 2, rng.choice(text)]) if rng.random() < 0.05 else c for c in text]


def width(text, rng):
    """Katakana in half width, and ASCII in full width."""
    return [chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else HALF_WIDTH.get(c, c) for c in text]


def kana(text, rng):
    """Katakana as hiragana."""
    return [chr(ord(c) - 0x60) if "ァ" <= c <= "ヶ" else c for c in text]


def disturbed(examples, noise):
    rng = random.Random(0)
    for example in examples:
        parts = noise(example.text, rng)
        moved = [
            Entity(tuple(len("".join(parts[:at])) for at in entity.span), entity.type)
            for entity in example.entities
        ]
        yield Annotated("".join(parts), [e for e in moved if e.span[0] < e.span[1]])


def sample(examples, count):
    """A seeded sample of `count` examples, of each language where IDs name one."""
    groups = defaultdict(list)
    for example in examples:
        language = getattr(example, "id", "").partition("-")[0]
        groups[language if language in LANGUAGES else ""].append(example)
    return [e for group in groups.values() for e in random.Random(0).sample(group, count)]


def report(**fields):
    print(json.dumps(fields, ensure_ascii=False), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("train")
    parser.add_argument("tests", nargs="+")
    parser.add_argument("--model", default="google/canine-c", help="or mbert")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--set", type=json.loads, default={}, help="fine-tuning settings, in JSON")
    parser.add_argument("--sample", type=int, help="score this many examples (of each language)")
    parser.add_argument("--noise", action="store_true", help="also disturb the last NER test file")
    parser.add_argument("--save", type=Path)
    arguments = parser.parse_args()

    kind, subwords = TASKS[arguments.task], arguments.model == "mbert"
    options = {"task": arguments.task, "model": arguments.model, "epochs": 1000, **arguments.set}
    settings = settings_for(options)
    examples = kind.read(arguments.train, "utf-8", True, ())
    if subwords:
        import canine_mbert as mbert

        encoder, examples = mbert.load_mbert(settings.dropout), list(map(mbert.in_tokens, examples))
    else:
        encoder = open_encoder(settings)
    task = new_task(encoder, examples, settings)
    with cpu_clock():
        history = fit(task, examples, settings, minutes=arguments.minutes)
    losses = [round(point["loss"], 3) for point in history[4::10]]
    report(**options, minutes=arguments.minutes, steps=history[-1]["step"], losses=losses)
    if arguments.save:
        task.save(arguments.save)

    tests = {path: kind.read(path, "utf-8", True, ()) for path in arguments.tests}
    if arguments.sample:
        tests = {name: sample(test, arguments.sample) for name, test in tests.items()}
    if arguments.noise:
        clean = tests[arguments.tests[-1]]
        tests |= {noise.__name__: list(disturbed(clean, noise)) for noise in (typos, width, kana)}
    for name, test in tests.items():
        with mixed_precision(encoder.device):
            predictions = task.predict(list(map(mbert.in_tokens, test)) if subwords else test)
        if subwords:
            predictions = list(map(mbert.in_characters, test, predictions))
        scores = task.score(test, predictions)
        if subwords and arguments.task == "ner":
            scores["unreachable"] = mbert.unreachable_share(test)
        report(test=name, **scores)


if __name__ == "__main__":
    main()
