"""The `faultlens/state` notification: all that views and a status bar show, ready to display.

`client-vscode/src/protocol.ts` describes the same shapes.
"""

from typing import Any

from faultlens.engine.live.locating import Spot
from faultlens.engine.live.marks import Board, Mark, short_key
from faultlens.engine.report import FailingTest, Link
from faultlens.lsp import offers, wording
from faultlens.lsp.folder import Folder
from faultlens.lsp.remedies import remedies
from faultlens.store.dismissals import Dismissal, DismissedFunction, MutedTest

Json = dict[str, Any]

_MOST_TESTS = 200  # In one group. Beyond that they are only counted.


def folder_state(folder: Folder) -> Json:
    session, board = folder.session, folder.board
    problem = session.problem
    return {
        "uri": folder.uri,
        "name": folder.name,
        "status": session.status,
        "activity": session.activity and wording.activity(session.activity),
        "problem": problem and {"text": str(problem), "actions": remedies(problem.code)},
        "rankers": session.rankers,
        "refined": session.results.refined is not None,
        "focus": [wording.short_test_name(name) for name in session.settings.focus],
        "setAside": [_set_aside(entry, board) for entry in session.results.dismissals],
        "results": board and _results(folder, board),
    }


def _results(folder: Folder, board: Board) -> Json:
    report = board.report
    tests = {test.name: test for test in report.failing}
    grouped = {name for group in report.groups for name in group.tests}
    others = [test for test in report.failing if test.name not in grouped and not test.muted]
    return {
        "ranker": report.ranker,
        "verdicts": wording.verdicts(report.tests),
        "failed": report.tests.failed,
        "provisional": report.provisional,
        "notes": report.notes,
        "marks": [_mark(folder, mark) for mark in board.marks],
        "groups": [
            {
                "testCount": len(group.tests),
                "tests": [
                    _test(tests[name]) for name in group.tests[:_MOST_TESTS] if name in tests
                ],
                "suspects": [_mark(folder, mark) for mark in marks],
            }
            for group, marks in board.groups
        ],
        "otherTests": [_test(test) for test in others[:_MOST_TESTS]],
    }


def _mark(folder: Folder, mark: Mark) -> Json:
    suspect = mark.suspect
    return {
        "key": mark.key,
        "rank": mark.rank,
        "grade": mark.grade,
        "title": wording.title(mark),
        "percent": wording.percent(mark),
        "reason": suspect.reason,
        "details": [detail for detail in suspect.details if detail != suspect.reason],
        "values": [
            {"name": note.name, "failing": note.failing, "passing": note.passing}
            for note in suspect.values
        ],
        **_place(folder, mark.spot),
        "lastLine": mark.spot.span.end_line - 1,
        "chain": [_link(folder, *step) for step in mark.chain],
        "divergence": mark.divergence and _link(folder, *mark.divergence),
        "can": {
            "openTest": offers.can_open(folder, offers.failing_test(folder, mark)),
            "debugTest": offers.can_debug(offers.failing_test(folder, mark)),
            "dismissFunction": offers.has_named_function(mark),
            "tryEdit": suspect.edit is not None,
        },
    }


def _place(folder: Folder, spot: Spot) -> Json:
    return {
        "location": folder.location(spot),
        "place": wording.place(spot),
        "code": wording.one_line(spot.code),
    }


def _link(folder: Folder, link: Link, spot: Spot | None) -> Json:
    edited = {"location": None, "place": link.span.path.rpartition("/")[2], "code": None}
    # A node shows its code anyway, so the label keeps only what it adds.
    label = link.label.split(spot.code[:40] or "\n")[0].rstrip(": ") if spot else link.label
    return {"label": label, **(_place(folder, spot) if spot else edited)}


def _test(test: FailingTest) -> Json:
    return {
        "name": test.name,
        "label": wording.short_test_name(test.name),
        "summary": wording.one_line(test.message.strip().partition("\n")[0], 120) or test.kind,
        "message": test.message[:1000],
        "flaky": test.flaky,
    }


def _set_aside(entry: Dismissal, board: Board | None) -> Json:
    if isinstance(entry, MutedTest):
        kind, label, place = "test", wording.short_test_name(entry.name), "muted"
    elif isinstance(entry, DismissedFunction):
        kind, label, place = "function", entry.name, entry.path
    else:
        spot = board and board.dismissed_lines.get(entry)
        kind, label = "line", "".join(entry.text.split("\n")[entry.line - 1 : entry.line])
        place = wording.place(spot) if spot else entry.path + (", edited since" if board else "")
    return {"key": short_key(entry), "kind": kind, "label": wording.one_line(label), "place": place}
