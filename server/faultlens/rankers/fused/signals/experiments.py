"""What happened when a statement was changed."""

import math
from collections.abc import Callable

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.fused.study import Signals, Study, rank_within, shared_out
from faultlens.traces.depth import Trial

_BLUNT = ("force", "delete", "occurrence", "guard", "exit", "value")
# The kinds of edit that real fixes make.
_LIFELIKE = ("undo", "operand", "comparison", "related", "handler", "unwrap", "string", "argument")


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

    def helps(trial: Trial) -> bool:
        return trial.outcome in ("passed", "later")

    def is_lasting(trial: Trial) -> bool:
        return trial.operator not in ("occurrence", "value")

    def is_clean(trial: Trial) -> bool:
        return helps(trial) and is_lasting(trial) and not trial.broke and not trial.still_failing

    tried = study.count(np.array(statements, dtype=np.int32))
    passes = best(helps)
    clean = best(is_clean)
    is_predicate = np.array([statement.is_predicate for statement in study.statements])
    matters = best(lambda t: t.outcome != "same")
    changes = best(lambda t: t.outcome == "changed")
    specific = best(lambda t: t.outcome == "changed" and t.checked > 0 and not t.broke)
    helped = study.count(np.array([t.statement for t in trials if helps(t)], dtype=np.int32))
    return {
        "a change passes": passes,
        "a change passes, shared": shared_out(passes),
        "changes that pass": np.log1p(helped),
        "a change passes and breaks nothing": shared_out(clean),
        "a change passes, by harmlessness": best(
            lambda t: helps(t) * is_lasting(t) * harmlessness(t)
        ),
        "a small edit passes": shared_out(best(lambda t: helps(t) and t.operator not in _BLUNT)),
        "a change next to it passes": shared_out(
            np.maximum(study.before(clean), study.after(clean))
        ),
        "a change to its reader passes": shared_out(study.feeding(clean)),
        "ochiai among those that pass": rank_within(study.ochiai, passes),
        "ochiai among those that matter": rank_within(study.ochiai, changes + passes),
        "a change in the function passes": study.in_function(passes),
        "tests that a passing change survives": best(lambda t: is_clean(t) * math.log1p(t.checked))
        / 2,
        "a lifelike edit passes": best(
            lambda t: helps(t) * (t.operator in _LIFELIKE) * harmlessness(t)
        ),
        "a lifelike edit passes, shared": shared_out(
            best(lambda t: is_clean(t) and t.operator in _LIFELIKE)
        ),
        "a flip passes": shared_out(
            best(lambda t: helps(t) and t.operator in ("force", "occurrence")) * is_predicate
        ),
        "a change passes only at one occurrence": passes
        * (1 - best(lambda t: helps(t) and is_lasting(t))),
        "a change leaves other failures": best(lambda t: t.still_failing) * (1 - clean),
        "a change to its reader matters": study.feeding(np.maximum(changes, passes)) * (tried == 0),
        "tests that an effective change survives": best(
            lambda t: (t.outcome != "same" and not t.broke) * math.log1p(t.checked)
        )
        / 2,
        "a change comes much closer": best(lambda t: min(4 * t.closer, 1)),
        "a change alters the failure": changes,
        "a change alters only the failure": shared_out(specific),
        "a change comes closer": shared_out(best(lambda t: t.closer > 0)),
        "no change matters": (tried > 0) & (matters == 0),
        "changes only break it": (tried > 0) & (matters > 0) & (changes + passes == 0),
    }
