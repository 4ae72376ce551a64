"""The pieces of a matrix: its cells, their numbers, its margins and its tiles."""
