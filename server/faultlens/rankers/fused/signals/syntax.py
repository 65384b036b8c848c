"""What sort of statement it is. A `raise` is rarely the fault; a regular expression often is."""

import re
from collections import Counter

import numpy as np

from faultlens.rankers.fused.study import Signals, Study

_KINDS = ("entry", "branch", "loop", "handler", "assign", "call", "return", "raise", "jump")
_TRAITS = (
    *("comparison", "logic", "arithmetic", "index", "slice", "conditional", "format", "keyword"),
    *("comprehension", "collection", "string", "number", "null", "regex", "type-test", "update"),
)
_TOKEN = re.compile(r"\w+|\S")


def syntax(study: Study) -> Signals:
    statements, program = study.statements, study.program
    kinds = np.array([statement.kind for statement in statements])
    if (kinds == "other").all():  # Most importers know only lines.
        return {}
    is_body = study.is_outside_functions
    tokens = study.each(lambda i: len(_TOKEN.findall(study.sources[i][:2000])))
    repeats = Counter(source.strip() for source in study.sources)
    function_sizes = np.bincount(program.function_of)[program.function_of[study.ids]]
    names = [program.function(s).name.rpartition(".")[2] for s in study.ids]
    return {
        **{f"is {kind}": kinds == kind for kind in _KINDS},
        "is a declaration": np.isin(kinds, ("define", "import")),
        **{f"has {trait}": [trait in s.traits for s in statements] for trait in _TRAITS},
        "is outside functions": is_body,
        "is a named pattern": is_body & study.is_pattern,
        "tokens": np.log1p(np.minimum(tokens, 60)) * (kinds != "entry"),
        "lines": np.log([s.end_line - s.line + 1 for s in statements]) * (kinds != "entry"),
        "calls": np.log1p([len(s.calls) for s in statements]),
        "variables used": np.log1p([len(s.uses) for s in statements]),
        "has no operation": [not (s.traits or s.calls) for s in statements],
        "same text elsewhere": np.log([repeats[source.strip()] for source in study.sources]),
        "function size": np.log(function_sizes) * ~is_body,
        "function's candidates": np.log(np.bincount(study.function)[study.function]),
        "is in a constructor": [name == "__init__" for name in names],
        "is in a special method": [name.startswith("__") for name in names],
        "indentation": np.log1p([s.column / 4 for s in statements]),
    }
