"""Seeded programs that nest all of Python's control flow, with one statement on a line."""

import random

_PRELUDE = """\
import random
from contextlib import closing, suppress

generator = random.Random()
r = generator.random
log = []

class Manager:
    def __enter__(self):
        log.append("enter")
    def __exit__(self, kind, *rest):
        return kind is KeyError and r() < 0.5

def risky():
    if r() < 0.1:
        raise ValueError
    return r()

def main():
    generator.seed(0)
    for _ in range(4):
        with suppress(ValueError, KeyError):
            f0(2)
    return log
"""
_FUNCTIONS = 4


def random_program(seed, has_match):
    writer = _Writer(random.Random(seed), has_match)
    return _PRELUDE + "".join(f"{line}\n" for line in writer.functions())


class _Writer:
    def __init__(self, rng, has_match):
        self.rng, self.has_match = rng, has_match
        self.generators = {n for n in range(1, _FUNCTIONS) if rng.random() < 0.4}

    def functions(self):
        for self.current in range(_FUNCTIONS):
            yield f"def f{self.current}(n):"
            may = {"return", "yield"} if self.current in self.generators else {"return"}
            yield from _indented(["yield n"] if "yield" in may else [])
            yield from self.block(3, may, least=2)

    def block(self, depth, may, least=1):
        lines = []
        for _ in range(self.rng.randint(least, 3 if depth else 2)):
            is_compound = depth and self.rng.random() < 0.6
            lines += self.compound(depth - 1, may) if is_compound else self.simple(may)
        if self.rng.random() < 0.25 and depth < 3:
            jumps = sorted(may & {"break", "continue"}) * 3 + ["raise ValueError", "raise KeyError"]
            lines.append(self.rng.choice(jumps + ["return risky()"] * ("return" in may)))
        return _indented(lines)

    def simple(self, may):
        choices = ["x = 1", "log.append(r())", "x = risky() + risky()", "assert r() < 2"]
        choices += ["x = [risky() for _ in range(2)]", "x = (lambda: risky())()"]
        choices += ["yield risky()"] * 3 * ("yield" in may)
        if self.current not in self.generators:
            choices.append(f"x = n and r() < 0.3 and f{self.current}(n - 1)")
        for later in range(self.current + 1, _FUNCTIONS):
            is_generator = later in self.generators
            choices += [f"x = list(f{later}(n))" if is_generator else f"f{later}(n)"] * 2
            choices += [f"yield from f{later}(n)"] * (is_generator and "yield" in may)
        return [self.rng.choice(choices)]

    def compound(self, depth, may):
        def clause(header, allowed=may, chance=1.0):
            return [header, *self.block(depth, allowed)] if self.rng.random() < chance else []

        test = self.rng.choice(["r() < 0.5", "risky() < 0.5"])
        kind = self.rng.choice(["if", "loop", "try", "try", "with", "match", "consume"])
        in_loop = may | {"break", "continue"}
        later = sorted(n for n in self.generators if n > self.current)
        if kind == "consume" and later:
            loop = clause(f"for x in items{depth}:", in_loop)
            made = f"with closing(f{self.rng.choice(later)}(n)) as items{depth}:"
            return [made, *_indented(loop)]
        if kind == "loop":
            header = self.rng.choice([f"while {test}:", "for x in range(2):"])
            return clause(header, in_loop) + clause("else:", chance=0.3)
        if kind == "try":
            handlers = clause("except KeyError:", chance=0.4)
            handlers += clause("except ValueError as error:", chance=0.6)
            handlers += clause("else:", chance=0.3 if handlers else 0)
            # A generator that is being closed must not yield again.
            allowed = set() if "yield" in may else may
            return clause("try:") + handlers + clause("finally:", allowed, 0.4 if handlers else 1)
        if kind == "with":
            return clause(self.rng.choice(["with Manager():", "with suppress(ValueError):"]))
        if kind == "match" and self.has_match:
            cases = clause("case 0:") + clause(f"case 1 | 2 if {test}:", chance=0.6)
            cases += clause("case int(x) if x > 2:", chance=0.5) + clause("case _:", chance=0.4)
            return ["match int(r() * 4):", *_indented(cases)]
        return (
            clause(f"if {test}:") + clause(f"elif {test}:", chance=0.3) + clause("else:", may, 0.4)
        )


def _indented(lines):
    return [f"    {line}" for line in lines]
