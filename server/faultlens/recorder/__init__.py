"""Runs in the project's own interpreter, with only the standard library and pytest."""
