"""Measure a finished run, for its report."""

from collections.abc import Sequence
from dataclasses import astuple

import msgspec
import numpy as np

from kireme.evaluation.scores import score_segmentation, score_segmenter
from kireme.reports.findings import Chart, Curves, Example, Findings, StageRow
from kireme.synthesis.run import History, Run
from kireme.synthesis.thresholds import gold_cuts
from kireme.wordlm.model import WordLM

Gold = Sequence[Sequence[str]]

GAMMAS = (0.0, 0.001, 0.01, 0.1)
CURVE_SENTENCES = 200  # a curve has many points, so each is measured on a sample
EXAMPLES, EXAMPLE_CHARACTERS = 5, 44


def analyse(run: Run, gold: Gold | None = None, examples: Sequence[str] = ()) -> Findings:
    """Without gold, the stages are compared on text that the word LM generates."""
    rules, settings = run.settings.rules, run.settings
    model = run.word_lm(rules=rules)
    segmenters = {stage: run.segmenter(stage, rules=rules) for stage in run.stages()[:-1]}
    segmenters["word"] = model
    texts = ["".join(w) for w in gold] if gold else model.generate_batch([""] * 200, seed=0)

    stages = []
    for name, segmenter in segmenters.items():
        sentences = segmenter.segment_batch(texts)
        length = float(np.mean([len(word) for words in sentences for word in words] or 0))
        scores = astuple(score_segmentation(gold, sentences).word) if gold else None
        stages.append(StageRow(name, length, scores))

    facts = {
        "Recipe": f"{settings.recipe}, {settings.preset}, seed {settings.seed}",
        "Training text": "a corpus" if settings.corpus else "sampled from the character LM",
        "Vocabulary": f"{len(model.vocabulary):,} tokens",
        "Text rules": "on" if rules else "off",
        "Measured on": f"{len(texts):,} {'gold sentences' if gold else 'generated texts'}",
    }
    charts = [entropy_chart(run)]
    if history := run.word_header().history:
        charts.append(Chart("Fine-tuning", "step", "bits a token", _curves(history, loss="bits")))
    if gold:
        sample = gold[:: len(gold) // CURVE_SENTENCES + 1]
        charts += accuracy_charts(run, sample)
        facts["Measured on"] += f"; the F1 curves on {len(sample):,} of them"

    fitting = [text for text in texts if 12 <= len(text) <= EXAMPLE_CHARACTERS and text.strip()]
    shown = list(examples) or fitting[:EXAMPLES] or [t[:EXAMPLE_CHARACTERS] for t in texts[:1] if t]
    known = {"".join(words): words for words in gold or []}
    drawn = []
    for text, entropies in zip(shown, run.entropy().entropies(shown), strict=True):
        cuts = {name: [t.start for t in s.tokenize(text)[1:]] for name, s in segmenters.items()}
        if text in known:
            cuts["gold"] = np.flatnonzero(gold_cuts(known[text]))[1:-1].tolist()
        drawn.append(Example(text, entropies[1:].tolist(), cuts))
    listing = msgspec.json.format(msgspec.json.encode(settings)).decode()
    return Findings(run.folder.resolve().name, facts, stages, charts, drawn, listing)


def entropy_chart(run: Run) -> Chart:
    history = run.stage_header(run.nested_path).history
    curves = _curves(history, teacher="teacher_entropy", student="student_entropy")
    return Chart("Entropy over candidates, nested LM", "step", "nats", curves)


def accuracy_charts(run: Run, gold: Gold, gammas: Sequence[float] = GAMMAS) -> list[Chart]:
    """Word F1 over training for each γ, then the finished model's F1 against γ."""
    curves: Curves = {f"γ = {gamma:g}": [] for gamma in gammas}
    for step, path in run.timeline().items():
        model = run.word_lm(path, rules=run.settings.rules)
        for gamma, points in zip(gammas, curves.values(), strict=True):
            points.append((step, word_f1(model, gold, prune_ratio=gamma)))
    final = [(gamma, points[-1][1]) for gamma, points in zip(gammas, curves.values(), strict=True)]
    axis = "step: nested LM, then fine-tuning" if run.settings.finetune.steps else "step"
    return [
        Chart("Word F1 over training", axis, "F1", curves),
        Chart("Word F1 against γ", "γ", "F1", {"word LM": final}, log_x=True),
    ]


def word_f1(model: WordLM, gold: Gold, **beam: float) -> float:
    """F1 with some fields of the model's `BeamConfig` changed for the while."""
    usual, model.beam = model.beam, msgspec.structs.replace(model.beam, **beam)
    try:
        return score_segmenter(model, gold).word.f1
    finally:
        model.beam = usual


def _curves(history: History, **metrics: str) -> Curves:
    return {label: [(row["step"], row[key]) for row in history] for label, key in metrics.items()}
