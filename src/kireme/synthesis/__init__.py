"""Trains the four stages that turn a character LM into a word LM."""
