"""The environment of a recorded run. Every subprocess reads this, so it imports nothing."""

SPOOL_VARIABLE = "FAULTLENS_SPOOL"  # The folder for messages.
ROOT_VARIABLE = "FAULTLENS_ROOT"
PLAN_VARIABLE = "FAULTLENS_PLAN"  # A file that says which tests to run.
GATE_VARIABLE = "FAULTLENS_GATE"  # A file that stays empty until project code may run.
# The process that runs the tests, for the processes that they start. Empty: do not record those.
OWNER_VARIABLE = "FAULTLENS_OWNER"
