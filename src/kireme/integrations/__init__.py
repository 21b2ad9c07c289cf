"""Segmenters as parts of spaCy and scikit-learn. Neither is needed until its module is used."""
