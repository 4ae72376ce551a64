"""The overlap of boxes and masks, and the results for detectors."""
