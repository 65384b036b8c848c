"""Readers of the open format and of other tools' files, none of which is trusted."""
