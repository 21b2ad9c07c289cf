"""TyDi QA's primary tasks. Offsets count the bytes of the document in UTF-8."""

from msgspec import Struct, field, structs

from kireme.formats.corpus import Source
from kireme.formats.tables import as_name
from kireme.formats.task_records import read_records

LANGUAGES = (
    *("arabic", "bengali", "english", "finnish", "indonesian", "japanese"),
    *("korean", "russian", "swahili", "telugu", "thai"),
)


class ByteSpan(Struct, frozen=True):
    start: int = field(default=-1, name="plaintext_start_byte")
    end: int = field(default=-1, name="plaintext_end_byte")

    def __bool__(self) -> bool:
        return self.start >= 0


class Passage(Struct, frozen=True):
    index: int = field(default=-1, name="candidate_index")


class Annotation(Struct, frozen=True):
    passage: Passage = field(default=Passage(), name="passage_answer")
    span: ByteSpan = field(default=ByteSpan(), name="minimal_answer")
    yes_no: str = field(default="NONE", name="yes_no_answer")

    def __post_init__(self) -> None:
        if self.yes_no not in ("YES", "NO", "NONE"):
            raise ValueError("yes_no_answer must be YES, NO or NONE")


class Article(Struct, frozen=True, kw_only=True):
    id: int | str = field(name="example_id")
    language: str
    question: str = field(name="question_text")
    document: str = field(name="document_plaintext")
    passages: list[ByteSpan] = field(name="passage_answer_candidates")
    annotations: list[Annotation]


def read_tydi(path: Source, encoding: str = "utf-8", labelled: bool = True) -> list[Article]:
    articles = []
    for record in read_records(path, encoding):
        if not labelled:
            record.fields["annotations"] = []
        article = record.read_as(Article)
        size = len(article.document.encode(errors="surrogatepass"))
        spans = [*article.passages, *(a.span for a in article.annotations if a.span)]
        if not all(0 <= span.start <= span.end <= size for span in spans):
            raise record.error(f"a span lies outside the document's {size} bytes")
        if any(a.passage.index >= len(article.passages) for a in article.annotations):
            raise record.error("an annotation names a passage that is not listed")
        if labelled and not article.annotations:
            raise record.error("the question has no annotations")
        articles.append(structs.replace(article, language=as_name(article.language)))
    return articles
