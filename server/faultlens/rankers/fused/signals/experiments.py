"""What happened when a statement was changed."""

from collections.abc import Callable

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.fused.study import Signals, Study, shared_out
from faultlens.traces.depth import Trial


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

    tried = study.count(np.array(statements, dtype=np.int32))
    passes = best(helps)
    clean = best(lambda t: helps(t) and is_lasting(t) and not t.broke and not t.still_failing)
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
        "a change in the function passes": study.in_function(passes),
        "a change alters the failure": changes,
        "a change alters only the failure": shared_out(specific),
        "a change comes closer": shared_out(best(lambda t: t.closer > 0)),
        "no change matters": (tried > 0) & (matters == 0),
        "changes only break it": (tried > 0) & (matters > 0) & (changes + passes == 0),
    }


_BLUNT = ("force", "delete", "occurrence", "guard", "exit", "value")
