"""What only censored outcomes have."""
