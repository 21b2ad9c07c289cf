"""Pre-training: which spans to mask, the paper's two losses, and the run."""
