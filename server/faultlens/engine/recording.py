"""Following one pytest run to its end."""

import time
from collections.abc import Callable
from pathlib import Path

from faultlens.engine.collecting import Collector
from faultlens.engine.observer import Observer
from faultlens.engine.processes import Pytest
from faultlens.engine.spools import SpoolReader
from faultlens.errors import FaultlensError
from faultlens.traces.model import Run

_POLL_SECONDS = 0.01


def record(
    pytest: Pytest,
    python: Path,
    spools: Path,
    collector: Collector,
    observer: Observer,
    on_failure: Callable[[], None],
) -> Run:
    reader, shown = SpoolReader(spools), None
    while True:
        observer.check_cancelled()
        has_ended = pytest.status is not None
        for message in reader.read():
            collector.accept(message)
        if collector.progress != shown:
            observer.progress(shown := collector.progress)
            if shown.failed:
                on_failure()
        if collector.catalog.is_ready:
            collector.digest_pending()
        if has_ended:
            break
        time.sleep(_POLL_SECONDS)
    pytest.end()
    run = collector.run()
    _check(run, collector, pytest.last_output, python)
    return run


def _check(run: Run, collector: Collector, output: str, python: Path) -> None:
    """Refuse a recording that would pass for a success, or give a ranking of nothing."""
    if not collector.has_started and "No module named pytest" in output:
        message = (
            f"pytest is not installed in {python}. Install it there, or choose another Python."
        )
        raise FaultlensError(message, "no-pytest")
    if not collector.has_started or collector.status in (3, 4):
        code = "collection-error" if "conftest" in output else "pytest-error"
        raise FaultlensError(f"pytest could not run the tests:\n{output}", code)
    if collector.status not in (0, 1, 5):
        raise FaultlensError(f"pytest stopped before the last test:\n{output}", "pytest-error")
    failing = [test for test in run.tests if test.verdict == "failed"]
    is_unranked = not any(len(test.trace.covered) for test in failing)
    if (
        collector.broken_collectors
        and len(failing) == len(collector.broken_collectors)
        and is_unranked
    ):
        cause = failing[0].failure.message if failing[0].failure else ""
        message = f"pytest could not collect {failing[0].name}:\n{cause}"
        raise FaultlensError(message, "collection-error")
    if not run.tests:
        raise FaultlensError("pytest found no tests to run.", "no-tests")
    if all(test.verdict == "skipped" for test in run.tests):
        raise FaultlensError("Every test was skipped, so nothing was recorded.", "no-tests")
