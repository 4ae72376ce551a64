"""A detector over a whole data set."""
