"""The errors that users see."""


class FaultlensError(Exception):
    """Faultlens cannot do its job. The message names the cause and what mends it."""

    def __init__(self, message: str, code: str = "error") -> None:
        super().__init__(message)
        self.code = code  # A stable name such as "no-pytest", for front ends to offer an action.


class MissingEvidenceError(FaultlensError):
    """A ranker needs something that was not recorded, such as the order of statements."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "missing-evidence")


class CancelledError(Exception):
    """The user stopped the work."""
