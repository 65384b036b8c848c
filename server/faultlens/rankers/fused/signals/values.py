"""Values that passing runs never show, and where the wrong result was made."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Indel

from faultlens.program.model import Floats
from faultlens.rankers.fused.study import Signals, Study, averaged, shared_out
from faultlens.rankers.fused.words import literals
from faultlens.traces.depth import Value
from faultlens.traces.model import Failure, TestRun
from faultlens.traces.slices import Slices

_PIECE = re.compile(r"\\.|\w+|.", re.DOTALL)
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
        "makes a new type": shared_out(new_type[1] * (1 - new_type[0])),
        "reads a new shape": new_shape[0],
        "reads a new shape, shared": shared_out(new_shape[0]),
        "makes a new shape": shared_out(new_shape[1] * (1 - new_shape[0])),
        "handles the type in the message": np.maximum(*is_blamed),
        "reads the test's input": has_input[0],
        "handles text": np.maximum(*where([v.type in ("str", "bytes") for v in relevant])),
        **_against_check(study, slices, relevant, where),
    }


def _against_check(study: Study, slices: Slices, relevant: list[Value], where: _Where) -> Signals:
    actual, expected = sides(slices)
    extra, missing = _differences(actual, expected), _differences(expected, actual)
    texts = [value.text for value in relevant]
    like_actual = where(np.array([_alike(text, actual) for text in texts]))
    has_extra = where([any(around in text for _, around in extra) for text in texts])
    has_missing = where([any(around in text for _, around in missing) for text in texts])
    pieces = {piece for piece, _ in extra + missing if piece}
    spelled = study.each(
        lambda i: any(
            q in piece or (piece in q and len(q) <= len(piece) + 8)
            for q in literals(study.sources[i][:2000])
            for piece in pieces
        )
    )
    return {
        "makes something like the result": like_actual[1],
        "first makes the result": shared_out((like_actual[1] >= _SAME) & (like_actual[0] < _SAME)),
        "passes the result on": like_actual[0] >= _SAME,
        "adds the wrong part": shared_out(has_extra[1] * (1 - has_extra[0])),
        "handles the wrong part": shared_out(np.maximum(*has_extra)),
        "loses the missing part": shared_out(has_missing[0] * (1 - has_missing[1])),
        "spells the difference": shared_out(spelled),
    }


def sides(slices: Slices) -> tuple[str, str]:
    """The actual and the expected value. Tests write them in either order."""
    if len(slices.deep.compared) != 2:
        return "", ""
    left, right = slices.deep.compared
    returned = {value.text for value in slices.deep.values if value.name == "return"}
    return (right, left) if right in returned and left not in returned else (left, right)


def _alike(text: str, actual: str) -> float:
    return Indel.normalized_similarity(text, actual[: len(text) + 40]) if actual else 0


def _differences(one: str, other: str) -> list[tuple[str, str]]:
    """The stretches of `one` that differ from `other`, each also with its surroundings."""
    ours, theirs = _PIECE.findall(one.strip("'\"")), _PIECE.findall(other.strip("'\""))
    found = []
    for block in Indel.opcodes(ours, theirs):
        if block.tag != "equal":
            piece = "".join(ours[block.src_start : block.src_end])
            around = "".join(ours[max(block.src_start - 1, 0) : block.src_end + 1])
            found.append((piece[:40], (piece if len(piece) > 3 else around)[:40]))
    return [pair for pair in found if pair[1]][:6]
