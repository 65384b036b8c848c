"""Times `faultlens import` on made-up inputs of growing size, start-up included.

python benchmarks/importing.py --events 1e6 1e7 1e8
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

FILES, FUNCTIONS, LINES = 50, 20, 10  # Functions to a file, and lines to a function.
STEPS_A_TEST = 10_000
LINES_A_TEST = 1_000

Writer = Callable[[Path, int], list[str]]


def place(statement: int) -> tuple[str, int]:
    file, index = divmod(statement, FUNCTIONS * LINES)
    return f"src/m{file}.c", index + 1


def calls(test: int, size: int) -> Iterator[int]:
    """The statements of one function after another."""
    for function in random.Random(test).choices(range(FILES * FUNCTIONS), k=size // LINES):
        yield from range(function * LINES, (function + 1) * LINES)


def coverage(test: int) -> dict[str, list[int]]:
    files: dict[str, list[int]] = {}
    for function in sorted(random.Random(test).sample(range(FILES * FUNCTIONS), 100)):
        path, first = place(function * LINES)
        files.setdefault(path, []).extend(range(first, first + LINES))
    return files


def program() -> dict[str, object]:
    def statement(id_: int) -> dict[str, object]:
        within = id_ % LINES
        successors = [-1] if within == LINES - 1 else [id_ + 1, id_ + 2][: 1 + (within == 3)]
        kind = "other" if within else "entry"
        function = id_ // LINES % FUNCTIONS
        line = place(id_)[1]
        return {
            "id": id_,
            "line": line,
            "function": function,
            "kind": kind,
            "successors": successors,
        }

    size = FUNCTIONS * LINES
    return {
        "files": [
            {
                "path": place(first)[0],
                "functions": [
                    {"name": f"f{n}", "entry": first + n * LINES} for n in range(FUNCTIONS)
                ],
                "statements": [statement(id_) for id_ in range(first, first + size)],
            }
            for first in range(0, FILES * size, size)
        ]
    }


def write_jsonl(root: Path, events: int, reference: Callable[[int], object]) -> list[str]:
    with (root / "t.jsonl").open("w") as file:
        print(json.dumps(program()), file=file)
        # A hundred different traces are enough, and quick to write.
        traces = [json.dumps(list(map(reference, calls(n, STEPS_A_TEST)))) for n in range(100)]
        for test in range(events // STEPS_A_TEST):
            verdict = "passed" if test else "failed"
            steps = traces[test % len(traces)]
            print(f'{{"test": "t{test}", "verdict": "{verdict}", "steps": {steps}}}', file=file)
    return ["jsonl", "t.jsonl"]


def write_junit(root: Path, tests: int) -> list[str]:
    failure = "<failure/>"
    cases = (
        f'<testcase classname="a" name="t{n}">{failure * (n == 0)}</testcase>' for n in range(tests)
    )
    (root / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
    return ["--junit", "junit.xml"]


def write_lcov(root: Path, events: int) -> list[str]:
    with (root / "t.info").open("w") as file:
        for test in range(events // LINES_A_TEST):
            file.write(f"TN:a_t{test}\n")
            for path, lines in coverage(test).items():
                rows = "".join(f"DA:{line},1\n" for line in lines)
                file.write(f"SF:/ci/{path}\n{rows}end_of_record\n")
    return ["lcov", "t.info", *write_junit(root, events // LINES_A_TEST)]


def write_coverage(root: Path, events: int) -> list[str]:
    from coverage import CoverageData
    from coverage.numbits import nums_to_numbits

    paths = {f"src/m{n}.c": n + 1 for n in range(FILES)}
    data = CoverageData(str(root / ".coverage"))
    data.add_lines({f"/ci/{path}": [] for path in paths})
    with closing(sqlite3.connect(root / ".coverage")) as database, database:
        for test in range(events // LINES_A_TEST):
            database.execute("INSERT INTO context VALUES (?, ?)", (test + 2, f"a.py::t{test}|run"))
            rows = [(paths[p], test + 2, nums_to_numbits(n)) for p, n in coverage(test).items()]
            database.executemany("INSERT INTO line_bits VALUES (?, ?, ?)", rows)
    return ["coverage", ".coverage", *write_junit(root, events // LINES_A_TEST)]


WRITERS: dict[str, Writer] = {
    "jsonl-ids": lambda root, events: write_jsonl(root, events, int),
    "jsonl-lines": lambda root, events: write_jsonl(
        root, events, lambda s: "{}:{}".format(*place(s))
    ),
    "lcov": write_lcov,
    "coverage": write_coverage,
}


def measure(write: Writer, events: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "src").mkdir()
        for file in range(FILES):
            (root / f"src/m{file}.c").write_text("x++;\n" * FUNCTIONS * LINES)
        command = [sys.executable, "-m", "faultlens", "import", *write(root, events)]
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if status:
            raise SystemExit(f"{command} failed")
        cpu = usage.ru_utime + usage.ru_stime
        return f"{wall:.2f} s | {cpu:.2f} s | {usage.ru_maxrss / 1024:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", nargs="+", type=float, default=[1e6, 1e7])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    args = parser.parse_args()
    print("| Format | Events | Time | CPU time | Peak memory |\n|---|---|---|---|---|")
    for name in args.formats:
        for events in map(int, args.events):
            print(f"| {name} | {events:,} | {measure(WRITERS[name], events)} |", flush=True)


if __name__ == "__main__":
    main()
