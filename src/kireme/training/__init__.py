"""The one training loop: accumulation, schedules, checkpoints and several processes."""
