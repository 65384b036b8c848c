"""What a workspace has learned from its own fixes."""

from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import structs

from faultlens.engine.settings import Settings
from faultlens.evaluation.labelling import faults_fixed
from faultlens.rankers.parameters import Parameters
from faultlens.store.history import add_revision
from faultlens.store.labelled import Label
from faultlens.store.tuning import damaged_tuning, load_tuning
from faultlens.traces.model import Run, TestRun


def remember(root: Path, previous: Run | None, current: Run) -> None:
    """If an edit of the product turned the suite green, keep the failing run with its faults."""
    if previous is None or not (faults := faults_fixed(previous, current)):
        return
    paths = {fault.path for fault in faults}
    texts = [file.text for file in previous.program.files if file.path in paths]
    key = blake2b(msgspec.json.encode((faults, texts)), digest_size=6).hexdigest()
    kept = replace(previous, tests=tuple(map(_without_values, previous.tests)), trials=(), notes=())
    add_revision(root, key, kept, Label(faults=faults))


def tuned_parameters(root: Path) -> Parameters:
    """The defaults, with whatever `faultlens tune` found better."""
    try:
        return msgspec.convert(load_tuning(root).values, Parameters)
    except msgspec.ValidationError as error:
        raise damaged_tuning(root, error) from error


def parameters_for(root: Path, settings: Settings) -> Parameters:
    tuned = tuned_parameters(root)
    if tuned.entity != settings.entity:  # Mixtures hold only for the entity they were fitted with.
        tuned = Parameters(
            improved_threshold=tuned.improved_threshold, printed_threshold=tuned.printed_threshold
        )
    return with_choices(tuned, settings)


def with_choices(parameters: Parameters, settings: Settings) -> Parameters:
    return structs.replace(
        parameters, entity=settings.entity, bnpdg=settings.bnpdg, inference=settings.inference
    )


def _without_values(test: TestRun) -> TestRun:
    """Recorded values may be secrets, and the history outlives a clear."""
    failure = test.failure and structs.replace(test.failure, message="")
    return structs.replace(test, failure=failure, deep=None)
