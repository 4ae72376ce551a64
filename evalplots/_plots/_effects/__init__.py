"""The plots of ratios."""
