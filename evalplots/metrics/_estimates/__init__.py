"""Each metric's estimate with its interval, for the subjects to share."""
