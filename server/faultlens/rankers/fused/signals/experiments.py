"""What happened when a statement was changed."""

import math
from collections.abc import Callable

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.fused.study import Signals, Study, rank_within, shared_out
from faultlens.traces.depth import Trial

_BLUNT = ("force", "delete", "occurrence", "exit", "value")
# The kinds of edit that real fixes make.
_LIFELIKE = (
    *("undo", "operand", "comparison", "related", "handler", "unwrap", "string", "argument"),
    *("keyword", "pattern", "element"),
)


def trials_of(study: Study) -> list[Trial]:
    names = {test.name for test in study.evidence.failing}
    return [trial for trial in study.evidence.run.trials if trial.test in names]


def harmlessness(trial: Trial) -> float:
    """How sure it is that a change leaves the other tests alone, from 0 to 1."""
    return (trial.checked - trial.broke + 0.5) / (trial.checked + 1) / (1 + trial.broke)


def experiments(study: Study) -> Signals:
    trials = trials_of(study)
    if not trials:
        return {}
    statements = [trial.statement for trial in trials]

    def best(measure: Callable[[Trial], float]) -> Floats:
        return study.highest(statements, [float(measure(trial)) for trial in trials])

    def total(measure: Callable[[Trial], float]) -> Floats:
        sums = np.bincount(study.position[statements] + 1, [*map(measure, trials)], study.size + 1)
        return sums[1:].astype(np.float64)

    is_constant = study.is_outside_functions
    checked, broke = total(lambda t: t.checked), total(lambda t: t.broke)
    tried, passes, clean = best(lambda _: 1), best(_helps), best(_is_clean)
    changes = best(lambda t: t.outcome == "changed")
    flips = best(lambda t: _helps(t) and t.operator in ("force", "occurrence"))
    lifelike = best(lambda t: _helps(t) * (t.operator in _LIFELIKE) * harmlessness(t))
    matters = np.maximum(changes, passes)
    return {
        "a change passes": shared_out(passes),
        "a change passes and breaks nothing": shared_out(clean),
        "a small edit passes": shared_out(best(lambda t: _helps(t) and t.operator not in _BLUNT)),
        "a lifelike edit passes": lifelike,
        "a lifelike edit passes and breaks nothing": shared_out(
            best(lambda t: _is_clean(t) and t.operator in _LIFELIKE)
        ),
        "a flip passes": shared_out(flips * [s.is_predicate for s in study.statements]),
        "a change passes at one occurrence only": passes - best(lambda t: _helps(t) and _lasts(t)),
        "tests that a passing change survives": best(lambda t: _is_clean(t) * _survived(t)),
        "tests that an effective change survives": best(_survived),
        "a change next to it passes": shared_out(study.beside(clean)),
        "a change in the function passes": study.in_function(passes),
        "a change to its reader passes": shared_out(study.feeding(clean)),
        "a change to its reader matters": study.feeding(matters) * (1 - tried),
        "ochiai among those that pass": rank_within(study.ochiai, passes),
        "ochiai among those that matter": rank_within(study.ochiai, matters),
        "a change alters the failure": changes,
        "a change alters only the failure": shared_out(
            best(lambda t: t.outcome == "changed" and _survived(t) > 0)
        ),
        "a change comes closer": shared_out(best(lambda t: t.closer > 0)),
        "how much closer a change comes": best(lambda t: min(4 * t.closer, 1)),
        "a change to a constant's reader passes": study.feeding(passes) * is_constant,
        "a change to a constant's reader alters the failure": study.feeding(changes) * is_constant,
        "a change passes the whole test": best(lambda t: _helps(t) and t.outcome == "passed"),
        "a flip at one occurrence passes": best(lambda t: _helps(t) and t.operator == "occurrence"),
        "some passing change may be harmless": best(lambda t: _helps(t) and not t.broke) - passes,
        "other tests are indifferent to it": (checked - broke + 1) / (checked + 2) - 0.5,
        "changes break the test": total(lambda t: t.outcome == "broken") / (total(lambda _: 1) + 2),
        "some change may matter": best(lambda t: t.outcome != "same") - tried,
    }


def _helps(trial: Trial) -> bool:
    """Ignoring an exception helps at any statement on its way up, so that says nothing."""
    return trial.outcome in ("passed", "later") and trial.operator != "guard"


def _lasts(trial: Trial) -> bool:
    return trial.operator not in ("occurrence", "value")


def _is_clean(trial: Trial) -> bool:
    return _helps(trial) and _lasts(trial) and not trial.broke and not trial.still_failing


def _survived(trial: Trial) -> float:
    """A fault has got past every passing test, so it lies where changes do too."""
    return 0 if trial.broke else math.log1p(trial.checked) / 2
