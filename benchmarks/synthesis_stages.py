"""Score every stage of synthesis runs against gold, and print a Markdown table for each run.

    python benchmarks/synthesis_stages.py GOLD RUN... [--variants] [--bits] [--ceiling GOLD_TRAIN]

Runs of the paper's recipe are scored with the text rules off, as the paper has none.
"""

import argparse
from itertools import chain
from pathlib import Path

import msgspec

from kireme.charlm.boundary import BoundarySegmenter
from kireme.evaluation.scores import score_segmenter
from kireme.formats.segmented import read_gold
from kireme.loading import open_run
from kireme.synthesis.estimator import train_estimator
from kireme.synthesis.settings import BoundarySettings
from kireme.synthesis.texts import Texts
from kireme.synthesis.thresholds import gold_cuts
from kireme.training.loop import Plan, seed_torch


def gold_words(path):
    return [sentence.words for sentence in read_gold(path)]


def print_row(name, segmenter, gold):
    score = score_segmenter(segmenter, gold).word
    # Recall over precision is the count of predicted words over that of gold words.
    length = len("".join(chain(*gold))) / sum(map(len, gold)) * score.precision / score.recall
    figures = f"{score.precision:.1f} | {score.recall:.1f} | {score.f1:.1f} | {length:.2f}"
    print(f"| {name} | {figures} |", flush=True)


def estimator_trained_on(gold, run):
    """The ceiling of stage 2: what the character LM's states can tell, given true labels."""
    cuts = {run.lm.view("".join(words)): gold_cuts(words) for words in gold}
    texts = Texts(run.lm, [text for text in cuts if len(text) <= 120], 120)

    def label(lm, batch, states):
        return [cuts[text] for text in batch]

    texts.pieces = [
        text for text in texts.pieces if len(run.lm.alphabet.encode(text)) <= texts.room
    ]
    seed_torch(0)
    estimator = run.blank_estimator()
    settings = BoundarySettings(steps=400, texts=64, learning_rate=2e-3, cooldown=0.7)
    train_estimator(run.lm, estimator, label, texts, settings, Plan(title="ceiling"))
    return BoundarySegmenter(run.lm, estimator, rules=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--variants", action="store_true", help="also try other ways to search")
    parser.add_argument("--bits", action="store_true", help="also report bits per character")
    parser.add_argument("--ceiling", type=Path, help="gold to train one more estimator on")
    args = parser.parse_args()
    gold = gold_words(args.gold)
    for run in map(open_run, args.runs):
        rules, beam = run.settings.rules, run.settings.beam
        print(f"\n| {run.folder.name} | Precision | Recall | F1 | Length |\n|---{'|--:' * 4}|")
        for stage in run.stages():
            print_row(stage, run.segmenter(stage, rules=rules), gold)
        model = run.word_lm(rules=rules)
        gamma = 0.0 if beam.prune_ratio else 0.01
        variants = {f"word, γ = {gamma:g}": {"prune_ratio": gamma}}
        if beam.join_unknown or beam.guidance:
            variants["word, without the estimator"] = {"join_unknown": False, "guidance": 0.0}
        else:  # the estimator's best path through the same lattice, with the LM drowned out
            variants["estimator, held to the vocabulary"] = {"prune_ratio": 0.0, "guidance": 1e3}
        for name, changes in variants.items() if args.variants else ():
            model.beam = msgspec.structs.replace(beam, **changes)
            print_row(name, model, gold)
        if args.ceiling:
            ceiling = estimator_trained_on(gold_words(args.ceiling), run)
            print_row("estimator trained on gold", ceiling, gold)
        if args.bits:
            texts = ["".join(words) for words in gold]
            words, characters = (lm.bits_per_character(texts) for lm in (model, run.lm))
            print(
                f"\nBits a character: word LM {words:.3f}, character LM {characters:.3f} "
                f"({words / characters - 1:+.1%})"
            )


if __name__ == "__main__":
    main()
