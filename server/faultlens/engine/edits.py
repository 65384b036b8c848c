"""What the user changed: since the failing tests last passed, or else since the last commit."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from faultlens.program.changes import changed_statements, earlier_lines
from faultlens.program.model import SourceFile
from faultlens.store.baseline import Baseline, load_baseline, save_baseline
from faultlens.traces.model import Run

_MOST_STATEMENTS = 30
_MOST_FILES = 50  # More is a change of branch, which says little about the fault.


def with_edits(root: Path, previous: Run | None, run: Run) -> Run:
    failing = {test.name for test in run.tests if test.verdict == "failed"}
    if not failing:
        return run
    passed = (
        {test.name for test in previous.tests if test.verdict == "passed"} if previous else set()
    )
    baseline = load_baseline(root)
    holds = bool(baseline.tests & failing)
    # An older failure keeps its baseline, unless so much has changed since that it says little.
    if holds and failing & passed and len(_edited(run, baseline)) <= _MOST_STATEMENTS:
        baseline = Baseline(baseline.texts, baseline.tests | (failing & passed))
    elif previous and failing & passed:
        texts = {file.path: file.text for file in previous.program.files if not file.is_test}
        baseline = Baseline(texts, frozenset(failing & passed))
    elif not holds:
        baseline = Baseline(_committed_texts(root, {file.path for file in run.program.files}))
    save_baseline(root, baseline)
    return replace(run, edited=_edited(run, baseline))


def _edited(run: Run, baseline: Baseline) -> tuple[int, ...]:
    return tuple(
        offset + index
        for offset, file, text in _edited_files(run, baseline)
        for index in changed_statements(text, file)
    )


def before_edits(root: Path, run: Run) -> dict[int, str]:
    """What the lines of each edited statement were, where that is clear; "" for a new one."""
    baseline = load_baseline(root) if run.edited else Baseline()
    return {
        offset + index: lines
        for offset, file, text in _edited_files(run, baseline)
        for index, lines in earlier_lines(text, file).items()
    }


def _edited_files(run: Run, baseline: Baseline) -> Iterator[tuple[int, SourceFile, str]]:
    files = zip(run.program.offsets.tolist(), run.program.files, strict=False)
    edited = [
        (o, f) for o, f in files if not f.is_test and baseline.texts.get(f.path, f.text) != f.text
    ]
    if len(edited) <= _MOST_FILES:
        yield from ((offset, file, baseline.texts[file.path]) for offset, file in edited)


def _committed_texts(root: Path, paths: set[str]) -> dict[str, str]:
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return {}
    changed = _git(root, "diff", "--name-only", "--relative", "--no-renames", "-z", "HEAD", "--")
    new = (
        _git(root, "ls-files", "--others", "--exclude-standard", "-z")
        if changed is not None
        else ""
    )
    wanted = sorted(paths.intersection(f"{changed or ''}\0{new or ''}".split("\0")))
    if len(wanted) > _MOST_FILES:
        return {}
    return {path: _git(root, "cat-file", "blob", f"HEAD:./{path}") or "" for path in wanted}


def _git(root: Path, *arguments: str) -> str | None:
    try:
        return subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8-sig",
            errors="replace",
            timeout=5,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
