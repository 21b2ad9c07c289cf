"""Saving and finding models: atomic writes and versioned files."""
