"""Words that the code shares with the failing test's name, body and message."""

import math
from collections import Counter
from functools import cache

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.fused.study import Signals, Study, averaged
from faultlens.rankers.fused.words import identifiers, literals, words, words_of
from faultlens.traces.model import Failure, TestRun

_MAX_TEXT = 4000
_MAX_NAMES = 3000


class _Bags:
    """A set of words for each candidate. A word weighs more the fewer functions have it."""

    def __init__(self, study: Study, bags: list[set[str]]) -> None:
        self._bags = bags
        self._functions: list[int] = study.function.tolist()

    def match(self, query: dict[str, float]) -> Floats:
        holders: dict[str, list[int]] = {}
        wanted = set(query)
        for index, bag in enumerate(self._bags):
            for word in bag & wanted:
                holders.setdefault(word, []).append(index)
        scores, total = np.zeros(len(self._bags)), max(self._functions) + 2
        for word, indexes in sorted(holders.items()):
            scores[indexes] += query[word] * math.log(
                total / len({self._functions[i] for i in indexes})
            )
        return scores / max(float(scores.max()), 2)


def text(study: Study) -> Signals:
    matcher = _Matcher(study)
    return averaged(matcher.signals(test) for test in study.tests)


class _Matcher:
    def __init__(self, study: Study) -> None:
        self._study, program = study, study.program
        cached = cache(words)
        functions = [program.function(statement).name.rpartition(".") for statement in study.ids]
        short = [name for _, _, name in functions]
        places = [
            f"{program.file(s).path} {f[0]}" for s, f in zip(study.ids, functions, strict=True)
        ]
        self._statements = _Bags(study, [cached(source[:_MAX_TEXT]) for source in study.sources])
        self._functions = _Bags(study, list(map(cached, short)))
        self._places = _Bags(study, list(map(cached, places)))
        self._comments = _Bags(
            study, [cached(program.text_above(s)[:_MAX_TEXT]) for s in study.ids]
        )
        self._literals = [literals(source[:_MAX_TEXT]) for source in study.sources]
        names = sorted({test.name.partition("[")[0] for test in study.evidence.run.tests})
        self._tests = names[:: len(names) // _MAX_NAMES + 1]
        self._in_names = Counter(word for name in self._tests for word in words(name))

    def signals(self, test: TestRun) -> Signals:
        study, failure = self._study, test.failure or Failure()
        plain, _, parameters = test.name.partition("[")
        path, _, name = plain.rpartition("::")
        scale = math.log(len(self._tests) + 2)
        named = {
            w: 1 - math.log(max(self._in_names[w], 1)) / scale
            for w in words(f"{name} {parameters}")
        }
        body = self._distinctive(test)
        check = dict.fromkeys(words(f"{failure.check} {failure.message}"[:_MAX_TEXT]), 1.0)
        signals: Signals = {}
        for part, query in (("name", named), ("body", body), ("check", check)):
            own = self._statements.match(query)
            signals[f"test's {part} in the statement"] = own
            signals[f"test's {part} in the function"] = study.in_function(own)
            signals[f"test's {part} next to it"] = study.beside(own)
            signals[f"test's {part} in the function's name"] = self._functions.match(query)
        in_comments = self._comments.match(body | named)
        said = f"{parameters} {test.text} {failure.message}"
        return signals | {
            "test's name in class or file": self._places.match(named),
            "test's file in class or file": self._places.match(dict.fromkeys(words(path), 1.0)),
            "test in the comment above": in_comments,
            "test in the function's comments": study.in_function(in_comments),
            "literal in the test": [
                any(len(q) > 1 and q in said for q in each) for each in self._literals
            ],
        }

    def _distinctive(self, test: TestRun) -> dict[str, float]:
        """The words of a test's body, weighed down by how often the rest of its file has them."""
        files = (f for f in self._study.program.files if test.place and f.path == test.place.path)
        others = Counter(identifiers("".join(file.text for file in files)))
        others.subtract(identifiers(test.text))
        elsewhere: Counter[str] = Counter()
        for identifier, count in others.items():
            elsewhere.update(dict.fromkeys(words_of(identifier), max(count, 0)))
        return {word: 1 / math.log2(2 + elsewhere[word]) for word in words(test.text[:_MAX_TEXT])}
