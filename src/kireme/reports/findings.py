"""What a report says about a synthesis run."""

from dataclasses import dataclass

Curves = dict[str, list[tuple[float, float]]]  # by label: points from left to right


@dataclass(frozen=True)
class StageRow:
    name: str
    word_length: float  # characters, on average
    scores: tuple[float, float, float] | None  # word precision, recall and F1, given gold


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    curves: Curves
    log_x: bool = False


@dataclass(frozen=True)
class Example:
    text: str
    entropies: list[float]  # after each character
    cuts: dict[str, list[int]]  # by stage: the offsets between words


@dataclass(frozen=True)
class Findings:
    name: str
    facts: dict[str, str]
    stages: list[StageRow]
    charts: list[Chart]
    examples: list[Example]
    settings: str
