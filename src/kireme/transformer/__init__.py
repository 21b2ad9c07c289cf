"""The Transformer that every model here shares, and the ways to feed it."""
