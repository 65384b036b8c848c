"""Words that the code shares with the failing test's name, body and message."""

import math
import re
from collections import Counter

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.fused.study import Signals, Study, averaged
from faultlens.rankers.fused.words import literals, words
from faultlens.traces.model import Failure, TestRun

_IDENTIFIER = re.compile(r"\w+")
_MAX_SOURCE = 4000


class _Bags:
    """A set of words for each candidate. A word weighs more the fewer functions have it."""

    def __init__(self, study: Study, bags: list[set[str]]) -> None:
        self._size = study.size
        self._holders: dict[str, list[int]] = {}
        for index, bag in enumerate(bags):
            for word in bag:
                self._holders.setdefault(word, []).append(index)
        self._function = study.function

    def match(self, query: dict[str, float]) -> Floats:
        scores = np.zeros(self._size)
        functions = self._function.max() + 1
        for word in sorted(query.keys() & self._holders.keys()):
            holders = self._holders[word]
            rarity = math.log((functions + 1) / len(set(self._function[holders].tolist())))
            scores[holders] += query[word] * rarity
        return scores


def text(study: Study) -> Signals:
    program = study.program
    names = [program.function(statement).name for statement in study.ids]
    paths = [program.file(statement).path for statement in study.ids]
    short = [name.rpartition(".")[2] for name in names]
    known = {text: words(text) for text in {*names, *paths, *short}}
    own = [words(source[:_MAX_SOURCE]) for source in study.sources]
    whole: dict[int, set[str]] = {}
    for function, bag in zip(study.function.tolist(), own, strict=True):
        whole.setdefault(function, set()).update(bag)
    bags = {
        "statement": _Bags(study, own),
        "function name": _Bags(study, [known[name] for name in short]),
        "class and file": _Bags(
            study,
            [known[p] | known[n] - known[s] for p, n, s in zip(paths, names, short, strict=True)],
        ),
    }
    quoted = [literals(source[:_MAX_SOURCE]) for source in study.sources]
    in_names = Counter(word for test in study.evidence.run.tests for word in words(test.name[:200]))
    return averaged(_text(study, test, bags, short, quoted, in_names) for test in study.tests)


def _text(
    study: Study,
    test: TestRun,
    bags: dict[str, _Bags],
    names: list[str],
    quoted: list[set[str]],
    in_names: Counter[str],
) -> Signals:
    failure = test.failure or Failure()
    path, _, name = _split(test.name)
    total = len(study.evidence.run.tests) + 1
    queries = {
        "name": {w: math.log(total / max(in_names[w], 1)) / math.log(total) for w in words(name)},
        "file": dict.fromkeys(words(path), 1.0),
        "body": dict.fromkeys(words(test.text[:_MAX_SOURCE]), 1.0),
        "check": dict.fromkeys(words(f"{failure.check} {failure.message}"[:_MAX_SOURCE]), 1.0),
    }
    signals: Signals = {}
    for part, query in queries.items():
        for place, bag in bags.items():
            scores = bag.match(query)
            signals[f"test's {part} in {place}"] = relative = scores / max(scores.max(), 2)
            if place == "statement":
                signals[f"test's {part} in function"] = study.in_function(relative)
                signals[f"test's {part} next to it"] = np.maximum(
                    study.before(relative), study.after(relative)
                )
    said = f"{name} {test.text} {failure.message}"
    mentioned = set(_IDENTIFIER.findall(test.text))
    signals["function named in the test"] = [name in mentioned for name in names]
    signals["literal in the test"] = [
        any(len(q) > 1 and q in said for q in each) for each in quoted
    ]
    return signals


def _split(name: str) -> tuple[str, str, str]:
    """A parameter may itself hold the separator."""
    plain, bracket, parameters = name.partition("[")
    path, separator, function = plain.rpartition("::")
    return path, separator, function + bracket + parameters
