"""A workspace kept open: its results follow edits, the store, and the user's choices."""
