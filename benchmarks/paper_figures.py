"""Redraw figures 3, 4 and 5 of Murawaki (2024) from runs of the paper's recipe.

    python benchmarks/paper_figures.py DATA WORK FIGURES

DATA holds raw/ja and gold/kwdlc. Two small character LMs and four runs are trained into WORK, in
about an hour and a quarter on one core; whatever is finished there already is reused.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from synthesis_stages import gold_words

import kireme
from kireme.formats.corpus import read_corpus
from kireme.loading import open_run
from kireme.reports.charts import draw_chart
from kireme.reports.findings import Chart
from kireme.storage.atomic import write_bytes
from kireme.synthesis.analysis import accuracy_charts, entropy_chart

SMALL_LMS = {
    "ja-64": {"layers": 2, "width": 64, "epochs": 0.03, "batches": 2},
    "ja-128": {"layers": 3, "width": 128, "epochs": 0.04, "batches": 2},
}
LONG_RUN = {
    "texts.samples": 8192,
    "boundary.steps": 128,
    "nested.steps": 512,
    "nested.estimator_frozen": 0.1,
    "vocabulary.size": 30_000,
    "snapshots": 3,
}


def paper_run(data, folder, **options):
    gold = gold_words(data / "gold/kwdlc/train.txt.xz")
    kireme.synthesize(folder, recipe="paper", gold=gold, progress=True, **options)
    return open_run(folder)


def quick_runs(data, work):
    for name, options in SMALL_LMS.items():
        kireme.pretrain(read_corpus(data / "raw/ja"), work / name, progress=True, **options)
        yield paper_run(data, work / f"paper-{name}", lm=work / name)
    yield paper_run(data, work / "paper-quick")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "work", "figures"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    dev = gold_words(args.data / "gold/kwdlc/dev.txt")[::6]
    long_run = paper_run(args.data, args.work / "paper-long", settings=LONG_RUN)
    sizes = {}
    for run in quick_runs(args.data, args.work):
        millions = sum(weight.numel() for weight in run.lm.network.parameters()) / 1e6
        (sizes[f"{millions:.1f}M parameters"],) = accuracy_charts(run, dev, [0])[0].curves.values()
    charts = {
        "entropy": entropy_chart(long_run),
        "gamma": replace(accuracy_charts(long_run, dev)[0], title="Word F1 for each γ"),
        "sizes": Chart("Word F1 at γ = 0 for each size of LM", "step", "F1", sizes),
    }
    for name, chart in charts.items():
        write_bytes(args.figures / f"{name}.svg", draw_chart(chart).encode(), overwrite=True)
        for label, points in chart.curves.items():
            print(name, label, [(x, round(y, 2)) for x, y in points[-5:]])


if __name__ == "__main__":
    main()
