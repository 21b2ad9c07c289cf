"""Learn a fast segmenter from raw text, with no dictionary or language setting; then correct it."""

from kireme.learner.adapting import LabelWarning, adapt
from kireme.learner.corpus import MOST_CHARACTERS
from kireme.learner.cotraining import LearnerConfig, SmallCorpusWarning, learn
from kireme.learner.suggestions import suggest

__all__ = [
    "MOST_CHARACTERS",
    "LabelWarning",
    "LearnerConfig",
    "SmallCorpusWarning",
    "adapt",
    "learn",
    "suggest",
]
