"""Statements, control flow and dependences, in any language."""
