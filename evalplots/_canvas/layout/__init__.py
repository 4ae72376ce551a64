"""Fitting an Axes and its text into the figure, at draw time."""
