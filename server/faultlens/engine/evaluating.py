"""Measure rankers on labelled faults."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from faultlens.engine.history import parameters_for
from faultlens.engine.observer import Observer
from faultlens.engine.report import Progress
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.evaluation.cases import Case, load_cases
from faultlens.evaluation.comparison import Outcomes, rank_cases
from faultlens.rankers.parameters import Parameters
from faultlens.rankers.table import RANKERS
from faultlens.store.history import history_folder
from faultlens.store.labelled import label_files


def evaluate(
    root: Path, settings: Settings, folder: Path | None, names: Sequence[str], observer: Observer
) -> Outcomes:
    """Rank a folder's cases, or else the workspace's history, with the named rankers or all."""
    for name in names:
        if name not in RANKERS:
            message = f"There is no ranker {name!r}. Choose from: {', '.join(RANKERS)}."
            raise FaultlensError(message, "bad-settings")
    cases = labelled_cases(root, folder, parameters_for(root, settings), observer)
    return rank_cases(cases, {name: RANKERS[name] for name in names or RANKERS})


def labelled_cases(
    root: Path, folder: Path | None, parameters: Parameters, observer: Observer
) -> Iterator[Case]:
    total = len(label_files(folder or history_folder(root)))
    if folder is None and not total:
        raise FaultlensError(
            "This workspace has no history yet. It gains a revision whenever an edit makes its "
            "failing tests pass.",
            "no-history",
        )
    for done, case in enumerate(load_cases(folder or history_folder(root), parameters)):
        observer.check_cancelled()
        observer.progress(Progress("ranking", done, total))
        yield case
