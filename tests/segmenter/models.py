"""Small segmenters to test with."""

import numpy as np

from kireme.segmenter.base import Segmenter
from kireme.segmenter.patterns import REACH, WIDTH, Patterns
from kireme.segmenter.tagger import Tagger

NO_PATTERNS = Patterns.from_rows(np.empty((0, 1), int), np.empty((0, 1)))


def patterns_of(rows):
    """From a dictionary of keys and their rows."""
    longest = max(map(len, rows))
    keys = [[*key, *[-1] * (longest - len(key))] for key in rows]
    return Patterns.from_rows(np.array(keys), np.array(list(rows.values())))


def particle_tagger(**options):
    """Cuts around a few Japanese particles, and nowhere else unless a rule says so."""
    row = np.zeros(WIDTH)
    row[REACH : REACH + 2] = 3
    particles = patterns_of({(ord(particle),): row for particle in "はがをにの"})
    return Tagger(-1.0, particles, NO_PATTERNS, **options)


class CodeScores(Segmenter):
    """Scores each gap by the code point after it, through nothing but the abstract method."""

    def score_gaps(self, texts, rules):
        return [np.float32([ord(c) * 37 % 101 / 20 - 2.52 for c in text + " "]) for text in texts]
