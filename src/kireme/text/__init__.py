"""Characters, tokens and the rules that every segmenter obeys."""
