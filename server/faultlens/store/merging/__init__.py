"""From what the readers found to one run of this workspace."""
