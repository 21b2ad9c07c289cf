"""TyDi QA's primary tasks: select a passage (SelectP), and find a minimal answer (MinSpan).

Unlike the reference system, this one also answers yes or no, when its head finds that likeliest.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kireme.canine.inputs import FIRST_PASSAGE, code_points
from kireme.canine.tasks.base import Piece, Scores
from kireme.canine.tasks.spans import Found, Pointing
from kireme.evaluation.scores import Score
from kireme.formats.corpus import Source
from kireme.formats.tydi import Article, ByteSpan, read_tydi

KINDS = ("UNKNOWN", "YES", "NO", "MINIMAL", "PASSAGE")
MOST_PASSAGES = 45
AGREEING = 2  # annotators, for a question to have an answer


class Document(NamedTuple):
    """Passages after their markers. Markers and joining spaces have -1 for all but their code."""

    codes: np.ndarray
    starts: np.ndarray  # the first byte of each character,
    ends: np.ndarray  # the byte after its last,
    passages: np.ndarray  # and its passage


class Reply(NamedTuple):
    passage: int  # -1 for none
    span: ByteSpan
    yes_no: str
    score: float


def lay_out(article: Article) -> Document:
    codes = code_points(article.document)
    ends = (1 + (codes >= 0x80) + (codes >= 0x800) + (codes >= 0x10000)).cumsum()
    starts = np.append(0, ends)[:-1]
    columns = [np.zeros((4, 0), np.int64)]
    for index, passage in enumerate(article.passages[:MOST_PASSAGES]):
        part = slice(*starts.searchsorted([passage.start, passage.end]))
        marker = [ord(" "), FIRST_PASSAGE + index, ord(" ")][not index :]
        columns.append(np.array([marker, *[[-1] * len(marker)] * 3]))
        columns.append(np.stack([codes[part], starts[part], ends[part], 0 * ends[part] + index]))
    return Document(*np.concatenate(columns, 1))


class Tydi(Pointing[Article, Reply]):
    defaults: ClassVar = {**Pointing.defaults, "window": 2048}

    @classmethod
    def read(
        cls, path: Source, encoding: str, labelled: bool, columns: Sequence[str]
    ) -> list[Article]:
        return read_tydi(path, encoding, labelled)

    def outputs(self) -> dict[str, int]:
        return super().outputs() | {"classifier": len(KINDS)}

    def pieces(self, example: Article) -> list[Piece]:
        """The fullest annotation is the target. Without a minimal span, it spans its passage."""
        document = lay_out(example)
        gold = max(
            example.annotations,
            key=lambda a: (bool(a.span), a.yes_no != "NONE", a.passage.index >= 0),
        )
        if gold.span:
            inside = (document.ends > gold.span.start) & (document.starts < gold.span.end)
        else:
            inside = (document.passages == gold.passage.index) & (document.passages >= 0)
        found = np.flatnonzero(inside).tolist()
        answer = (found[0], found[-1] + 1) if found else None
        kind = gold.yes_no if gold.yes_no != "NONE" else "MINIMAL" if gold.span else "PASSAGE"
        return self.pieces_for(example.question, document.codes, answer, KINDS.index(kind))

    def predict(self, examples: Sequence[Article]) -> list[Reply]:
        documents = list(map(lay_out, examples))
        found = self.find(
            [example.question for example in examples],
            [document.codes for document in documents],
            [document.starts < 0 for document in documents],
        )
        return list(map(_reply, documents, found))

    def score(self, examples: Sequence[Article], predictions: Sequence[Reply]) -> Scores:
        return tydi_scores(examples, predictions)

    def record(self, example: Article, prediction: Reply) -> dict[str, Any]:
        """The layout that the official scorer reads."""
        passage, span, yes_no, score = prediction
        return {
            "example_id": example.id,
            "language": example.language,
            "passage_answer_index": passage,
            "passage_answer_score": score,
            "minimal_answer": {"start_byte_offset": span.start, "end_byte_offset": span.end},
            "minimal_answer_score": score,
            "yes_no_answer": yes_no,
        }


def _reply(document: Document, found: Found) -> Reply:
    if found.start == found.stop:
        return Reply(-1, ByteSpan(), "NONE", 0.0)
    passage, kind = int(document.passages[found.start]), KINDS[found.kinds.argmax()]
    if kind in ("YES", "NO"):
        return Reply(passage, ByteSpan(), kind, found.score)
    span = ByteSpan(int(document.starts[found.start]), int(document.ends[found.stop - 1]))
    return Reply(passage, span, "NONE", found.score)


class Verdict(NamedTuple):
    answerable: bool
    answered: bool
    credit: float  # from 0 to 1
    score: float


def tydi_scores(articles: Sequence[Article], replies: Sequence[Reply]) -> Scores:
    """The official metric: F1 at each language's best threshold, and the mean without English."""
    languages: dict[str, dict[str, float]] = {}
    for language in sorted({article.language for article in articles}):
        pairs = [p for p in zip(articles, replies, strict=True) if p[0].language == language]
        languages[language] = {
            "passage_f1": _best_f1([_judge_passage(*pair) for pair in pairs]),
            "minimal_f1": _best_f1([_judge_minimal(*pair) for pair in pairs]),
        }
    counted = [row for name, row in languages.items() if name != "english"] or [*languages.values()]
    return {name: float(np.mean([row[name] for row in counted])) for name in counted[0]} | languages


def _has_answer(article: Article, votes: int) -> bool:
    return votes >= min(AGREEING, len(article.annotations))  # training files have one annotator


def _judge_passage(article: Article, reply: Reply) -> Verdict:
    chosen = [a.passage.index for a in article.annotations if a.passage.index >= 0]
    answerable = _has_answer(article, len(chosen))
    return Verdict(answerable, reply.passage >= 0, reply.passage in chosen, reply.score)


def _judge_minimal(article: Article, reply: Reply) -> Verdict:
    given = [a for a in article.annotations if a.span or a.yes_no != "NONE"]
    if reply.yes_no != "NONE":
        credit = float(any(a.yes_no == reply.yes_no for a in given))
    else:
        credit = max((_overlap(a.span, reply.span) for a in given), default=0.0)
    answered = bool(reply.span) or reply.yes_no != "NONE"
    return Verdict(_has_answer(article, len(given)), answered, credit, reply.score)


def _overlap(gold: ByteSpan, found: ByteSpan) -> float:
    shared = min(gold.end, found.end) - max(gold.start, found.start)
    sizes = gold.end - gold.start, found.end - found.start
    return Score.from_counts(shared, *sizes).f1 / 100 if shared > 0 else 0.0


def _best_f1(verdicts: Sequence[Verdict]) -> float:
    ranked = sorted(verdicts, key=lambda verdict: -verdict.score)
    answerable, answered, credit, scores = np.array(ranked, np.float64).T
    total = np.maximum(1, answerable.sum() + answered.cumsum())
    f1 = 200 * (credit * answerable).cumsum() / total
    return float(f1[np.append(scores[:-1] != scores[1:], True)].max())  # no threshold parts a tie
