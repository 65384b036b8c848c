"""The results on the screen, kept steady under the cursor and true to the text."""

from collections.abc import Mapping
from pathlib import Path

from faultlens.engine.live.locating import Locator
from faultlens.engine.live.marks import Board, Mark, in_shown_order, would_jump
from faultlens.engine.report import Report
from faultlens.store.dismissals import Dismissal


class Results:
    def __init__(self, root: Path, buffers: Mapping[Path, str]) -> None:
        self._root, self._buffers = root, buffers
        self._locator = Locator(root, buffers)
        self._cursor: tuple[Path | None, int] = (None, 0)
        self.board: Board | None = None
        self.refined: Report | None = None  # A better ranking that waits for the cursor to leave.
        self.dismissals: tuple[Dismissal, ...] = ()

    @property
    def under_cursor(self) -> Mark | None:
        return self.board.at(*self._cursor) if self.board else None

    def show(self, report: Report | None) -> None:
        self.refined = None
        self._locator = Locator(self._root, self._buffers)
        self.board = Board(report, self._locator, self.dismissals) if report else None

    def refine(self, report: Report) -> None:
        """Show a report that came unasked, without moving the suspect that the user is reading."""
        shown, mark = self.board and self.board.report, self.under_cursor
        if shown and shown.provisional and mark and would_jump(shown, report, mark):
            self.show(in_shown_order(shown, report))
            self.refined = report
        else:
            self.show(report)

    def move_cursor(self, file: Path | None, line: int) -> bool:
        """True if that let a refined ranking through."""
        self._cursor = (file, line)
        if self.refined is None or self.under_cursor:
            return False
        self.show(self.refined)
        return True

    def follow_edits(self) -> bool:
        """True if a file with marks or links has changed."""
        changed = self._locator.forget_changed()
        if changed:
            self._place()
        return changed

    def set_dismissals(self, dismissals: tuple[Dismissal, ...]) -> None:
        if dismissals != self.dismissals:
            self.dismissals = dismissals
            self._place()

    def _place(self) -> None:
        self.board = self.board and Board(self.board.report, self._locator, self.dismissals)
