"""What every segmenter can do, and the fast linear one."""
