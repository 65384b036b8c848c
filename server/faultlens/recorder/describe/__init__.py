"""Turns source text into statements, control flow, definitions and uses."""
