"""Joins what several inputs say of each test, and gives it its verdict."""

from collections import defaultdict
from dataclasses import dataclass

from faultlens.errors import FaultlensError
from faultlens.store.formats.batch import Batch, Observation, Outcome
from faultlens.store.merging.names import CaseIndex, Key, are_cases_of, full_name

_GRAVITY = {"skipped": 0, "passed": 1, "failed": 2}


@dataclass
class Judged:
    name: str
    outcome: Outcome
    observations: list[Observation]


def judge(batch: Batch, notes: list[str]) -> list[Judged]:
    """Every test that has a verdict. What is left out, and why, is added to `notes`."""
    by_name = defaultdict(list)
    for observation in batch.observations.values():
        by_name[observation.name].append(observation)
    cases: dict[Key, Outcome] = {}
    for case in batch.cases:
        key = case.suite, case.name
        cases[key] = _gravest([cases.get(key, case.outcome), case.outcome])
    index = CaseIndex(cases)

    judged, unknown, ambiguous = [], [], []
    claimed: dict[Key, Judged] = {}
    for name, observations in by_name.items():
        keys = index.matches(name)
        if outcomes := [seen.outcome for seen in observations if seen.outcome]:
            # If it failed on one machine, what it ran where it passed is beside the point.
            outcome = _gravest(outcomes)
            kept = [seen for seen in observations if seen.outcome in (None, outcome)]
            test = Judged(name, outcome, kept)
        elif not keys:
            unknown.append(name)
            continue
        elif len(keys) > 1 and not are_cases_of(name, keys):
            keys = sorted(keys, key=lambda key: -_GRAVITY[cases[key].verdict])
            example = f"{name!r} could be {full_name(keys[0])!r} or {full_name(keys[1])!r}"
            if cases[keys[0]].verdict == "failed":
                message = (
                    f"A test's name is ambiguous: {example}. Record coverage under full names."
                )
                raise FaultlensError(message, "ambiguous-test")
            ambiguous.append(example)
            continue
        elif keys[0] in claimed:
            claimed[keys[0]].observations += observations
            continue
        else:
            test = Judged(name, _gravest([cases[key] for key in keys]), observations)
        judged.append(test)
        claimed.update(dict.fromkeys(keys, test))

    bare = [Judged(full_name(key), cases[key], []) for key in cases if key not in claimed]
    _check_matched(judged, bare, unknown, ambiguous)
    if unknown:
        notes.append(f"Left out for lack of a verdict: {some(unknown)}.")
    if ambiguous:
        notes.append(f"Left out {len(ambiguous)} with an ambiguous name: {ambiguous[0]}.")
    return judged + bare


def some(names: list[str]) -> str:
    return f"{names[0]!r} and {len(names) - 1} more" if len(names) > 1 else repr(names[0])


def _gravest(outcomes: list[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: _GRAVITY[outcome.verdict])


def _check_matched(
    judged: list[Judged], bare: list[Judged], unknown: list[str], ambiguous: list[str]
) -> None:
    lost = [test.name for test in bare if test.outcome.verdict == "failed"]
    if any(test.outcome.verdict == "failed" for test in judged) or (judged and not lost):
        return
    if not (judged or unknown or ambiguous):
        message = (
            "These files do not say what any test ran. Coverage must be recorded for each test, "
            "as pytest does with --cov-context=test."
        )
    elif not bare:
        message = f"There is no verdict for {some(unknown)}. Add a JUnit XML file (--junit FILE)."
    else:
        recorded = unknown or [test.name for test in judged] or ambiguous
        message = (
            f"No {'failing ' if lost else ''}test in the JUnit file matches the coverage. "
            f"JUnit has {some(lost or [test.name for test in bare])}, "
            f"and the coverage has {some(recorded)}."
        )
    raise FaultlensError(message, "no-match")
