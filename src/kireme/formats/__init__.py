"""Reading plain and segmented text, and writing segmentations."""
