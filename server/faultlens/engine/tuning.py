"""Tune the rankers on a workspace's history, and keep what proves better."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from msgspec import Struct

from faultlens.engine.evaluating import labelled_cases
from faultlens.engine.history import for_entity, with_choices
from faultlens.engine.observer import Observer
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.evaluation.tuning import Revision, Tuner, mixture_tuner, threshold_tuner
from faultlens.rankers.bnpdg.graphs import has_dependences
from faultlens.rankers.bnpdg.ranker import suspicion_of
from faultlens.rankers.ngrams.counts import count_fragments
from faultlens.rankers.ngrams.models import chosen_models
from faultlens.rankers.parameters import Parameters
from faultlens.store.tuning import Tuning, load_tuning, save_tuning

FOLDS = 3  # Also the fewest revisions that are worth tuning on.
LEAST_GAIN = 0.001  # In NDCG.


class Tuned(Struct, frozen=True):
    ranker: str
    revisions: int
    default: float  # The mean NDCG with the shipped parameters.
    left_out: float  # The same, with parameters that were fitted without each revision.
    kept: bool


def tune(root: Path, settings: Settings, folder: Path | None, observer: Observer) -> list[Tuned]:
    defaults = with_choices(Parameters(), settings)
    ordered, dependent = [], []
    for case in labelled_cases(root, folder, defaults, observer):
        if len(case.evidence.candidates) and case.evidence.has_order:
            ordered.append(Revision(case.truth, count_fragments(case.evidence)))
        if len(case.evidence.candidates) and has_dependences(case.evidence):
            dependent.append(Revision(case.truth, suspicion_of(case.evidence)))
    if (most := max(len(ordered), len(dependent))) < FOLDS:
        raise FaultlensError(
            f"Tuning needs {FOLDS} past revisions with order or dependences, and there "
            f"{'is' if most == 1 else 'are'} {most}. One is added whenever an edit makes the "
            "failing tests pass.",
            "no-history",
        )

    jobs: list[tuple[str, str, Tuner[Any, Any], Sequence[Revision[Any]]]] = [
        *(
            (model.name, model.field, mixture_tuner(model), ordered)
            for model in chosen_models(defaults)
        ),
        ("bnpdg", f"{settings.bnpdg}_threshold", threshold_tuner, dependent),
    ]
    values = for_entity(_earlier_values(root), settings.entity)
    results = []
    for ranker, field, tuner, revisions in jobs:
        observer.check_cancelled()
        values.pop(field, None)
        if len(revisions) < FOLDS:
            continue
        start = getattr(defaults, field)
        fitted = tuner.left_out(revisions, [i % FOLDS for i in range(len(revisions))], start)
        before = fmean(tuner.quality(revision, start) for revision in revisions)
        after = fmean(map(tuner.quality, revisions, fitted))
        if kept := after >= before + LEAST_GAIN:
            values[field] = msgspec.to_builtins(tuner.fit(revisions, start))
        results.append(Tuned(ranker, len(revisions), before, after, kept))
    save_tuning(root, Tuning(values=values))
    return results


def _earlier_values(root: Path) -> dict[str, Any]:
    """What was tuned before, such as ξ for BNPDG's other form. A damaged file is replaced."""
    try:
        values = load_tuning(root).values
        msgspec.convert(values, Parameters)
    except msgspec.ValidationError:
        return {}
    except FaultlensError as error:
        if error.code == "store-newer":
            raise
        return {}
    return values
