"""A second pytest process that reruns tests: in depth, or with one change in memory."""

CLEAN_UP_SECONDS = 10  # Past the budget, for fixtures and conftests to undo what they did.
