"""Which spans to mask: pre-train a small CANINE for the same CPU time with each, then fine-tune.

    python benchmarks/canine_pretraining.py CORPUS GOLD_TRAIN GOLD_TEST --minutes 2.5

Every model, the untrained one too, is fine-tuned to segment the same sentences for the same steps.
"""

import argparse
import copy
import random

from canine_mbert import NAME as MBERT
from canine_tasks import cpu_clock, report

from kireme.canine import finetuning
from kireme.canine.pretraining import run
from kireme.canine.pretraining.objective import Objective, PretrainSettings
from kireme.canine.tasks.tagging import Words
from kireme.formats.corpus import read_corpus

CONFIG = {"width": 128, "inner_width": 512, "heads": 2, "layers": 2, "buckets": 4096}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--minutes", type=float, default=2.5)
    parser.add_argument("--sentences", type=int, default=1000, help="to fine-tune on")
    parser.add_argument("--spans", nargs="+", default=["none", "characters", "subwords", "words"])
    parser.add_argument("--rates", type=float, nargs="+", default=[2e-3])
    parser.add_argument("--seeds", type=int, default=2, help="of fine-tuning")
    arguments = parser.parse_args()

    lines = list(read_corpus(arguments.corpus))
    train, test = (
        Words.read(path, "utf-8", True, ()) for path in (arguments.train, arguments.test)
    )
    train = random.Random(0).sample(train, arguments.sentences)
    for spans in arguments.spans:
        settings = PretrainSettings(
            config=CONFIG,
            spans="auto" if spans == "none" else spans,
            length=128,
            next_sentence=False,
            vocabulary=3000,
            learning_rate=5e-3,
        )
        encoder = run.starting_encoder(lines, settings)
        if spans != "none":
            spanner = run.choose_spanner(lines, settings, MBERT if spans == "subwords" else None)
            objective = Objective(encoder, lines, spanner, settings)
            with cpu_clock():
                history = run.fit(objective, minutes=arguments.minutes)
            report(spans=spans, first=history[0], last=history[-1])
        for rate in arguments.rates:
            for seed in range(arguments.seeds):
                options = {"task": "segment", "epochs": 5, "learning_rate": rate, "seed": seed}
                tuning = finetuning.settings_for(options)
                task = finetuning.new_task(copy.deepcopy(encoder), train, tuning)
                finetuning.fit(task, train, tuning)
                report(spans=spans, rate=rate, seed=seed, f1=task.evaluate(test)["f1"])


if __name__ == "__main__":
    main()
