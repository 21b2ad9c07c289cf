"""CANINE, the character encoder that needs no tokenizer: its model, pre-training and tasks."""
