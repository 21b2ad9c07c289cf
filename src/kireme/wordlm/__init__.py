"""The word LM: its vocabulary, its word encoder, and the search that segments its input."""
