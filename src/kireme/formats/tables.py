"""CSV and TSV as spreadsheets and scripts write them."""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from kireme.errors import KiremeError
from kireme.text.folding import fold

SEPARATORS = "\t,;|"
UNDIVIDED = "\x1f"  # the separator of a table with one column, where a comma is text
HEAD_LINES = 30  # a header may stand below a title and notes

Line = tuple[int, str]  # with its number in the file

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    column: int  # of the name that was sought


def as_name(cell: str) -> str:
    """Names of columns and fields match whatever their case, width and padding."""
    return fold(cell).strip().casefold()


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True))


def find_header(head: Sequence[Line], wanted: Collection[str]) -> Header | None:
    """The first line that names a `wanted` column."""
    for number, line in head:
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            names = list(map(as_name, split_line(line, separator)))
            if columns := [column for column, name in enumerate(names) if name in wanted]:
                separator = separator if len(names) > 1 else UNDIVIDED
                return Header(number, separator, names, columns[0])
    return None


def find_separator(head: Sequence[Line], usual: str) -> str:
    """For a table without a header: what divides the most lines, or else the `usual` one."""

    def divided(separator: str) -> int:
        return sum(len(split_line(line, separator)) > 1 for _, line in head)

    return max(usual + SEPARATORS, key=divided)


def read_rows(lines: Iterable[Line], separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that is not blank, with the line on which it starts.

    Spreadsheets quote cells as in RFC 4180. Scripts write TSV with no quoting, so there a
    quotation mark that does not enclose a cell is text.
    """
    lines = iter(lines)
    taken: list[Line] = []
    returned: deque[Line] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, None):
            taken.append(line)
            yield line[1] + "\n"

    while True:
        taken.clear()
        try:
            cells = next(
                csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True), None
            )
        except csv.Error as error:
            if separator not in ("\t", UNDIVIDED):
                raise KiremeError(
                    f"{file}, line {taken[0][0]}: a quotation mark or line break is out of place "
                    f"({error})"
                ) from error
            cells = taken[0][1].split(separator)
            returned.extendleft(reversed(taken[1:]))
        if cells is None:
            return
        if any(map(str.strip, cells)):
            yield taken[0][0], cells
