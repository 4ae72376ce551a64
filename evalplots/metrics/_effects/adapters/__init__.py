"""Readers of fitted models, one for each library."""
