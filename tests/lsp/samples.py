"""A project whose fault is on line 5 of grades.py, which only the failing test runs."""

SOURCE = """\
def grade(score):
    if score >= 90:
        return "A"
    if score >= 80:
        return "C😀é"
    return "F"


def label(score):
    if score >= 80:
        return "C😀é"
"""
FIXED = SOURCE.replace('"C😀é"', '"B"', 1)
FAULT = ("grades.py", 5)

GRADES = {
    "grades.py": SOURCE,
    "test_grades.py": """
        from grades import grade

        def test_a():
            assert grade(95) == "A"

        def test_b():
            assert grade(85) == "B"

        def test_f():
            assert grade(5) == "F"
    """,
}

# It hangs until a file appears, and tells which process is waiting.
WAITING_TEST = """
    import os, pathlib, time

    def test_waits():
        pathlib.Path("pid.tmp").write_text(str(os.getpid()))
        os.replace("pid.tmp", "pid")
        while not os.path.exists("go"):
            time.sleep(0.02)
"""

SECOND_FAULT = {
    "other.py": "def double(x):\n    return x\n",
    "test_other.py": "from other import double\n\ndef test_double():\n    assert double(2) == 4\n",
}
