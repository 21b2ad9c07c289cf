"""What the encoder can be fine-tuned for. Each task owns its head, loss, decoding and scores."""
