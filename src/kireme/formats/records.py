"""The text in one field of JSON records, or in one column of a table."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from operator import ne
from typing import Any

from kireme.errors import KiremeError
from kireme.formats.tables import (
    HEAD_LINES,
    UNDIVIDED,
    Line,
    as_name,
    find_header,
    find_separator,
    read_rows,
    split_line,
)

RECORD_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
DEFAULT_FIELD = "text"


def read_field(lines: Iterable[str], field: str | None, file: str, suffix: str) -> Iterator[str]:
    """One text for each record, which may be empty or hold line breaks.

    `field` is a name; in JSON also a path such as ``post.body``, and in a table without a header
    the column's number, from 1.
    """
    rows = dropwhile(lambda row: not row[1].strip(), enumerate(lines, 1))
    if not (first := next(rows, None)):
        return iter(())
    opening, rest = first[1].strip(), chain([first], rows)
    if suffix in (".csv", ".tsv") or not ("json" in suffix or opening.startswith(("{", "["))):
        return _column(rest, field, file, "," if suffix == ".csv" else "\t")
    # JSON that is laid out for reading, or is one list, has no record on each line.
    is_document = opening.startswith("[") or not opening.endswith("}")
    records = _document(rest, file) if is_document else _json_lines(rest, file)
    return (_text(record, field or DEFAULT_FIELD, place) for place, record in records)


def _json_lines(lines: Iterable[Line], file: str) -> Iterator[tuple[str, Any]]:
    for number, line in lines:
        if line.strip():
            yield f"{file}, line {number}", _parse(line, file, number)


def _document(lines: Iterable[Line], file: str) -> Iterator[tuple[str, Any]]:
    numbers, texts = zip(*lines, strict=True)
    content = _parse("\n".join(texts), file, numbers[0])
    for number, record in enumerate(content if isinstance(content, list) else [content], 1):
        yield f"{file}, record {number}", record


def _parse(text: str, file: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "too large or too deep")
        raise KiremeError(f"{file}, line {line}: not valid JSON ({reason})") from None


def _text(record: Any, field: str, place: str) -> str:
    value = record
    if isinstance(record, dict):
        for key in [field] if field in record else field.split("."):
            names = value if isinstance(value, dict) else {}
            matches = [key] if key in names else [n for n in names if as_name(n) == as_name(key)]
            if not matches:
                raise KiremeError(
                    f"{place}: no field {field!r}; choose one with --field: {_listed(record)}"
                )
            value = names[matches[0]]
    if value is None:
        return ""
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str | int | float) for part in parts):
        raise KiremeError(f"{place}: the field {field!r} is not text; name a part as {field}.NAME")
    return "\n".join(map(str, parts))


def _column(lines: Iterator[Line], field: str | None, file: str, usual: str) -> Iterator[str]:
    head = list(islice(lines, HEAD_LINES))
    position = int(field) if field and field.isdecimal() else 0
    if header := None if position else find_header(head, [as_name(field or DEFAULT_FIELD)]):
        separator, column, width = header.separator, header.column, len(header.names)
        head = [line for line in head if line[0] > header.line]
    else:
        separator, column, width = find_separator(head, usual), position - 1, sys.maxsize
        cells = max((split_line(line, separator) for _, line in head), key=len)
        if not field and len(cells) == 1:
            separator, column = UNDIVIDED, 0
        if not 0 <= column < len(cells):
            raise KiremeError(
                f"{file} has no column {field or DEFAULT_FIELD!r}; choose one with --field, "
                f"by its name or its number from 1: {_listed(cells)}"
            )
    for number, row in read_rows(chain(head, lines), separator, file):
        if any(map(str.strip, row[width:])):
            raise KiremeError(
                f"{file}, line {number}: {len(row)} cells under a header of {width}; "
                f"a cell that holds {separator!r} needs quotation marks"
            )
        # Files that were joined repeat their header.
        if not header or any(map(ne, map(as_name, row), header.names)):
            yield row[column] if column < len(row) else ""


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:20]) for name in islice(names, 12))
