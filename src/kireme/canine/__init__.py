"""CANINE, the character encoder that needs no tokenizer: its model, pre-training and tasks."""

from kireme.canine.vectors import Canine

__all__ = ["Canine"]
