"""The text rules, as a verdict on each gap of a text. Gap i lies before character i."""

import numpy as np

from kireme.text.units import split_units

JOIN, FREE, CUT = -1, 0, 1


def gap_rules(text: str, *, symbols: bool = False) -> np.ndarray:
    """int8 ``(len(text) + 1,)``: `JOIN` inside units, `FREE` between letters, `CUT` elsewhere.

    With `symbols`, the only rule is that a run of white space stands alone.

    >>> gap_rules("猫がPCを").tolist()
    [1, 0, 1, -1, 1, 1]
    """
    units = split_units(text, symbols=symbols)
    rules = np.full(len(text) + 1, JOIN, np.int8)
    rules[units.starts] = units.forced
    return rules
