"""Word F1 of the label-free learner on held-out text, as a Markdown table.

    python benchmarks/learner_accuracy.py DATA [--split dev|test] [--seeds 3] [NAME ...]

`docs/data.md` gives the layout of DATA and the sources. Spaces are removed from gold text
before the learner sees it.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import typer

from kireme.evaluation.scores import score_segmenter
from kireme.formats.corpus import read_corpus
from kireme.learner import MOST_CHARACTERS, learn


class Task(NamedTuple):
    gold: str  # a file under DATA; {split} is dev or test
    text: tuple[str, ...]  # patterns under DATA
    symbols: bool = False
    most_characters: int = MOST_CHARACTERS


TASKS = {
    "kwdlc": Task("gold/kwdlc/{split}.txt", ("gold/kwdlc/train.txt*", "gold/kwdlc/dev.txt")),
    "gsd": Task("gold/gsd/{split}.txt", ("gold/gsd/train.txt*",)),
    "zhgsd": Task("gold/zhgsd/{split}.txt", ("gold/zhgsd/train.txt*",)),
    "tud": Task("gold/tud/{split}.txt", ("gold/tud/train.txt*",)),
    "brent": Task("gold/brent/all.txt", ("gold/brent/all.txt",), symbols=True),
    "raw-0.4M": Task("gold/kwdlc/{split}.txt", ("raw/ja/*",), most_characters=400_000),
    "raw-4M": Task("gold/kwdlc/{split}.txt", ("raw/ja/*",), most_characters=4_000_000),
}


def text_of(task: Task, data: Path, gold: Path) -> Iterator[str]:
    for pattern in task.text:
        for file in sorted(data.glob(pattern)):
            # Only Brent is scored on the text that it learns from, by convention.
            if file != gold or len(task.text) == 1:
                labelled = pattern.startswith("gold/")
                yield from (
                    line.replace(" ", "") if labelled else line for line in read_corpus(file)
                )


def main(
    data: Path,
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(TASKS))] = None,
    split: str = "test",
    seeds: int = 3,
) -> None:
    if unknown := set(names or ()) - set(TASKS):
        raise typer.BadParameter(f"unknown task: {', '.join(sorted(unknown))}")
    print("| Task | Characters | Word F1 | Each seed | CPU seconds |\n|---|--:|--:|---|--:|")
    for name in names or TASKS:
        task = TASKS[name]
        file = data / task.gold.format(split=split)
        gold = [line.split() for line in read_corpus(file)]
        scores, seconds = [], []
        for seed in range(seeds):
            started = time.process_time()
            tagger = learn(
                text_of(task, data, file),
                seed=seed,
                symbols=task.symbols,
                most_characters=task.most_characters,
            )
            seconds.append(time.process_time() - started)
            scores.append(score_segmenter(tagger, gold).word.f1)
        each = ", ".join(f"{score:.1f}" for score in scores)
        cells = name, f"{int(tagger.notes['characters']):,}", f"{mean(scores):.1f}", each
        print(f"| {' | '.join(cells)} | {min(seconds):.0f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
