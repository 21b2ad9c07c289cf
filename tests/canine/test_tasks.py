import itertools
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import kireme
from kireme.canine.finetuning import new_task, settings_for
from kireme.canine.inputs import FIRST_PASSAGE, code_points, frame
from kireme.canine.tasks import spans, tydi
from kireme.canine.tasks.catalogue import TASKS, load_task
from kireme.canine.tasks.tagging import best_spans
from kireme.formats.tasks import Annotated, Answer, Entity, Labelled, Question
from kireme.formats.tydi import Annotation, Article, ByteSpan, Passage
from tests.canine import tiny

RELEASED = Path(__file__).parent.parent / "released" / "canine-1"


def untrained(name, examples, **options):
    return new_task(tiny.encoder(), examples, settings_for({"task": name, **options})).eval()


def examples_for(name, folder):
    return TASKS[name].read(tiny.task_file(name, folder / "data", 6, 0), "utf-8", True, ())


@pytest.mark.parametrize("name", TASKS)
def test_a_batch_has_the_loss_of_its_texts_alone(name, tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "randint", lambda high, size: torch.ones(size, dtype=int))
    examples = examples_for(name, tmp_path)
    task = untrained(name, examples)
    pieces = [piece for example in examples for piece in task.pieces(example)]
    weights = [piece.size if name in ("ner", "segment") else 1 for piece in pieces]
    alone = np.average([task.loss([piece]).item() for piece in pieces], weights=weights)
    assert task.loss(pieces).item() == pytest.approx(alone, abs=1e-5)


def test_a_class_typed_in_another_case_or_width_is_the_same_class():
    examples = [Labelled("猫", None, label) for label in ("Yes", "yes", "yes", "ｙｅｓ", "a", "A")]
    task = untrained("classify", examples)
    assert task.header.labels == ("A", "a", "yes")
    assert task.loss(task.pieces(examples[0])) == task.loss(task.pieces(examples[1]))
    assert task.score(examples[:4], [("yes", 1.0)] * 4)["accuracy"] == 100


def test_transformers_loads_a_tagger_with_its_head(tmp_path):
    task = untrained("ner", examples_for("ner", tmp_path))
    task.save(tmp_path / "model")
    theirs = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path / "model")
    assert theirs.config.id2label[1] == "B-digits"
    ids = torch.tensor(frame(task.encoder.config, code_points("あいABう")).codes)
    expected = theirs(ids[None]).logits[0, 1:6].log_softmax(-1).detach()
    np.testing.assert_allclose(task.tag_scores(["あいABう"])[0], expected, atol=1e-4)


@pytest.mark.parametrize("length", range(5))
def test_best_spans_match_enumeration(length):
    names = "OBIESbies"
    formed = re.compile("(O|BI*E|S|bi*e|s)*")
    taggings = [t for t in itertools.product(names, repeat=length) if formed.fullmatch("".join(t))]
    for seed in range(20):
        scores = np.random.default_rng(seed).normal(size=(length, len(names)))
        totals = [sum(scores[at, names.index(tag)] for at, tag in enumerate(t)) for t in taggings]
        found = re.finditer("BI*E|S|bi*e|s", "".join(taggings[np.argmax(totals)]))
        assert best_spans(scores) == [(*m.span(), int(m[0].islower())) for m in found]


def test_an_entity_needs_both_ends_and_its_type():
    gold = [Annotated("abcdef", [Entity((0, 2), "x"), Entity((2, 4), "x"), Entity((4, 6), "y")])]
    found = [[Entity((0, 2), "x"), Entity((4, 6), "x")]]
    scores = untrained("ner", gold).score(gold, found)
    assert scores == pytest.approx({"precision": 50, "recall": 100 / 3, "f1": 40})


def test_correlations_share_ranks_between_ties():
    gold = [Labelled("", None, score) for score in (1.0, 2.0, 2.0, 10.0)]
    scores = untrained("regress", gold).score(gold, [1, 3, 2, 4])
    # Ranks 1, 2.5, 2.5, 4 against 1, 3, 2, 4.
    assert scores["spearman"] == pytest.approx(100 * 4.5 / (4.5 * 5) ** 0.5)
    assert scores["pearson"] == pytest.approx(100 * 13.5 / (52.75 * 5) ** 0.5)


def test_a_pair_past_the_window_keeps_its_shorter_text():
    pair = Labelled("あ" * 500, "いう", "x")
    task = untrained("classify", [pair, pair._replace(label="y")], window=40)
    (piece,) = task.pieces(pair)
    assert piece.size == 40
    assert "".join(map(chr, piece.inputs.codes[piece.inputs.second :][:2])) == "いう"
    with pytest.raises(kireme.KiremeError, match="pairs"):
        task.predict([Labelled("あ")])


def test_answers_are_scored_by_words_or_by_unspaced_characters():
    gold = [
        Question("english-1", "", "", [Answer("a dog", 0), Answer("The Old cat", 0)]),
        Question("japanese-1", "", "", [Answer("東大寺", 0)]),
    ]
    scores = untrained("qa", gold).score(gold, [Answer("old cat.", 0), Answer("大寺の仏像", 0)])
    assert scores["english"] == {"exact_match": 100, "f1": 100}
    assert scores["japanese"] == {"exact_match": 0, "f1": 50}
    assert scores["f1"] == 75


@pytest.mark.parametrize("start", range(0, 296, 7))
def test_some_window_points_at_the_answer_wherever_it_is(start):
    context = "あ" * start + "答えだ" + "あ" * (297 - start)
    example = Question("1", "問" * 99, context, [Answer("答えだ", start)])
    pieces = untrained("qa", [example], window=48).pieces(example)
    assert all(piece.size <= 48 for piece in pieces)
    pointed = {
        "".join(map(chr, view.framed.codes[view.framed.second - 1 :][first : last + 1]))
        for _, view, (first, last, _) in pieces
        if first
    }
    assert pointed == {"答えだ"}


def test_a_span_is_scored_above_cls_and_never_crosses_a_marker():
    logits = np.array([[1, 1], [5, 0], [0, 2], [9, 9], [0, 4]], float)
    assert spans.best_span(logits, np.array([False, False, True, False])) == (5, 0, 2)
    assert spans.best_span(logits[:1], np.zeros(0, bool)) == (-np.inf, 0, 0)


def article(*annotations, language="thai", document="", passages=()):
    return Article(
        id=1,
        language=language,
        question="?",
        document=document,
        passages=[ByteSpan(*passage) for passage in passages],
        annotations=list(annotations),
    )


def says(passage=-1, start=-1, end=-1, yes_no="NONE"):
    return Annotation(Passage(passage), ByteSpan(start, end), yes_no)


def replies(score, passage=-1, start=-1, end=-1, yes_no="NONE"):
    return tydi.Reply(passage, ByteSpan(start, end), yes_no, score)


def test_tydi_keeps_the_bytes_of_each_character():
    laid = tydi.lay_out(article(document="aé\n\nあ𠮷", passages=[(0, 3), (5, 12)]))
    assert "".join(map(chr, laid.codes)) == f"{FIRST_PASSAGE:c} aé {FIRST_PASSAGE + 1:c} あ𠮷"
    assert laid.starts.tolist() == [-1, -1, 0, 1, -1, -1, -1, 5, 8]
    assert laid.ends.tolist() == [-1, -1, 1, 3, -1, -1, -1, 8, 12]
    assert laid.passages.tolist() == [-1, -1, 0, 0, -1, -1, -1, 1, 1]


@pytest.mark.parametrize(
    ("gold", "target"),
    [(says(1, 8, 12), (9, 9, 3)), (says(1), (8, 9, 4)), (says(0, yes_no="NO"), (3, 4, 2))],
)
def test_tydi_targets(gold, target):
    example = article(says(), gold, document="aé\n\nあ𠮷", passages=[(0, 3), (5, 12)])
    assert [piece.target for piece in untrained("tydi", [example]).pieces(example)] == [target]


def test_tydi_scores_worked_from_the_definition():
    cases = [
        # Any annotator's passage counts. The better overlap: 5 bytes of 10 and 10, so F1 is 1/2.
        (article(says(0, 0, 10), says(1, 13, 40), says()), replies(9, 1, 5, 15)),
        # One annotator of three makes no answer, so agreeing with them is wrong.
        (article(says(2, 0, 5), says(), says()), replies(8, 2, 0, 5)),
        (article(says(0, yes_no="YES"), says(0, 3, 9), says()), replies(7, 0, yes_no="YES")),
        # A passage but no minimal answer; the best thresholds leave this wrong reply out.
        (article(says(3), says(3), says(3)), replies(1, 4, 0, 5)),
    ]
    scores = tydi.tydi_scores(*zip(*cases, strict=True))
    # Passages: credit 2 from 3 replies, of 3 answers. Minimal: 1.5 from 3 replies, of 2 answers.
    assert scores["thai"] == pytest.approx({"passage_f1": 200 / 3, "minimal_f1": 60})


def test_tydi_thresholds_keep_ties_together_and_english_out_of_the_mean():
    answered, unanswered = [says(0, 0, 4)] * 3, [says()] * 3
    cases = [
        (article(*answered), replies(5, 0, 0, 4)),
        (article(*unanswered), replies(5, 0, 0, 4)),
        (article(*answered, language="korean"), replies(5, 0, yes_no="NO")),
        (article(*answered, language="english"), replies(5)),
    ]
    scores = tydi.tydi_scores(*zip(*cases, strict=True))
    assert scores["english"] == {"passage_f1": 0, "minimal_f1": 0}
    assert scores["passage_f1"] == pytest.approx((200 / 3 + 100) / 2)
    assert scores["minimal_f1"] == pytest.approx((200 / 3 + 0) / 2)


def test_the_first_released_format_still_opens():
    assert kireme.load(RELEASED).segment("こつくおつにさおいう") == [
        "こつ",
        "くおつ",
        "にさ",
        "おいう",
    ]
    scores = load_task(RELEASED).tag_scores(["あいう"])[0][1]
    np.testing.assert_allclose(scores, [-10.8519, 0, -13.6725, -12.0322], atol=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_loaded_model_pickles(precision):
    task = load_task(RELEASED, precision=precision)
    copy = pickle.loads(pickle.dumps(task))
    np.testing.assert_array_equal(*(one.tag_scores(["猫が寝る"])[0] for one in (task, copy)))
