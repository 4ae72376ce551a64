"""The plots that only censored outcomes have."""
