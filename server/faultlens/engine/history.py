"""What a workspace has learned from its own fixes."""

from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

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


def parameters_for(root: Path, settings: Settings) -> Parameters:
    """The defaults, with what `faultlens tune` found better and what the user chose."""
    values = for_entity(load_tuning(root).values, settings.entity)
    try:
        return with_choices(msgspec.convert(values, Parameters), settings)
    except msgspec.ValidationError as error:
        raise damaged_tuning(root, error) from error


def for_entity(tuned: dict[str, Any], entity: str) -> dict[str, Any]:
    """The tuned values that hold for an entity: mixtures only hold for the one they fit."""
    is_same = tuned.get("entity", "function") == entity
    kept = {name: value for name, value in tuned.items() if is_same or name.endswith("threshold")}
    return kept | {"entity": entity}


def with_choices(parameters: Parameters, settings: Settings) -> Parameters:
    return structs.replace(
        parameters,
        entity=settings.entity,
        interpolation=settings.interpolation,
        bnpdg=settings.bnpdg,
        inference=settings.inference,
    )


def _without_values(test: TestRun) -> TestRun:
    """Recorded values may be secrets, and the history outlives a clear."""
    failure = test.failure and structs.replace(test.failure, message="")
    return structs.replace(test, failure=failure, deep=None)
