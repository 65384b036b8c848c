"""Pure functions from evidence to scores and reasons."""
