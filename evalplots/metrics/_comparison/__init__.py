"""Several models on the same cases, and the tests between them."""
