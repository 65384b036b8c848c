"""How to run one test under a debugger."""

import os
from pathlib import Path

from faultlens.engine.live.locating import Spot
from faultlens.engine.live.marks import Mark
from faultlens.engine.settings import Settings

# Options of pytest and pytest-cov whose value may well name a file or folder of the project.
_TAKE_A_VALUE = {
    *("-c", "-k", "-m", "-p", "--basetemp", "--confcutdir", "--config-file", "--cov"),
    *("--cov-config", "--deselect", "--ignore", "--junitxml", "--junit-xml", "--rootdir"),
}


def pytest_args_for(root: Path, settings: Settings, test: str) -> list[str]:
    """The configured options, with this test in place of the paths that they select."""
    given = settings.pytest_args
    kept = [
        argument
        for before, argument in zip(("", *given), given, strict=False)
        if before in _TAKE_A_VALUE or not _selects_tests(root, argument)
    ]
    # VS Code would expand `${command:...}` in a parameter's id, so such a test runs all its cases.
    return [*kept, test.partition("[")[0] if "${" in test else test]


def stopping_place(mark: Mark) -> Spot:
    """A breakpoint on a `def` is hit on import, so it goes where the parameters are used."""
    if mark.spot.code.startswith(("def ", "async def ")):
        return next((spot for _, spot in mark.chain if spot and spot != mark.spot), mark.spot)
    return mark.spot


def _selects_tests(root: Path, argument: str) -> bool:
    return not argument.startswith("-") and os.path.exists(root / argument.partition("::")[0])
