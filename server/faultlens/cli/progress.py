"""Pytest's output on standard error, and below it a progress bar if that is a terminal."""

import os
import re
import sys
import threading
from typing import TYPE_CHECKING, Self

from faultlens.cli.terminal import printable
from faultlens.engine.report import Progress

if TYPE_CHECKING:
    import rich.progress

_STAGES = {
    "collecting": "Collecting tests",
    "testing": "Running tests",
    "refining": "Looking closer",
    "ranking": "Ranking",
}
# A project may force pytest's colours on. They would be noise once spelled out.
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


class RunDisplay:
    """Its methods may be called from any thread."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._wants_bar = not quiet and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._bar: rich.progress.Progress | None = None
        self._unfinished_line: list[str] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if any(self._unfinished_line):
            self.output("\n")
        with self._lock:
            self._wants_bar = False
            if self._bar:
                self._bar.stop()

    def output(self, text: str) -> None:
        if self._quiet:
            return
        finished, newline, rest = text.rpartition("\n")
        with self._lock:
            if newline:
                self._write("".join((*self._unfinished_line, finished, newline)))
                self._unfinished_line.clear()
            self._unfinished_line.append(rest)

    def progress(self, progress: Progress) -> None:
        with self._lock:
            # Starting the bar imports rich, which should not hold up the start of pytest.
            if not self._wants_bar or (not self._bar and progress.stage == "collecting"):
                return
            self._bar = self._bar or _start_bar()
            count = f"{progress.done}/{progress.total}" if progress.stage == "testing" else ""
            task = self._bar.tasks[0]
            task.total, task.finished_time = progress.total or None, None
            self._bar.update(
                task.id,
                description=_STAGES[progress.stage],
                completed=progress.done,
                count=count if progress.total else "",
                failed=f"{progress.failed} failed" if progress.failed else "",
            )

    def _write(self, lines: str) -> None:
        text = printable(_COLOURS.sub("", lines).replace("\r\n", "\n"))
        if self._bar:
            self._bar.console.out(text, end="", highlight=False)
        else:
            print(text, end="", file=sys.stderr, flush=True)


def _start_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TextColumn("{task.fields[failed]}", style="red"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None, count="", failed="")
    bar.start()
    return bar
