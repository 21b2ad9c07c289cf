"""Readers for text that is already cut into words: wakati, CoNLL-U, KNP and JSONL."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from kireme.errors import KiremeError
from kireme.formats.corpus import Source, list_files, name_of, read_lines


class Sentence(NamedTuple):
    words: list[str]
    line: int  # where it starts in its file, from 1
    file: str = ""


class _Malformed(Exception):
    """Takes a line number and what is wrong there."""


Rows = Iterable[tuple[int, str]]
Parsed = Iterator[tuple[list[str], int]]

_SNIFFED_LINES = 100
_JSON_TOKENS = re.compile(r'"tokens" ?: ?\[')
_CONLLU_ROW = re.compile(r"\d{1,9}(?:[-.]\d{1,9})?\t[^\t]+(?:\t[^\t]*){8}")
_CONLLU_COMMENT = re.compile(r"# ?(?:sent_id|text) ?=")
_KNP_HEAD = re.compile(r"[*+] (?:\d+ )?-?\d+[DPIA](?: |$)")
_KNP_ROW = re.compile(r"((?:\\ |[^ ])++| ) (?:(?:\\ |[^ ])++ |  ){2}(?:[^ ]++ \d+(?: |$)){4}")


def read_segmented(
    path: Source, encoding: str = "utf-8", *, format: str | None = None, delimiter: str = " "
) -> Iterator[Sentence]:
    """The sentences of a file, or of every file in a folder. Blank ones are left out, and words
    hold no white space at their ends.

    Without a `format` (a key of `READERS`), each file's first lines tell. White space always
    separates the words of wakati text, and so does `delimiter`.
    """
    for file in list_files(path):
        rows: Rows = enumerate(read_lines(file, encoding), 1)
        head = list(islice((row for row in rows if row[1].strip()), 1))
        head += islice(rows, _SNIFFED_LINES)
        name = format or _recognise([line for _, line in head])
        rows = chain(head, rows)
        if name == "wakati" and delimiter != " ":
            rows = ((number, line.replace(delimiter, " ")) for number, line in rows)
        try:
            for words, number in READERS[name](rows):
                if words := [word for word in map(str.strip, words) if word]:
                    yield Sentence(words, number, name_of(file))
        except _Malformed as error:
            raise KiremeError("{}, line {}: {}".format(name_of(file), *error.args)) from None


def read_gold(
    path: Source, encoding: str = "utf-8", *, format: str | None = None, delimiter: str = " "
) -> list[Sentence]:
    """`read_segmented` for a reference, which must show at least one boundary."""
    sentences = list(read_segmented(path, encoding, format=format, delimiter=delimiter))
    if not sentences:
        raise KiremeError(f"{name_of(path)} is empty")
    if not any(len(sentence.words) > 1 for sentence in sentences):
        raise KiremeError(
            f"{name_of(path)} has no line of two or more words; "
            "if something other than spaces separates them, name it with --delimiter"
        )
    return sentences


def _recognise(lines: list[str]) -> str:
    if any(_JSON_TOKENS.search(line) for line in lines):
        return "jsonl"
    if any(_CONLLU_ROW.match(line) or _CONLLU_COMMENT.match(line) for line in lines):
        return "conllu"
    # One line of words and numbers may look like a morpheme by chance, but not every fourth.
    morphemes = [bool(_KNP_ROW.match(line)) for line in lines if line.strip()]
    if 4 * sum(morphemes) > len(morphemes) or any(line.startswith("# S-ID:") for line in lines):
        return "knp"
    return "wakati"


def _read_wakati(rows: Rows) -> Parsed:
    return ((line.split(), number) for number, line in rows)


def _read_jsonl(rows: Rows) -> Parsed:
    for number, line in rows:
        if line.strip():
            try:
                words = [str.strip(token["surface"]) for token in json.loads(line)["tokens"]]
            except (ValueError, TypeError, KeyError, RecursionError):
                expected = '{"tokens": [{"surface": ...}, ...]}'
                raise _Malformed(number, f"expected one JSON object like {expected}") from None
            yield words, number


def _read_conllu(rows: Rows) -> Parsed:
    """Surface tokens: a multiword token stands for its parts, and empty nodes are left out."""
    words: list[str] = []
    first = last_word = covered = 0
    for number, line in rows:
        line = line.lstrip()
        if not line or line.startswith("#"):
            continue
        if not _CONLLU_ROW.match(line):
            raise _Malformed(number, "a CoNLL-U row needs an ID and nine more columns, with tabs")
        identifier, form, _ = line.split("\t", 2)
        if "." in identifier:
            continue
        start, _, end = identifier.partition("-")
        # The IDs say where a sentence starts, whatever blank lines an editor added or dropped.
        if int(start) == 1 and last_word:
            yield words, first
            words, last_word, covered = [], 0, 0
        if int(start) != last_word + 1:
            raise _Malformed(number, f"expected the CoNLL-U ID {last_word + 1}, not {identifier}")
        if int(start) > covered:
            first = first if words else number
            words.append(form)
            covered = int(end or start)
        last_word += not end
    yield words, first


def _read_knp(rows: Rows) -> Parsed:
    """The morphemes of KNP or JUMAN output."""
    words: list[str] = []
    first = 0
    for number, line in rows:
        if line.strip() == "EOS":
            yield words, first
            words = []
        elif line.startswith("@ ") and _KNP_ROW.match(line, 2):
            continue  # another reading of the morpheme above
        elif row := _KNP_ROW.match(line):
            first = first if words else number
            words.append(row[1].replace("\\ ", " ").replace("\\␣", " "))
        elif line.strip() and not line.startswith(("#", ";;")) and not _KNP_HEAD.match(line):
            raise _Malformed(number, "expected a KNP morpheme (11 or more fields), phrase or EOS")
    if words:
        raise _Malformed(first, "this KNP sentence has no EOS; the file may be cut short")


READERS: dict[str, Callable[[Rows], Parsed]] = {
    "wakati": _read_wakati,
    "jsonl": _read_jsonl,
    "conllu": _read_conllu,
    "knp": _read_knp,
}
