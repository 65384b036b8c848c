"""Where the exception came from."""

from itertools import pairwise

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


def _origin(study: Study, test: TestRun) -> list[int]:
    """The statement that failed, if it is a candidate. A `raise` defers to the error it handles."""
    program, statements = study.program, on_traceback(study, test)
    ends = [
        statement
        for index, (statement, following) in enumerate(pairwise(statements))
        # The handled error's traceback follows, and starts in a function seen before.
        if program.statements[following].handlers
        and following not in statements[: index + 1]
        and program.function_of[following] in program.function_of[statements[: index + 1]]
    ]
    ends += statements[-1:]
    return [s for s in ends if program.statements[s].kind != "raise"][:1] or ends[-1:]


def _stack(study: Study, test: TestRun) -> Signals:
    statements = on_traceback(study, test)
    closeness = study.highest(statements, 1 / np.arange(len(statements), 0, -1))
    failed = study.highest(_origin(study, test))
    is_raise = np.array([statement.kind == "raise" for statement in study.statements])
    is_handler = np.array([statement.kind == "handler" for statement in study.statements])
    return {
        "on the traceback": (closeness > 0) & ~is_raise,
        "failed by itself": failed * ~is_raise,
        "does not just raise the error": ~((closeness > 0) & is_raise),
        "just before the error": study.after(failed),
        "no passing test raises here": ~(is_raise & (study.evidence.passed_by[study.ids] > 0)),
        "handler on the way": study.in_function(closeness > 0) * is_handler,
        "function on the traceback": study.in_function(closeness > 0),
        "function near the error": study.in_function(np.maximum(closeness, failed)),
    }
