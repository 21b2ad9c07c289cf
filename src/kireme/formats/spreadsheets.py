"""Keep users' text from running as a formula when a table is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"=.|@.|[+-](?![\d.,]*$)")


def as_cell(text: str) -> str:
    """Put an apostrophe before what would be a formula. Lone signs and numbers need none."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The reverse of `as_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
