"""What each change to the paper's recipe adds. Every row keeps the changes above it.

    python benchmarks/synthesis_ablation.py DATA WORK

DATA holds gold/kwdlc. Quick runs are trained into WORK from the bundled character LM, in about
fifteen minutes on two cores; whatever is finished there already is reused.
"""

import argparse
import shutil
from pathlib import Path

import msgspec
from paper_figures import paper_run
from synthesis_stages import gold_words

import kireme
from kireme.evaluation.scores import score_segmenter
from kireme.loading import open_run
from kireme.storage.headers import write_header
from kireme.synthesis.settings import choose_settings

# Each change, with the settings that take it out of the default recipe again.
CHANGES = {
    "the learner as teacher, text rules, batched stage 3": {},
    "h* trained at every gap": {"boundary.unseen_everywhere": False},
    "anchored word encoder": {"nested.anchored": False},
    "vocabulary from the teacher's counts": {
        "vocabulary.source": "candidates",
        "vocabulary.min_count": 1,
    },
    "softmax fine-tuning": {"finetune.steps": 0},
    "the estimator joins unknown words": {"beam.join_unknown": False},
}
# The sections of the settings that each saved stage depends on.
STAGES = {
    "texts.txt": [],
    "teacher.kireme": [],
    "boundary.safetensors": ["boundary"],
    "nested.safetensors": ["boundary", "nested"],
    "word": ["boundary", "nested", "vocabulary", "finetune"],
}


def variant(folder, undone, donors):
    """A default run less the `undone` changes, which starts with the stages that it shares."""
    settings = choose_settings("default", "quick", undone)
    if not folder.exists():
        write_header(
            folder / "run.json", msgspec.structs.replace(settings, lm=donors[0].settings.lm)
        )
        for name, sections in STAGES.items():
            for donor in donors:
                if all(getattr(donor.settings, s) == getattr(settings, s) for s in sections):
                    copy = shutil.copytree if name == "word" else shutil.copy
                    copy(donor.folder / name, folder / name)
                    break
    kireme.synthesize(folder, settings=undone, progress=True)
    return open_run(folder)


def print_row(name, run, gold):
    rules = run.settings.rules
    estimator, model = run.segmenter("boundary", rules=rules), run.word_lm(rules=rules)
    scores = [score_segmenter(segmenter, gold).word.f1 for segmenter in (estimator, model)]
    bits = model.bits_per_character(["".join(words) for words in gold], width=1)
    print("| {} | {:.1f} | {:.1f} | {:.2f} |".format(name, *scores, bits), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    gold = gold_words(args.data / "gold/kwdlc/dev.txt")[::3]
    kireme.synthesize(args.work / "quick", progress=True)
    runs = [open_run(args.work / "quick")]
    print("| Recipe | Estimator F1 | Word LM F1 | Bits a character |\n|---|--:|--:|--:|")
    print_row("the paper's", paper_run(args.data, args.work / "paper-quick"), gold)
    for number, name in enumerate(CHANGES, 1):
        later = list(CHANGES.values())[number:]
        undone = {"snapshots": 0} | {key: value for part in later for key, value in part.items()}
        runs.append(variant(args.work / f"change-{number}", undone, runs))
        print_row(f"+ {name}", runs[-1], gold)


if __name__ == "__main__":
    main()
