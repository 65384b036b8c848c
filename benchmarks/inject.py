"""Make more labelled faults from the benchmark's projects, for training alone.

Each undoes what one release changed in one function, and is kept if a few tests then fail. Such
faults and their tests were written by the project's own people, so they are more lifelike than
mutants. The changes behind the benchmark's own bugs are left alone.
"""

import argparse
import ast
import difflib
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.evaluation.labelling import faults_fixed
from faultlens.store.codec import encode_run
from faultlens.store.runs import clear_run, load_run

sys.path.insert(0, str(Path(__file__).with_name("bugs")))
from checkout import _sdist, _unpack, checkout, load

MOST_LINES = 24
MOST_FAILURES = 8
MOST_TRIES = 24
# Half of a larger change was undone: no one would have written that.
INCOHERENT = re.compile(
    r"NameError|ImportError|UnboundLocalError|unexpected keyword|positional argument"
    r"|has no attribute '_|values to unpack|^ERROR ",
    re.MULTILINE,
)


def shape(text):
    """A module's syntax without docstrings and annotations; None if it does not parse."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
        for name in ("annotation", "returns"):
            if name in node._fields:
                setattr(node, name, None)
    return ast.dump(tree)


def new_tests(run, root, earlier):
    """The tests that this release added or changed. Only those can notice an undoing."""
    sources = {}
    for path in {test.name.partition("::")[0] for test in run.tests}:
        old = earlier[path].data.decode(errors="replace") if path in earlier else ""
        text = (root / path).read_text(encoding="utf-8", errors="replace")
        parts = re.split(r"\n\s*\n(?=\s*(?:@|def |class ))", text)
        sources[path] = "".join(part for part in parts if part.strip() in old)
    return [
        test
        for test in run.tests
        if f"def {test.name.partition('[')[0].rpartition('::')[2]}("
        not in sources[test.name.partition("::")[0]]
    ]


def undoings(run, earlier, protected, fresh):
    """Yield a path, its text with one function's changes undone, and the tests that run it."""
    program = run.program
    for offset, file in zip(program.offsets.tolist(), program.files, strict=False):
        if file.is_test or file.path not in earlier:
            continue
        old = earlier[file.path].data.decode(errors="replace").replace("\r\n", "\n").split("\n")
        new = file.text.split("\n")
        hunks = defaultdict(list)
        for tag, *span in difflib.SequenceMatcher(None, old, new).get_opcodes():
            before = [i for i, s in enumerate(file.statements) if s.line <= span[2] + 1]
            if tag != "equal" and before:
                statement = file.statements[before[-1]]
                is_body = file.functions[statement.function].kind != "function"
                hunks[statement.function, before[-1] if is_body else 0].append(span)
        for (function, _), spans in hunks.items():
            size = sum(i2 - i1 + j2 - j1 for i1, i2, j1, j2 in spans)
            taken = protected[file.path]
            if size > MOST_LINES or any(
                j1 < b and a <= j2 + 1 for _, _, j1, j2 in spans for a, b in taken
            ):
                continue
            lines = list(new)
            for i1, i2, j1, j2 in reversed(spans):
                lines[j1:j2] = old[i1:i2]
            entry = offset + file.functions[function].entry
            in_body = file.functions[function].kind != "function"
            tests = [test.name for test in fresh if in_body or entry in test.trace.covered]
            if tests:
                yield file, "\n".join(lines), tests


def fails_a_few(project, tests):
    files = sorted({name.partition("[")[0] for name in tests})[:300]
    options = project["pytest_args"][1:]
    command = [project["python"], "-m", "pytest", "-q", "--tb=no", "-rfE", *files, *options]
    try:
        output = subprocess.run(
            [*command, f"--maxfail={MOST_FAILURES + 1}", "-vv"],
            cwd=project["root"],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=20,
        ).stdout
    except subprocess.TimeoutExpired:
        return False
    summary = output.partition("short test summary")[2]
    return 0 < summary.count("\nFAILED ") <= MOST_FAILURES and not INCOHERENT.search(summary)


def inject(manifest, bugs, root, args):
    """Yield the faults of one release: a run and its faulty lines."""
    project = checkout(manifest, bugs[0]["id"], root, fixed=True)
    chosen = {"ranker": "ochiai", "pytest_args": (*project["pytest_args"], "--tb=line")}
    if run_tests(root, Settings(budget=0, **chosen)).tests.failed:
        return
    fixed = load_run(root)
    protected = defaultdict(list)
    for splice in (splice for bug in bugs for splice in bug["splices"]):
        protected[splice["path"]].append(splice["replace"])
    pin = bugs[0]["earlier"]
    earlier = _unpack(_sdist(pin, manifest["releases"][pin]["sha256"]))
    found = list(undoings(fixed, earlier, protected, new_tests(fixed, root, earlier)))
    random.Random(0).shuffle(found)
    found.sort(key=lambda undoing: len(undoing[2]) > 12)
    tries, shapes = 0, {}
    for file, text, tests in found:
        if file.path not in shapes:
            shapes[file.path] = shape(file.text)
        if tries == MOST_TRIES or shape(text) in (None, shapes[file.path]):
            continue
        tries += 1
        (root / file.path).write_text(text, encoding="utf-8")
        for stale in (root / file.path).parent.glob(f"__pycache__/{Path(file.path).stem}.*"):
            stale.unlink()
        try:
            if fails_a_few(project, tests):
                clear_run(root)  # Or the undoing would count as the user's latest edit.
                report = run_tests(root, Settings(budget=args.budget, **chosen))
                faults = faults_fixed(run := load_run(root), fixed)
                if faults and report.tests.failed <= MOST_FAILURES:
                    yield run, faults
        except FaultlensError as error:
            print(error, file=sys.stderr)
        finally:
            (root / file.path).write_text(file.text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=float, default=4)
    parser.add_argument("--per-release", type=int, default=10)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    manifest = load()
    releases = defaultdict(list)
    for bug in manifest["bugs"]:
        releases[bug["fixed"]].append(bug)
    # Projects take turns, quick suites first, so that a partial result is balanced too.
    turns, order = Counter(), []
    for pin in sorted(releases, key=lambda pin: manifest["releases"][pin]["seconds"]):
        turns[name := pin.partition("==")[0]] += 1
        if manifest["releases"][pin]["seconds"] < 10:
            order.append((turns[name], manifest["releases"][pin]["seconds"], pin))
    for _, _, pin in sorted(order):
        project, stem = releases[pin][0]["id"].rpartition("-")[0], pin.replace("==", "-")
        if any(args.folder.glob(f"{stem}+*")):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            faults = inject(manifest, releases[pin], Path(scratch, "project"), args)
            for number, (run, places) in zip(range(args.per_release), faults, strict=False):
                (args.folder / f"{stem}+{number}.bin").write_bytes(encode_run(run))
                label = msgspec.json.encode({"project": project, "faults": places})
                (args.folder / f"{stem}+{number}.json").write_bytes(label)
                print(f"{stem}+{number}", flush=True)
            faults.close()


if __name__ == "__main__":
    main()
