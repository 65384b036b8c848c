"""The evidence for the rankers: a run, with the user's choices applied."""

from pathlib import Path

import msgspec

from faultlens.engine.dismissals import muted_tests
from faultlens.engine.history import parameters_for
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.fused.model import Model, shipped_model
from faultlens.traces.model import Run


def gather(root: Path, run: Run, settings: Settings) -> tuple[Evidence, list[str]]:
    """The evidence, and notes on the failing tests that it leaves out. It may have none left."""
    failing, notes = [test for test in run.tests if test.verdict == "failed"], []
    endings = tuple(f"::{name}" for name in settings.focus)  # A name may leave out its file.
    if focused := [test for test in failing if f"::{test.name}".endswith(endings)]:
        failing = focused
    elif failing:
        if settings.focus:
            notes.append(
                f"{settings.focus[0]} is in focus but does not fail, so all failures count."
            )
        muted = muted_tests(root)
        failing = [test for test in failing if test.name not in muted]
        if not failing:
            notes.append("Every failing test is muted.")
    steady = [test for test in failing if not test.flaky]
    if flaky := [test.name for test in failing if test.flaky]:
        names = flaky[0] + (f" and {len(flaky) - 1} more" if flaky[1:] else "")
        effect = "so that does not steer the ranking" if steady else "so the ranking may mislead"
        notes.append(
            f"{names} passed when rerun alone (flaky, or harmed by another test), {effect}."
        )
    parameters = parameters_for(root, settings)
    return Evidence(run, tuple(steady or failing), parameters, load_model(settings.model)), notes


def load_model(path: str | None) -> Model:
    if path is None:
        return shipped_model()
    try:
        return msgspec.json.decode(Path(path).read_text(encoding="utf-8-sig"), type=Model)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise FaultlensError(f"Cannot read the model {path}: {error}", "bad-settings") from error
