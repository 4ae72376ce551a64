"""A page of the panels that suit a task."""
