"""The stages of a run: a preview, the suite, refining, and the stored result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from pathlib import Path

from faultlens.engine.catalog import Catalog
from faultlens.engine.collecting import Collector
from faultlens.engine.describing import Describer
from faultlens.engine.early import EarlyResults, preview_plan
from faultlens.engine.edits import with_edits
from faultlens.engine.head_start import HeadStart
from faultlens.engine.history import remember
from faultlens.engine.observer import Observer
from faultlens.engine.passes import Pass, Plan
from faultlens.engine.ranking import rank_run
from faultlens.engine.recording import Recording, follow
from faultlens.engine.refining import Refiner
from faultlens.engine.report import Progress, Report
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.store import runs
from faultlens.traces.model import Run


class Stages:
    def __init__(
        self,
        python: Path,
        root: Path,
        settings: Settings,
        observer: Observer,
        launch: Callable[[], Pass],
        stack: ExitStack,
    ) -> None:
        self._python, self._root, self._settings = python, root, settings
        self._observer, self._launch = observer, launch
        self._previous = cache(partial(_previous_run, root))
        self._describer = stack.enter_context(closing(Describer(python, root)))
        self._collector = self._new_collector()
        self._refiner = stack.enter_context(closing(Refiner(python, root, settings)))
        self._early = EarlyResults(root, settings, observer, self._previous)
        self._head_start = HeadStart()
        self._shown: Progress | None = None
        stack.callback(runs.clear_early_run, root)

    def preview(self, waiting: Pass, reuse: bool) -> Pass:
        """Run a few tests first, if that is worth it. Return the pass of the whole suite.

        One ends before the other begins: two runs at once could change each other's verdicts.
        """
        self._show_progress()
        if plan := preview_plan(self._root, self._previous(), reuse):
            collector, current = self._new_collector(), waiting.begin(plan)
            follow(current, collector, lambda: self._early.during_preview(collector))
            waiting = self._launch()
            self._early.after_preview(collector)
            current.wait()
        return waiting.begin(Plan())

    def finish(self, suite: Pass) -> Report:
        self._show_progress()
        previous = self._previous()
        recording = Recording(self._python, self._settings, self._collector, self._launch)
        run, last = recording.record(suite, self._on_news)
        self._show_progress()
        run = with_edits(self._root, previous, run)
        if self._settings.budget:
            last.wait()
        run = self._refiner.refine(run, self._observer)
        self._observer.progress(Progress("ranking"))
        self._observer.check_cancelled()
        with ExitStack() as stack:
            stack.callback(last.wait)
            # Compressing and writing need no Python, so they go on beside the ranking.
            pool = stack.enter_context(ThreadPoolExecutor(max_workers=1))
            stack.callback(pool.submit(runs.save_run, self._root, run).result)
            remember(self._root, previous, run)
            return rank_run(self._root, run, self._settings)

    def _new_collector(self) -> Collector:
        return Collector(Catalog(self._describer), self._settings.test_timeout)

    def _on_news(self) -> None:
        self._show_progress()
        if 0 < self._collector.progress.total == self._collector.progress.done:
            self._describer.hurry()
        if self._collector.failing:
            self._refiner.expect_failure()
        self._head_start.advance(self._collector)
        self._early.during_suite(self._collector)

    def _show_progress(self) -> None:
        if self._collector.progress != self._shown:
            self._shown = self._collector.progress
            self._observer.progress(self._shown)


def _previous_run(root: Path) -> Run | None:
    with suppress(FaultlensError):  # This run is about to replace a damaged one.
        return runs.load_final_run(root)
    return None
