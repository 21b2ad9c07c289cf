"""The records of a JSON, JSONL, CSV or TSV file, each with the line that it starts on."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from kireme.errors import KiremeError
from kireme.formats.corpus import Source, list_files, name_of, read_lines, suffix_of
from kireme.formats.tables import HEAD_LINES, as_name, find_header, read_rows

T = TypeVar("T")

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


class Record(NamedTuple):
    fields: dict[str, Any]  # names in lower case
    place: str

    def error(self, problem: str) -> KiremeError:
        return KiremeError(f"{self.place}: {problem}")

    def read_as(self, kind: type[T]) -> T:
        try:
            return msgspec.convert(self.fields, kind, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise self.error(str(error)) from None


def read_records(
    path: Source, encoding: str, *, columns: Collection[str] = (), plain: bool = False
) -> Iterator[Record]:
    """The records of a file, or of every file in a folder.

    A table's header is its first row that has one of `columns`. With `plain`, a file that is not
    JSON, nor named as a table, has a `text` on each line.
    """
    for file in list_files(path):
        name, lines = name_of(file), list(read_lines(file, encoding))
        suffix, content = suffix_of(file), "\n".join(lines)
        if suffix in (".json", ".jsonl") or _JSON_START.match(content):
            yield from _json_records(content, name)
        elif plain and suffix not in (".csv", ".tsv"):
            yield from (Record({"text": s}, f"{name}, line {n}") for n, s in enumerate(lines, 1))
        elif columns and content.strip():
            yield from _table_records(lines, name, columns)
        elif content.strip():
            raise KiremeError(f"{name}: expected JSON, or one JSON object on each line")


def _json_records(content: str, name: str) -> Iterator[Record]:
    """Objects one after another or in a list, however they are spread over lines."""
    decoder = json.JSONDecoder()
    line, start, end, depth = 1, 0, 0, 0
    while between := _BETWEEN_RECORDS.match(content, end):
        depth += between[0].count("[") - between[0].count("]")
        line += content.count("\n", start, between.end())
        start = between.end()
        if start == len(content):
            break
        try:
            value, end = decoder.raw_decode(content, start)
        except (ValueError, RecursionError) as error:
            line, problem = getattr(error, "lineno", line), getattr(error, "msg", "too large")
            raise KiremeError(f"{name}, line {line}: not valid JSON: {problem}") from None
        if not isinstance(value, dict):
            raise KiremeError(f"{name}, line {line}: expected a JSON object")
        yield Record({as_name(key): item for key, item in value.items()}, f"{name}, line {line}")
    if depth:
        raise KiremeError(f"{name}, line {line}: the JSON list is not closed; is the file whole?")


def _table_records(lines: list[str], name: str, columns: Collection[str]) -> Iterator[Record]:
    numbered = list(enumerate(lines, 1))
    header = find_header(numbered[:HEAD_LINES], columns)
    if header is None:
        raise KiremeError(
            f"{name} is not JSON, and has no header with a column {' or '.join(columns)}; "
            "name its columns with --columns"
        )
    named = [column for column in header.names if column]
    if len(set(named)) < len(named):
        raise KiremeError(f"{name}, line {header.line}: two columns have the same name")
    for number, cells in read_rows(numbered[header.line :], header.separator, name):
        record = Record(dict(zip(header.names, cells, strict=False)), f"{name}, line {number}")
        if any(cell.strip() for cell in cells[len(header.names) :]):
            raise record.error("this row has more cells than the header")
        if list(map(as_name, cells)) != header.names:  # files were joined, headers and all
            yield record
