"""Values that passing runs never show, and where the wrong result was made."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Indel

from faultlens.program.model import Floats
from faultlens.rankers.fused.difference import Difference, difference
from faultlens.rankers.fused.study import Signals, Study, averaged, shared_out
from faultlens.rankers.fused.words import literals
from faultlens.traces.depth import Value
from faultlens.traces.model import Failure, TestRun
from faultlens.traces.slices import Slices

_SAME = 0.9
_Where = Callable[[Floats | list[bool]], tuple[Floats, Floats]]


def values(study: Study) -> Signals:
    usual: dict[tuple[int, str, bool], set[str]] = defaultdict(set)
    for deep in (test.deep for test in study.evidence.passing if test.deep):
        steps = deep.steps.tolist()
        for value in deep.values:
            usual[steps[value.step], value.name, value.is_result] |= shapes(value.type, value.text)
    return averaged(
        _values(study, test, study.slices[test.name], usual)
        for test in study.tests
        if test.name in study.slices
    )


@lru_cache(maxsize=1 << 16)
def shapes(kind: str, text: str) -> frozenset[str]:
    """The type, and the properties that code tends to forget about."""
    found = {f"type {kind}"}
    if text in ("''", "b''", "[]", "()", "{}", "0", "0.0", "False", "True"):
        found.add(text)
    elif kind in ("int", "float"):
        found.add("negative" if text.startswith("-") else "positive")
    elif kind in ("str", "bytes"):
        found |= {
            "a" if c.islower() else "A" if c.isupper() else "9" if c.isdigit() else c
            for c in set(text)
        }
    return frozenset(found)


def _values(
    study: Study, test: TestRun, slices: Slices, usual: dict[tuple[int, str, bool], set[str]]
) -> Signals:
    steps = slices.deep.steps.tolist()
    feeds = slices.feeds_check.tolist()
    known = {key: set(found) for key, found in usual.items()}
    relevant: list[Value] = []
    for value in slices.deep.values:
        if not feeds[value.first_step]:  # Earlier calls in the same test went well.
            key = steps[value.step], value.name, value.is_result
            known.setdefault(key, set()).update(shapes(value.type, value.text))
        if feeds[value.step] and study.position[steps[value.step]] >= 0:
            relevant.append(value)
    at = [steps[value.step] for value in relevant]
    made = np.array([value.is_result for value in relevant], dtype=np.bool_)

    def where(found: Floats | list[bool]) -> tuple[Floats, Floats]:
        """For the values that each statement read, and for those that it made."""
        return study.highest(at, found * ~made), study.highest(at, found * made)

    seen = [known.get((s, v.name, v.is_result)) for s, v in zip(at, relevant, strict=True)]
    pairs = list(zip(relevant, seen, strict=True))
    new_type = where([bool(k) and f"type {v.type}" not in (k or ()) for v, k in pairs])
    new_shape = where([bool(k) and not shapes(v.type, v.text) <= (k or set()) for v, k in pairs])
    failure = test.failure or Failure()
    is_blamed = where([f"'{v.type}'" in failure.message for v in relevant])
    inputs = [
        q for q in literals(f"{test.text} '{test.name.partition('[')[2][:-1]}'") if len(q) > 2
    ]
    inputs = sorted(inputs)[:40]
    has_input = where([any(q in v.text for q in inputs) for v in relevant])
    return {
        "reads a new type": shared_out(new_type[0]),
        "reads a new shape": new_shape[0],
        "handles the type in the message": np.maximum(*is_blamed) * (failure.kind == "exception"),
        "reads the test's input": has_input[0],
        "handles text": np.maximum(*where([v.type in ("str", "bytes") for v in relevant])),
        **_against_check(study, difference(slices.deep, failure.check), relevant, at, where),
    }


def _against_check(
    study: Study, found: Difference, relevant: list[Value], at: list[int], where: _Where
) -> Signals:
    texts = [value.text for value in relevant]
    like_actual = where(np.array([_alike(text, found.actual) for text in texts]))
    is_wrong = [any(part in text for part in found.wrong) for text in texts]
    is_missing = [any(part in text for part in found.missing) for text in texts]
    wrong, missing = where(is_wrong), where(is_missing)
    makers = [i for i, value in enumerate(relevant) if value.is_result and is_wrong[i]]
    first = sorted(makers, key=lambda i: relevant[i].first_step)[:1]
    adds = wrong[1] * (1 - wrong[0])
    spelled = study.each(
        lambda i: any(
            (q in piece and 2 * len(q) >= len(piece))
            or (piece in q and (len(piece) > 2 or len(q) < 8))
            for q in literals(study.sources[i][:2000])
            for piece in found.pieces
        )
    )
    return {
        "makes something like the result": like_actual[1],
        "first makes the result": shared_out((like_actual[1] >= _SAME) & (like_actual[0] < _SAME)),
        "adds the wrong part": shared_out(adds),
        "feeds the first to hold the wrong part": study.feeding(
            study.highest([at[i] for i in first])
        ),
        "handles the wrong part": shared_out(np.maximum(*wrong)),
        "loses the missing part": shared_out(missing[0] * (1 - missing[1])),
        "spells the difference": shared_out(spelled),
    }


def _alike(text: str, actual: str) -> float:
    return Indel.normalized_similarity(text, actual[: len(text) + 40]) if actual else 0
