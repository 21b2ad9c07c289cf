"""The words of a corpus, with their counts, confidence and contexts."""
