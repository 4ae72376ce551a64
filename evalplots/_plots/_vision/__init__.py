"""The plots of boxes and masks."""
