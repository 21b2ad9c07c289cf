"""Learn a fast segmenter from raw text, with no labels, dictionary or language setting."""

from kireme.learner.corpus import MOST_CHARACTERS
from kireme.learner.cotraining import LearnerConfig, SmallCorpusWarning, learn

__all__ = ["MOST_CHARACTERS", "LearnerConfig", "SmallCorpusWarning", "learn"]
