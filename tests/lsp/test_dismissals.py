"""What the user sets aside lasts, and never lands on another line."""

import pytest

from faultlens.engine.dismissals import dismiss, dismissed_statements, muted_tests, restore
from faultlens.errors import FaultlensError
from faultlens.program.model import Function, Program, SourceFile, Statement
from faultlens.store.dismissals import DismissedLine, MutedTest, dismissals_path

TEXT = "def f():\n    return 1\ndef g():\n    return 1\n"
# As the first release wrote it. Every later one must read it.
VERSION_1 = """{"version": 1, "dismissals": [
  {"type": "line", "path": "a.py", "line": 2, "end_line": 2,
   "text": "def f():\\n    return 1\\ndef g():\\n    return 1\\n"},
  {"type": "function", "path": "a.py", "name": "h"},
  {"type": "test", "name": "test_a.py::test_old"}]}"""


def dismissed_lines(root, text):
    """In a program where each line is a statement of the latest `def`."""
    functions, statements = [Function("<module>")], []
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("def"):
            functions.append(Function(line[4]))
        statements.append(Statement(number, number, function=len(functions) - 1))
    files = (
        SourceFile(path, text, tuple(statements), tuple(functions)) for path in ("b.py", "a.py")
    )
    program = Program(tuple(files))
    found = dismissed_statements(root, program)
    assert {program.file(statement).path for statement in found} <= {"a.py"}
    return sorted(program.statements[statement].line for statement in found)


def store(root, data):
    dismissals_path(root).parent.mkdir(parents=True)
    dismissals_path(root).write_bytes(data)


def test_the_first_format_opens_even_as_notepad_saves_it(tmp_path):
    store(tmp_path, VERSION_1.replace("\n", "\r\n").encode("utf-8-sig"))
    assert dismissed_lines(tmp_path, "x = 0\n" + TEXT + "def h():\n    y()\n") == [3, 6, 7]
    assert muted_tests(tmp_path) == {"test_a.py::test_old"}


def test_a_dismissal_lapses_when_its_line_changes(tmp_path):
    entry = DismissedLine("a.py", 2, 2, TEXT)
    dismiss(tmp_path, entry)
    dismiss(tmp_path, entry)
    assert dismissed_lines(tmp_path, TEXT) == [2]
    assert dismissed_lines(tmp_path, TEXT.replace("1", "2", 1)) == []
    assert dismissed_lines(tmp_path, "def g():\n    return 1\n") == []
    restore(tmp_path, entry)
    assert dismissed_lines(tmp_path, TEXT) == []


@pytest.mark.parametrize(
    ("data", "complaint"),
    [(b'{"version": 2, "other": 1}', "newer"), (b'{"version": 1, "dis', "Mend"), (b"\xff", "Mend")],
)
def test_a_file_that_cannot_be_read_is_not_overwritten(tmp_path, data, complaint):
    store(tmp_path, data)
    with pytest.raises(FaultlensError, match=complaint):
        dismiss(tmp_path, MutedTest("test_a.py::test_new"))
    assert dismissals_path(tmp_path).read_bytes() == data
