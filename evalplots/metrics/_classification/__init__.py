"""The results for one classifier."""
