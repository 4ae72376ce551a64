"""The plots that compare models."""
