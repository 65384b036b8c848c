"""Labelled faults, and how far each candidate is from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from faultlens.errors import FaultlensError
from faultlens.program.model import Floats, Ints, Program, sorted_set
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.parameters import Parameters
from faultlens.store.labelled import Fault, label_files, read_label, read_labelled_run


@dataclass(frozen=True, eq=False)
class Truth:
    """The answer for one case. Candidates that start on one line count once, as a *unit*."""

    unit: Ints  # For each candidate.
    distance: Floats  # For each unit, the lines to the nearest fault; infinite in other files.
    total: int  # The units in the whole program, candidates or not.
    unreached: int  # The faulty units that no failing test ran.

    def unit_scores(self, scores: Floats) -> Floats:
        best = np.full(len(self.distance), -np.inf)
        np.maximum.at(best, self.unit, scores)
        return best


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    project: str
    faults: tuple[Fault, ...]
    evidence: Evidence

    @cached_property
    def truth(self) -> Truth:
        program, candidates = self.evidence.program, self.evidence.candidates
        lines = np.array([(s.line, s.end_line) for s in program.statements]).reshape(-1, 2)
        places = program.file_of.astype(np.int64) << 32 | lines[:, 0]
        distance = _distances(program, lines, self.faults)
        units, unit = np.unique(places[candidates], return_inverse=True)
        nearest = np.full(len(units), np.inf)
        np.minimum.at(nearest, unit, distance[candidates])
        total = len(sorted_set(places[program.is_product]))
        unreached = len(np.setdiff1d(places[(distance == 0) & program.is_product], units))
        return Truth(unit.astype(np.int32), nearest, total, unreached)


def load_case(label_file: Path, parameters: Parameters | None = None) -> Case:
    label = read_label(label_file)
    evidence = Evidence.of(read_labelled_run(label_file), parameters)
    if not evidence.failing:
        raise FaultlensError(f"No test fails in the run that {label_file} labels.", "bad-label")
    if {file.path for file in evidence.program.files}.isdisjoint(f.path for f in label.faults):
        message = f"{label_file} names {label.faults[0].path}, but its run holds no such file."
        raise FaultlensError(message, "bad-label")
    return Case(label_file.stem, label.project, label.faults, evidence)


def load_cases(folder: Path, parameters: Parameters | None = None) -> Iterator[Case]:
    """The cases of a folder by name, read one at a time, since runs are large."""
    files = label_files(folder)
    if not files:
        message = f"{folder} holds no labelled faults: pairs of NAME.bin and NAME.json."
        raise FaultlensError(message, "no-cases")
    return (load_case(file, parameters) for file in files)


def _distances(program: Program, lines: Ints, faults: Sequence[Fault]) -> Floats:
    """For each statement, the lines between it and the nearest fault."""
    distance = np.full(len(program), np.inf)
    for index, file in enumerate(program.files):
        inside = slice(*program.offsets[index : index + 2])
        for first, last in (fault.lines for fault in faults if fault.path == file.path):
            gap = np.maximum(np.maximum(lines[inside, 0] - last, first - lines[inside, 1]), 0)
            distance[inside] = np.minimum(distance[inside], gap)
    return distance
