"""Find the words in unspaced text without a dictionary or labels, and model language on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kireme.charlm.pretraining import pretrain
    from kireme.errors import KiremeError
    from kireme.learner import adapt, learn, suggest
    from kireme.loading import load
    from kireme.synthesis.extending import add_words
    from kireme.synthesis.pipeline import synthesize
    from kireme.terms.finding import find_terms

__all__ = [
    "KiremeError",
    "adapt",
    "add_words",
    "find_terms",
    "learn",
    "load",
    "pretrain",
    "suggest",
    "synthesize",
]

# Imported on first use, so that segmenting never pays for torch nor `--help` for numba.
_HOMES = {
    "KiremeError": "kireme.errors",
    "adapt": "kireme.learner",
    "add_words": "kireme.synthesis.extending",
    "find_terms": "kireme.terms.finding",
    "learn": "kireme.learner",
    "load": "kireme.loading",
    "pretrain": "kireme.charlm.pretraining",
    "suggest": "kireme.learner",
    "synthesize": "kireme.synthesis.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kireme' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
