"""The plots of classifiers."""
