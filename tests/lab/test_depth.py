"""Lines that end in `# in` are the product's lines in the data slice of the failed check."""

import textwrap

import pytest

from faultlens.recorder.lab.summaries import MAX_TEXT, peek, summarize
from faultlens.store.runs import load_run
from faultlens.traces.slices import Slices
from projects import run, write

TEST = "from code_ import work\n\ndef test_work():\n    assert work() == 'never'\n"
PROGRAMS = {
    "locals": """
        def work():
            a = 1
            b = 2  # in
            a = b + 1  # in
            unused = a
            return a  # in
    """,
    "attributes": """
        class Box:
            def fill(self):
                self.kept = 1  # in
                self.other = 2

        def work():
            box, spare = Box(), Box()  # in
            box.fill()
            spare.kept = 3
            return box.kept  # in
    """,
    "containers": """
        def work():
            rows = []  # in
            alias = rows  # in
            others = []
            alias.append(1)  # in
            others.append(2)
            return rows  # in
    """,
    "items": """
        def work():
            table = {}  # in
            table["a"] = 1  # in
            table["b"] = 2
            return table["a"]  # in
    """,
    "arguments": """
        def first(a, b):
            return a  # in

        def work():
            x = [1]  # in
            noise = first.__name__
            return first(x, 0)  # in
    """,
    "exceptions": """
        def risky():
            reason = "why"  # in
            raise ValueError(reason)  # in

        def work():
            try:
                risky()  # in
            except ValueError as error:  # in
                return str(error)  # in
    """,
    "generators and closures": """
        def work():
            step = 2  # in
            def numbers():  # in
                yield step  # in
            unused = 3
            return list(numbers())  # in
    """,
    "start-up": """
        BASE = 1  # in
        TABLE = {"a": BASE}  # in
        OTHER = {"a": 2}

        class Plain:
            size = 1

        class Large(Plain):
            size = 2  # in

        def work():
            thing = Large()  # in
            return TABLE["a"] + thing.size  # in
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_data_slice(tmp_path, name):
    source = textwrap.dedent(PROGRAMS[name]).lstrip("\n")
    run(write(tmp_path, {"code_.py": source, "test_code.py": TEST}), budget=60)
    stored = load_run(tmp_path)
    program, deep = stored.program, stored.tests[0].deep
    inside = Slices(program, deep).data.distance >= 0
    found = [*deep.steps[inside], *deep.startup_writers[inside[deep.startup_readers]]]
    lines = {
        program.statements[s].line
        for s in found
        if program.is_product[s] and program.statements[s].kind != "entry"
    }
    assert lines == {n for n, line in enumerate(source.split("\n"), 1) if line.endswith("# in")}


def test_a_long_test_keeps_its_end(tmp_path):
    source = """
        def work():
            for number in range(100_000):
                total = number
            last = total + 1
            return last
    """
    report = run(write(tmp_path, {"code_.py": source, "test_code.py": TEST}), budget=60)
    values = {suspect.span.line: suspect.values for suspect in report.suspects}
    assert [(v.name, v.failing) for v in values[4]] == [
        ("total", "99999"),
        ("last (after)", "100000"),
    ]


def test_a_failure_that_does_not_repeat_does_not_steer(tmp_path):
    files = {
        "code_.py": "def work():\n    return 1\n\ndef wobble():\n    return 2\n",
        "test_code.py": TEST,
        "test_flaky.py": """
            from pathlib import Path
            from code_ import wobble

            def test_wobble():
                was_run = Path("marker").exists()
                Path("marker").touch()
                assert wobble() and was_run
        """,
    }
    report = run(write(tmp_path, files), budget=60)
    assert [test.flaky for test in report.failing] == [False, True]
    assert {suspect.function for suspect in report.suspects} == {"work"}


def test_summaries_run_no_code_of_the_project():
    calls = []

    class Meta(type):
        def __getattribute__(cls, name):
            calls.append(name)
            return super().__getattribute__(name)

    class Nosy(list, metaclass=Meta):
        def __getattribute__(self, name):
            calls.append(name)

        __repr__ = __iter__ = __len__ = lambda self: calls.append("special")
        total = property(lambda self: calls.append("total"))

    class Plain:
        __repr__ = Nosy.__repr__

        def __init__(self):
            self.rows = Nosy([1, "a"])

    value = Plain()
    calls.clear()
    assert summarize([value.rows, value, Nosy]) == "[[1, 'a'], <Plain>, Nosy]"
    assert summarize(value) == "<Plain rows=[…]>"
    peek(value.rows, "total")
    assert calls == []


def test_summaries_are_bounded():
    loop = []
    loop += [loop] * 1000
    for value in (loop, "x" * 10**6, 10**10_000, dict.fromkeys(range(10**4), "y" * 1000)):
        assert len(summarize(value)) <= MAX_TEXT + 2
