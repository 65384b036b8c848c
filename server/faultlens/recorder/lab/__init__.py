"""A second pytest process that reruns tests: in depth, or with one change in memory."""

CLEAN_UP_SECONDS = 10  # Past the budget, for fixtures and conftests to undo what they did.
SCRATCH_VARIABLE = "FAULTLENS_SCRATCH"
# Set in a process that is spawned for trials alone: "system", or "any" if an audit hook will do.
GUARD_VARIABLE = "FAULTLENS_GUARD"
# A constant that makes only these calls can be computed again. Others may have effects.
PURE_CALLS = frozenset(
    """compile dict enumerate escape float format frozenset int items join keys len list lower max
    min range replace set sorted split str strip tuple upper values zip""".split()  # noqa: SIM905
)
