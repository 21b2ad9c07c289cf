"""Data for named entities, labelled texts and question answering, as their publishers lay it out.

Without `labelled`, a reader leaves out the answers, and does not ask for them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, field

from kireme.formats.corpus import Source
from kireme.formats.tables import as_name
from kireme.formats.task_records import Record, read_records
from kireme.text.folding import fold

# The columns of our own examples, GLUE and JGLUE, NLI data sets, and JSICK.
FIRST_TEXT = ("text", "sentence", "text1", "sentence1", "premise", "sentence_a_ja", "sentence_a")
SECOND_TEXT = ("text2", "sentence2", "hypothesis", "sentence_b_ja", "sentence_b")
CLASS = ("label", "entailment_label_ja", "entailment_label")
SCORE = ("score", "label", "relatedness_score_ja", "relatedness_score")


class Entity(Struct, frozen=True):
    span: tuple[int, int]  # code points, the end left out
    type: str
    name: str | None = None


class Annotated(Struct, frozen=True):
    text: str
    entities: list[Entity]


def read_entities(path: Source, encoding: str = "utf-8", labelled: bool = True) -> list[Annotated]:
    """Stockmark's layout: `{"text", "entities": [{"span": [start, end], "type"}]}`."""
    examples = []
    for record in read_records(path, encoding, plain=not labelled):
        if not labelled:
            record.fields["entities"] = []
        example, covered = record.read_as(Annotated), 0
        for entity in sorted(example.entities, key=lambda entity: entity.span):
            start, end = entity.span
            if not 0 <= start < end <= len(example.text):
                raise record.error(f"the span {[start, end]} is empty or outside its text")
            if start < covered:
                raise record.error(f"the span {[start, end]} overlaps another")
            if entity.name not in (None, found := example.text[start:end]):
                raise record.error(f"the span {[start, end]} holds {found!r}, not {entity.name!r}")
            covered = end
        examples.append(example)
    return examples


class Labelled(NamedTuple):
    first: str
    second: str | None = None
    label: str | float | None = None


def read_labelled(
    path: Source,
    encoding: str = "utf-8",
    labelled: bool = True,
    *,
    numeric: bool = False,
    columns: Sequence[str] = (),
) -> list[Labelled]:
    """Texts or pairs with a class or, if `numeric`, a score.

    `columns` names the text or the two texts, and then the label.
    """
    firsts, seconds, labels = FIRST_TEXT, SECOND_TEXT, SCORE if numeric else CLASS
    if columns:
        first, *second, label = map(as_name, columns)
        firsts, seconds, labels = (first,), tuple(second), (label,)  # type: ignore[assignment]
    examples: list[Labelled] = []
    for record in read_records(path, encoding, columns=firsts, plain=not (labelled or columns)):
        paired = len(columns) == 3 or not record.fields.keys().isdisjoint(seconds)
        example = Labelled(_cell(record, firsts), _cell(record, seconds) if paired else None)
        if examples and paired != (examples[0].second is not None):
            raise record.error("single texts and pairs are mixed")
        if labelled:
            if "" in (example.first, example.second):
                raise record.error("a text is empty")
            example = example._replace(label=_label(record, labels, numeric))
        examples.append(example)
    return examples


def _cell(record: Record, names: Sequence[str]) -> str:
    for name in names:
        if isinstance(value := record.fields.get(name), str | int | float):
            return str(value)
    raise record.error(f"expected a value for {' or '.join(names)}; name others with --columns")


def _label(record: Record, names: Sequence[str], numeric: bool) -> str | float:
    label = _cell(record, names).strip()
    if not label:
        raise record.error("the label is empty")
    if not numeric:
        return label
    try:
        if math.isfinite(score := float(fold(label))):
            return score
    except ValueError:
        pass
    raise record.error(f"the score {label!r} is not a number such as 3.5")


class Answer(Struct, frozen=True):
    text: str
    start: int = field(name="answer_start")


class Question(NamedTuple):
    id: str
    question: str
    context: str
    answers: list[Answer]


class _Asked(Struct):
    question: str
    id: str | int | None = None
    answers: list[Answer] = []


class _Paragraph(Struct):
    context: str
    qas: list[_Asked]


class _Article(Struct):
    paragraphs: list[_Paragraph]


class _Squad(Struct):
    data: list[_Article]


def read_squad(path: Source, encoding: str = "utf-8", labelled: bool = True) -> list[Question]:
    """SQuAD 1.1's layout, which JaQuAD and TyDi QA's gold passages share."""
    questions: list[Question] = []
    for record in read_records(path, encoding):
        for paragraph in (p for article in record.read_as(_Squad).data for p in article.paragraphs):
            for asked in paragraph.qas:
                name = str(len(questions) + 1 if asked.id is None else asked.id)
                given = asked.answers if labelled else []
                answers = [_locate(answer, paragraph.context) for answer in given]
                if labelled and not answers:
                    raise record.error(f"question {name} has no answer")
                if any(answer.start < 0 for answer in answers):
                    raise record.error(f"an answer to question {name} is not in its context")
                questions.append(Question(name, asked.question, paragraph.context, answers))
    return questions


def _locate(answer: Answer, context: str) -> Answer:
    """Published offsets are sometimes a little off, so the nearest occurrence counts."""
    text, start = answer.text, min(max(0, answer.start), len(context))
    found = {context.find(text, start), context.rfind(text, 0, start + len(text))} - {-1}
    return Answer(text, min(found, key=lambda at: abs(at - start)) if found and text else -1)
