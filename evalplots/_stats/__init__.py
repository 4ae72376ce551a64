"""Statistics from arrays to arrays. Nothing here makes a result."""
