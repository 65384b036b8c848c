"""A second pytest process that reruns tests: in depth, or with one change in memory."""

CLEAN_UP_SECONDS = 10  # Past the budget, for fixtures and conftests to undo what they did.
SCRATCH_VARIABLE = "FAULTLENS_SCRATCH"
# Set in a process that is spawned for trials alone: "system", or "any" if an audit hook will do.
GUARD_VARIABLE = "FAULTLENS_GUARD"
