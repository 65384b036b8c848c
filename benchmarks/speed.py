"""Time Faultlens beside plain pytest and its peers, and print the tables of the speed page.

Bytecode caches are warm for everyone. A cold run starts with no `.faultlens/`.
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import workloads
from first_marks import first_marks
from score import coverage, fauxpy

NO_PEERS = ["-p", "no:fauxpy", "-p", "no:pytest_cov"]
FAULTLENS = [sys.executable, "-m", "faultlens"]
SHORT_SECONDS = 2  # Starting and ranking outweigh recording in a shorter suite.
PEER_LIMIT = 9  # A peer is stopped at so many times the plain run.


class Cost(NamedTuple):
    seconds: float
    cpu: float
    memory: int = 0  # The peak of all processes together, in MB.
    disk: int = 0
    output: str = ""


def measure(command, root, is_watched=False):
    """Watching takes a little of a core, so it is done only where the peaks are wanted."""
    before, start, memory, disk = cpu_seconds(), time.perf_counter(), 0, 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=root, stdout=output)
        while is_watched and process.poll() is None:
            with suppress(psutil.Error, OSError):
                family = [process, *process.children(recursive=True)]
                memory = max(memory, sum(member.memory_info().rss for member in family))
                disk = max(disk, sum(f.stat().st_size for f in Path(root, ".faultlens").rglob("*")))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.25)
        process.communicate()
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if process.returncode not in (0, 1):
        sys.exit(f"{command} failed in {root}:\n{text[-2000:]}")
    return Cost(seconds, cpu_seconds() - before, memory >> 20, disk >> 20, text)


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def plain(project, *arguments):
    command = [project["python"], "-m", "pytest", "-q", *NO_PEERS]
    return measure([*command, *(arguments or project["pytest_args"])], project["root"])


def warm(project, is_watched=False):
    options = ["--budget", "0", "--format", "json", "-q", "--", "-q", *NO_PEERS]
    command = [*FAULTLENS, "run", *options, *project["pytest_args"]]
    cost = measure(command, project["root"], is_watched)
    assert json.loads(cost.output)["suspects"], f"nothing was ranked in {project['root']}"
    return cost


def cold(project, is_watched=False):
    """The costs of plain pytest and of Faultlens."""
    plain(project, *project["pytest_args"], "--collect-only")
    base = plain(project)
    shutil.rmtree(Path(project["root"], ".faultlens"), ignore_errors=True)
    return base, warm(project, is_watched)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def cold_runs(folder, with_fauxpy, repeats):
    header(
        "Suite",
        "Tests",
        "pytest",
        "Cold",
        "Its CPU",
        "Warm",
        "`coverage-ochiai`",
        *["FauxPy"] * with_fauxpy,
    )
    table, bases = [], {}
    for name in (*workloads.BUGS, *workloads.LARGE):
        project = prepared(folder, name)
        rounds = []
        for _ in range(repeats):
            base, ours = cold(project)
            cpu, again = ours.cpu / base.cpu, warm(project).seconds / base.seconds
            rounds.append((base.seconds, ours.seconds / base.seconds, cpu, again))
        bases[name], *ratios = medians(rounds)
        table += [ratios] * (bases[name] > SHORT_SECONDS)
        report = json.loads(ours.output)
        peers = peer_cells(project, bases[name], report, with_fauxpy)
        count = sum(report["tests"].values())
        row(name, f"{count:,}", f"{bases[name]:.1f} s", *map(times, ratios), *peers)
    row(f"Median, suites over {SHORT_SECONDS} s", "", "", *map(times, medians(table)))
    return bases


def peer_cells(project, base, report, with_fauxpy):
    """The time that a peer takes to give up is no time for a ranking."""
    root, limit = Path(project["root"]), PEER_LIMIT * base
    (root / ".coverage").unlink(missing_ok=True)
    for earlier in root.parent.glob("FauxPyReport_*"):
        shutil.rmtree(earlier)
    failing = {test["name"] for test in report["failing"]}
    results = [coverage(without(project, "fauxpy"), failing, limit)]
    results += [fauxpy(without(project, "pytest_cov"), limit)] if with_fauxpy else []
    return [times(s / base) if suspects or s >= limit else "no ranking" for suspects, s in results]


def medians(rows):
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def times(ratio):
    return f"over {PEER_LIMIT}x" if ratio >= PEER_LIMIT else f"{ratio:.2f}x"


def without(project, plugin):
    return project | {"pytest_args": [*project["pytest_args"], "-p", f"no:{plugin}"]}


def prepared(folder, name, make=None, *arguments):
    root, note = folder / name / "project", folder / name / "project.json"
    if not note.exists():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        make_named = workloads.large if name in workloads.LARGE else workloads.bug
        project = make(root, *arguments) if make else make_named(name, root)
        note.write_text(json.dumps(project), encoding="utf-8")
    return json.loads(note.read_text(encoding="utf-8"))


def early_results(folder, known, repeats):
    header("Suite", "Whole suite", "Failing test alone", "First marks", "After an edit")
    for name in ("icalendar-7", "sqlglot-1", *workloads.LARGE):
        project = prepared(folder, name)
        whole = known.get(name) or cold(project)[0].seconds
        report = json.loads(measure([*FAULTLENS, "rank", "--format=json"], project["root"]).output)
        test, suspect = report["failing"][0]["name"], report["suspects"][0]
        arguments = ["-q", *NO_PEERS, *project["pytest_args"]]
        file = Path(project["root"], suspect["path"])
        lines = (text := file.read_text(encoding="utf-8")).split("\n")
        lines[suspect["end_line"] - 1] += "  # Edited."
        file.unlink()  # It may be a link into uv's cache.
        rounds = []
        for _ in range(repeats):
            file.write_text(text, encoding="utf-8")
            plain(project, test, "-p", "no:cacheprovider")  # Compiles that file again.
            alone = plain(project, test, "-p", "no:cacheprovider").seconds
            asked = first_marks(project, arguments)
            saved = first_marks(project, arguments, (suspect["path"], "\n".join(lines)))
            rounds.append((whole, alone, asked, saved))
        file.write_text(text, encoding="utf-8")
        row(name, *(f"{seconds:.1f} s" for seconds in medians(rounds)))


def extremes(suites):
    header("Suite", "pytest", "Faultlens", "Memory", "Disk", "`faultlens rank`")
    for label, project in suites:
        base, ours = cold(project, is_watched=True)
        rank = measure([*FAULTLENS, "rank"], project["root"], is_watched=True)
        ratio, ranking = ours.seconds / base.seconds, f"{rank.seconds:.1f} s, {rank.memory} MB"
        row(
            label,
            f"{base.seconds:.1f} s",
            f"{ratio:.2f}x",
            f"{ours.memory} MB",
            f"{ours.disk} MB",
            ranking,
        )


def main():
    parts = ("cold", "early", "hot", "wide", "fauxpy")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: the first two)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the projects here")
    parser.add_argument("--repeats", type=int, default=3, help="of cold runs and first marks")
    args = parser.parse_args()
    chosen = args.parts or parts[:2]
    if unknown := set(chosen) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        bases = {}
        if {"cold", "fauxpy"} & set(chosen):
            bases = cold_runs(folder, "fauxpy" in chosen, args.repeats)
        if "early" in chosen:
            early_results(folder, bases, args.repeats)
        suites = []
        if "hot" in chosen:
            suites.append(("10^9 statements", prepared(folder, "hot", workloads.hot, 10**9)))
        for modules in (50, 500) if "wide" in chosen else ():
            label = f"{1000 * modules:,} lines, {100 * modules:,} tests"
            suites.append((label, prepared(folder, f"wide-{modules}", workloads.wide, modules)))
        if suites:
            extremes(suites)


if __name__ == "__main__":
    main()
