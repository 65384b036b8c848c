"""Reports on the screen: steady under the cursor, and placed in files as they are saved."""

import pytest

from faultlens.engine.live.debugging import pytest_args_for
from faultlens.engine.live.results import Results
from faultlens.engine.report import Counts, Report, Span, Suspect
from faultlens.engine.settings import Settings

TEXT = "a()\nb()\nc()\nd('é')\n"


def report(*lines, provisional=False, reason="early", path="m.py"):
    suspects = tuple(
        Suspect(span=Span(path, n, 0, n, 3), function="", score=-rank, reason=reason)
        for rank, n in enumerate(lines)
    )
    return Report(
        ranker="fused",
        tests=Counts(failed=len(lines)),
        suspects=suspects,
        provisional=provisional,
        sources={path: TEXT},
    )


def order(results):
    return [mark.spot.span.line for mark in results.board.ranked]


@pytest.fixture
def reading_the_second(tmp_path):
    results = Results(tmp_path, {tmp_path / "m.py": TEXT})
    results.refine(report(1, 2, 3, provisional=True))
    results.move_cursor(tmp_path / "m.py", 2)
    return results


def test_a_new_order_waits_until_the_cursor_leaves(reading_the_second, tmp_path):
    results = reading_the_second
    results.refine(report(3, 2, 1, provisional=True))
    results.refine(report(2, 4, 1, reason="refined"))
    assert order(results) == [1, 2, 3]
    assert results.under_cursor.suspect.reason == "refined"
    assert not results.move_cursor(tmp_path / "m.py", 3)
    assert results.move_cursor(tmp_path / "m.py", 5)
    assert order(results) == [2, 4, 1]
    assert not results.board.report.provisional


@pytest.mark.parametrize("lines", [(1, 2, 4), ()], ids=["only later ranks change", "all pass"])
def test_nothing_waits_without_need(reading_the_second, lines):
    reading_the_second.refine(report(*lines))
    assert order(reading_the_second) == list(lines)


@pytest.mark.parametrize(
    ("path", "data", "lines"),
    [
        ("m.py", TEXT.replace("\n", "\r\n").encode("utf-8-sig"), [1, 4]),
        ("m.py", ("# coding: latin-1\n" + TEXT).encode("latin-1"), [2, 5]),
        ("m.c", b"/* \xe9 */\n" + TEXT.encode(), [2, 5]),
        ("m.py", b"\xff\xfe", []),
        ("../m.py", TEXT.encode(), []),
    ],
)
def test_files_on_disk(tmp_path, path, data, lines):
    (root := tmp_path / "root").mkdir()
    (root / path).write_bytes(data)
    results = Results(root, {})
    results.show(report(1, 4, path=path))
    assert order(results) == lines


def test_debugging_keeps_the_options_and_selects_one_test(tmp_path):
    (tmp_path / "tests").mkdir()
    settings = Settings(pytest_args=("-q", "tests", "--rootdir", "tests", "-o", "addopts="))
    test = "tests/test_a.py::test_b[x y]"
    options = ["-q", "--rootdir", "tests", "-o", "addopts="]
    assert pytest_args_for(tmp_path, settings, test) == [*options, test]
    assert pytest_args_for(tmp_path, Settings(), "t.py::test[${env:HOME}]") == ["t.py::test"]
