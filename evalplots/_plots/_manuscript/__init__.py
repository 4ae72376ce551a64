"""What goes into a manuscript beside a figure: its caption and its table."""
