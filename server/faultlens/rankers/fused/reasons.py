"""The evidence against a statement, in sentences that hold no recorded value."""

from collections import defaultdict
from collections.abc import Iterator

from faultlens.program.model import Floats
from faultlens.rankers.fused.signals.experiments import harmlessness, trials_of
from faultlens.rankers.fused.study import Study
from faultlens.rankers.spectra import describe_spectrum
from faultlens.traces.depth import Trial

# The most telling first. Those before the spectrum's place may stand as the headline.
_TELLING = (
    ("failed by itself", "The exception is raised here"),
    ("first makes the result", "The result that fails the check is first made here"),
    ("adds the wrong part", "The part of the result that is wrong first appears here"),
    ("loses the missing part", "What the result lacks is still there before this line"),
    ("reads a new type", "It reads a type of value that it reads in no similar passing run"),
    ("spells the difference", "It spells out part of the difference in the failed check"),
    ("on the traceback", "It is on the traceback"),
)
_SUPPORTING = (
    ("in the data slice", "The failed check depends on a value from here"),
    ("ran only for the check", "Earlier statements of the same test, which went well, skip it"),
    ("literal in the test", "It holds a string that is also in the failing test or its message"),
)


class Reasons:
    def __init__(self, study: Study, signals: dict[str, Floats]) -> None:
        self._study, self._signals = study, signals
        self._edited = set(study.evidence.run.edited)
        self._trials: dict[int, list[Trial]] = defaultdict(list)
        for trial in trials_of(study):
            self._trials[trial.statement].append(trial)

    def headline(self, statement: int) -> str:
        return next(self._sentences(statement))

    def details(self, statement: int) -> tuple[str, ...]:
        return tuple(self._sentences(statement))[1:]

    def _sentences(self, statement: int) -> Iterator[str]:
        trials = self._trials.get(statement, [])
        passing = [trial for trial in trials if trial.outcome == "passed"]
        best = max(passing, key=_merit, default=None)
        if best and not best.broke:
            yield describe_trial(best)
        if statement in self._edited:
            yield "It was changed recently"
        yield from self._holding(statement, _TELLING)
        yield describe_spectrum(self._study.evidence, statement)
        if best and best.broke:
            yield describe_trial(best)
        elif not best and (other := next((t for t in trials if t.outcome == "later"), None)):
            yield f"The test gets past the failed check {other.description}"
        elif not best and (other := next((t for t in trials if t.outcome == "changed"), None)):
            yield f"The test fails with another result {other.description}"
        yield from self._holding(statement, _SUPPORTING)

    def _holding(self, statement: int, sentences: tuple[tuple[str, str], ...]) -> Iterator[str]:
        position = self._study.position[statement]
        for name, sentence in sentences:
            if name in self._signals and self._signals[name][position] > 0:
                yield sentence


def describe_trial(trial: Trial) -> str:
    """The outcome comes first, since a lens shows only the start."""
    start = f"The test passes {trial.description}"
    if trial.broke:
        return f"{start}, but {trial.broke} of {trial.checked} other tests tried then fail"
    if not trial.checked:
        return start
    which = "other" if trial.complete else "nearest"
    if trial.checked == 1:
        return f"{start}, and so does the {which} test that runs this line"
    return f"{start}, and so do the {trial.checked} {which} tests that run this line"


def _merit(trial: Trial) -> tuple[bool, bool, bool, float]:
    return trial.complete, trial.operator == "undo", not trial.broke, harmlessness(trial)
