"""What to tell a user whose call fails, often out of a habit from another library."""
