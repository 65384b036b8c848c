"""Compare every test's verdict under Faultlens with plain pytest's, on the bugs' fixed releases.

Each release runs with the manifest's arguments. The newest one of each project also runs with
none, under the project's own configuration. The suites have no network but loopback (Linux only).
"""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from faultlens.store.runs import load_run

sys.path.insert(0, str(Path(__file__).with_name("bugs")))
from checkout import checkout, load

PLUGIN = Path(__file__).resolve().with_name("plugin")
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def offline(command, project, **variables):
    path = os.pathsep.join([str(Path(project["python"]).parent), os.environ["PATH"]])
    return subprocess.run(
        [*OFFLINE, *command],
        cwd=project["root"],
        env=os.environ | variables | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def plain(project, arguments):
    file = Path(project["root"]).with_name("verdicts.json")
    file.unlink(missing_ok=True)
    command = [project["python"], "-m", "pytest", "-p", "plain_verdicts", *arguments]
    done = offline(command, project, PLAIN_VERDICTS=str(file), PYTHONPATH=str(PLUGIN))
    if done.returncode not in range(6) or not (done.stdout + done.stderr):
        sys.exit(f"pytest could not be started: {done.stderr}")
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def recorded(project, arguments):
    root = Path(project["root"])
    (root / ".faultlens/cache/run.bin").unlink(missing_ok=True)
    options = ["--budget", "0", "--ranker", "ochiai", "-q"]
    done = offline([sys.executable, "-m", "faultlens", "run", *options, "--", *arguments], project)
    run = load_run(root)
    return {test.name: test.verdict for test in run.tests} if run else {}, done.stderr.strip()


def compare(project, arguments):
    """How many tests there are, and a line for each that differs."""
    expected, (found, message) = plain(project, arguments), recorded(project, arguments)
    if not found:  # Where pytest could run no test, a refusal is the same verdict.
        has_run = any("::" in name for name in expected)
        return 0, [f"no recording: {message}"] if has_run else []
    # An id that holds an address or the time differs in every process.
    shared = expected.keys() & found.keys()
    unshared = [
        sorted((name.partition("[")[0], side[name]) for name in side.keys() - shared)
        for side in (expected, found)
    ]
    differences = [
        f"{name}: {found[name]}, not {expected[name]}"
        for name in sorted(shared)
        if found[name] != expected[name]
    ]
    if unshared[0] != unshared[1]:
        differences.append(f"only plain: {unshared[0][:3]}; only recorded: {unshared[1][:3]}")
    return len(expected), differences


def version(release):
    return [int(part) for part in release.partition("==")[2].split(".") if part.isdecimal()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="GLOB", default="*", help="releases, as NAME==VERSION")
    args = parser.parse_args()
    manifest = load()
    bug_of = {bug["fixed"]: bug["id"] for bug in manifest["bugs"]}
    newest = {name.partition("==")[0]: name for name in sorted(bug_of, key=version)}.values()
    suites = tests = wrong = 0
    for release in fnmatch.filter(bug_of, args.only):
        with tempfile.TemporaryDirectory() as scratch:
            project = checkout(manifest, bug_of[release], Path(scratch, "project"), fixed=True)
            for arguments in [project["pytest_args"], *([[]] if release in newest else [])]:
                count, differences = compare(project, arguments)
                label = release if arguments else f"{release}, no arguments"
                print(f"{label:42} {count:6} tests, {len(differences)} differ", flush=True)
                for line in differences:
                    print(f"    {line}", flush=True)
                suites, tests, wrong = suites + 1, tests + count, wrong + len(differences)
    print(f"{suites} suites, {tests} tests, {wrong} differences")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
