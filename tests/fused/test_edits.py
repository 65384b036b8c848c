import subprocess

import pytest

from faultlens.store.runs import load_run
from projects import run, write

GOOD = """\
def price(count):
    base = count * 10
    fee = 5
    if count > 2:
        fee = 0
    tax = base // 5
    return base + fee + tax
"""
TEST = "from shop import price\ndef test_price(): assert price(3) == 36"
BAD = GOOD.replace("// 5", "// 4").replace("count * 10", "10 * count")


def edited_lines(root):
    stored = load_run(root)
    return {stored.program.statements[statement].line for statement in stored.edited}


def test_edits_count_from_when_the_test_last_passed(tmp_path):
    run(write(tmp_path, {"shop.py": GOOD, "test_shop.py": TEST}))
    run(write(tmp_path, {"shop.py": BAD}))
    assert edited_lines(tmp_path) == {2, 6}
    run(write(tmp_path, {"shop.py": "# A note.\n" + BAD.replace("fee = 5", "fee = 6")}))
    assert edited_lines(tmp_path) == {3, 4, 7}


def test_removed_code_marks_its_neighbours(tmp_path):
    run(write(tmp_path, {"shop.py": GOOD, "test_shop.py": TEST}))
    run(write(tmp_path, {"shop.py": GOOD.replace("    if count > 2:\n        fee = 0\n", "")}))
    assert edited_lines(tmp_path) == {3, 4}


def test_undoing_an_edit_tells_the_faulty_one_from_the_harmless(tmp_path):
    run(write(tmp_path, {"shop.py": GOOD, "test_shop.py": TEST}))
    best = run(write(tmp_path, {"shop.py": BAD}), budget=60).suspects[0]
    assert (best.span.line, best.edit.replacement) == (6, "    tax = base // 5")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_without_an_earlier_run_the_git_diff_counts(tmp_path, line_end):
    root = tmp_path / "package"
    write(root, {"shop.py": GOOD.replace("\n", line_end).encode(), "test_shop.py": TEST})
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    run(write(root, {"shop.py": BAD.replace("\n", line_end).encode()}))
    assert edited_lines(root) == {2, 6}


def test_a_second_failure_keeps_the_first_ones_edit(tmp_path):
    tests = TEST + "\ndef test_none(): assert price(0) == 5"
    run(write(tmp_path, {"shop.py": GOOD, "test_shop.py": tests}))
    first = GOOD.replace("// 5", "// 4")
    run(write(tmp_path, {"shop.py": first}))
    assert run(write(tmp_path, {"shop.py": first.replace("fee = 5", "fee = 6")})).tests.failed == 2
    assert edited_lines(tmp_path) == {3, 6}


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        ("SIZE = 3", "SIZE"),
        ("if __name__:\n    SIZE = 3", "SIZE"),
        ("class Page:\n    class Limits:\n        SIZE = 3", "Page.Limits.SIZE"),
        ("import enum\nclass Page(enum.IntEnum):\n    SIZE = 3", "Page.SIZE"),
    ],
)
def test_an_edited_constant_stays_ahead_of_its_reader(tmp_path, definition, use):
    source = f"{definition}\ndef page(items):\n    return items[: {use} + 0]\n"
    test = "from pages import page\ndef test(): assert page('abcdef') == 'abc'"
    run(write(tmp_path, {"pages.py": source, "test_pages.py": test}))
    best = run(write(tmp_path, {"pages.py": source.replace("3", "4")}), budget=60).suspects[0]
    assert best.span.line == definition.count("\n") + 1
