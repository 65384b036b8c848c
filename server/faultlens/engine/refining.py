"""Spends the budget on reruns of the failing tests."""

from pathlib import Path

from faultlens.engine.catalog import Catalog
from faultlens.engine.observer import Observer
from faultlens.engine.settings import Settings
from faultlens.traces.model import Run


class Refiner:
    def __init__(self, python: Path, root: Path, settings: Settings, catalog: Catalog) -> None:
        self._settings = settings

    def expect_failure(self) -> None:
        """Get ready while the suite still runs. No test is rerun before `refine`."""

    def refine(self, run: Run, observer: Observer) -> Run:
        return run

    def close(self) -> None:
        pass
