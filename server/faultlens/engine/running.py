"""Run the tests, store what they did, and rank it."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from faultlens.engine.interpreter import find_interpreter
from faultlens.engine.observer import Observer
from faultlens.engine.processes import Pytest
from faultlens.engine.report import Progress, Report
from faultlens.engine.settings import Settings
from faultlens.store.folder import make_folder


def run_tests(
    root: Path, settings: Settings, observer: Observer | None = None, *, reuse: bool = False
) -> Report:
    observer = observer or Observer()
    root = root.resolve()
    python = find_interpreter(root, settings.python)
    make_folder(root, "cache", "probes")
    with ExitStack() as stack:
        scratch = tempfile.TemporaryDirectory(prefix="run-", dir=make_folder(root, "cache"))
        spools = Path(stack.enter_context(scratch))
        arguments = ["-p", "faultlens_recorder.plugin", *settings.pytest_args]
        pytest = Pytest(python, root, spools, arguments, observer.output)
        stack.callback(pytest.end)

        # These take a while to load, which costs nothing once pytest is under way.
        from faultlens.engine.catalog import Catalog
        from faultlens.engine.collecting import Collector
        from faultlens.engine.describing import Describer
        from faultlens.engine.ranking import rank_run
        from faultlens.engine.recording import record
        from faultlens.engine.refining import Refiner
        from faultlens.store.runs import save_run

        catalog = Catalog(stack.enter_context(closing(Describer(python, root))))
        refiner = stack.enter_context(closing(Refiner(python, root, settings, catalog)))
        run = record(pytest, python, spools, Collector(catalog), observer, refiner.expect_failure)
        run = refiner.refine(run, observer)
    observer.progress(Progress("ranking"))
    save_run(root, run)
    return rank_run(root, run, settings)
