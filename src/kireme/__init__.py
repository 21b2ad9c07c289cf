"""Find the words in unspaced text without a dictionary or labels, and model language on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kireme.charlm.pretraining import pretrain
    from kireme.errors import KiremeError
    from kireme.learner import learn
    from kireme.loading import load
    from kireme.synthesis.extending import add_words
    from kireme.synthesis.pipeline import synthesize

__all__ = ["KiremeError", "add_words", "learn", "load", "pretrain", "synthesize"]

# Imported on first use, so that segmenting never pays for torch nor `--help` for numba.
_HOMES = {
    "KiremeError": "kireme.errors",
    "add_words": "kireme.synthesis.extending",
    "learn": "kireme.learner",
    "load": "kireme.loading",
    "pretrain": "kireme.charlm.pretraining",
    "synthesize": "kireme.synthesis.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kireme' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
