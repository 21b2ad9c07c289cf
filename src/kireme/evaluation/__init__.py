"""Scoring a segmentation against a reference."""
