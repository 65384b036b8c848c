"""Where the exception came from."""

import numpy as np

from faultlens.rankers.fused.study import Signals, Study, averaged
from faultlens.traces.model import Failure, TestRun


def stack(study: Study) -> Signals:
    return averaged(_stack(study, test) for test in study.tests)


def on_traceback(study: Study, test: TestRun) -> list[int]:
    """The candidates on a test's traceback, outermost first."""
    places = (test.failure or Failure()).traceback
    found = {place: study.program.statements_at(place.path, place.line) for place in set(places)}
    innermost = (found[place][-1] for place in places if found[place])
    return [statement for statement in innermost if study.position[statement] >= 0]


def _stack(study: Study, test: TestRun) -> Signals:
    statements = on_traceback(study, test)
    closeness = study.highest(statements, 1 / np.arange(len(statements), 0, -1))
    is_raised = bool(statements) and study.program.statements[statements[-1]].kind == "raise"
    innermost = (closeness == 1).astype(np.float64)
    return {
        "on the traceback": closeness > 0,
        "failed by itself": innermost * (not is_raised),
        "just before the error": study.after(innermost),
        "function on the traceback": study.in_function(closeness > 0),
        "function near the error": study.in_function(closeness),
    }
