"""Word F1 against the number of labelled sentences, as a Markdown table.

    python benchmarks/label_curve.py DATA [--split dev|test] [--models FOLDER]

`docs/data.md` gives the layout of DATA. Each row starts from a model learnt without labels: the
bundled one, or one learnt from the training text with its spaces removed.
"""

import random
import time
import warnings
from itertools import accumulate
from pathlib import Path
from statistics import mean

import typer
from treebanks import Models, learnt_from, read_split

import kireme
from kireme.evaluation.scores import score_segmenter
from kireme.learner import LabelWarning
from kireme.segmenter.base import Segmenter

SIZES = (20, 100, 1000)
DRAWS = 3


def curve(model: Segmenter, train: list[list[str]], gold: list[list[str]]) -> list[str]:
    def f1(*draws: list[list[str]]) -> str:
        models = (kireme.adapt(model, labels) if labels else model for labels in draws)
        return f"{mean(score_segmenter(each, gold).word.f1 for each in models):.1f}"

    def characters(sentences: list[list[str]]) -> list[int]:
        return list(accumulate(sum(map(len, words)) for words in sentences))

    orders = [random.Random(seed).sample(train, len(train)) for seed in range(DRAWS)]
    cells = [f1([]), *(f1(*(order[:size] for order in orders)) for size in SIZES)]
    started = time.process_time()
    cells += [f1(train), f"{time.process_time() - started:.0f}"]
    words_of = {"".join(words): words for words in train}
    chosen = [words_of[text] for text in kireme.suggest(model, words_of, 100) if text in words_of]
    length = characters(chosen)[-1]
    as_long = (order[: sum(total <= length for total in characters(order))] for order in orders)
    return [*cells, f1(chosen), f1(*as_long)]


def main(data: Path, split: str = "test", models: Models = None) -> None:
    warnings.simplefilter("ignore", LabelWarning)
    print("| Test set | Raw text | 0 | 20 | 100 | 1,000 | All | CPU seconds for all ", end="")
    print("| 100 suggested | Random, as many characters |\n|---|---|" + "--:|" * 8)
    for name, bundled in [("kwdlc", True), ("kwdlc", False), ("zhgsd", False), ("tud", False)]:
        model = kireme.load() if bundled else learnt_from(data, name, models)
        cells = curve(model, read_split(data, name, "train"), read_split(data, name, split))
        text = "`raw/ja` (bundled)" if bundled else "its training text"
        print(f"| {name} | {text} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
