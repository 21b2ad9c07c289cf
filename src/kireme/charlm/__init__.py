"""Character language models: loading, training, and the cuts that they suggest."""
