"""A corpus's terms as one HTML page that fetches nothing: search, sort, tick and download."""

from collections.abc import Sequence

from kireme.reports.templates import render
from kireme.terms.finding import Term

MOST_TERMS = 100_000  # about 25 MB of page


def render_terms(terms: Sequence[Term], title: str) -> str:
    """The page holds the first `MOST_TERMS`, and says so if there are more."""
    rows = [
        (term.word, term.times, round(term.confidence, 2), term.contexts)
        for term in terms[:MOST_TERMS]
    ]
    return render("terms.html", title=title, rows=rows, left_out=len(terms) - len(rows))
