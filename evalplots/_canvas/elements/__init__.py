"""The pieces of a plot that fit themselves: legends, labels, tables and notes."""
