"""Young garbage goes after each test, and old garbage as often as Python itself would take it."""

import pytest

from projects import PYTHONS, Recorded, interpreter, write

CYCLES = """
    import gc, weakref, pytest

    class Ring:
        def __init__(self):
            self.itself = self

    rings, full = [], []
    gc.callbacks.append(lambda phase, info: info["generation"] == 2 and full.append(phase))
"""


def failures(root, python, tests):
    write(root, {"test_it.py": CYCLES + tests})
    recorded = Recorded(root, python=interpreter(python))
    return [test.message for test in recorded.report.failing]


@pytest.mark.parametrize("python", PYTHONS)
def test_what_a_test_leaks_is_gone_before_the_next(tmp_path, python):
    tests = """
    def test_leaks():
        gc.collect()
        rings.append(weakref.ref(Ring()))

    def test_next():
        assert rings[0]() is None
    """
    assert failures(tmp_path, python, tests) == []


@pytest.mark.parametrize("python", PYTHONS)
def test_small_tests_bring_on_no_full_collection(tmp_path, python):
    tests = """
    def test_first():
        gc.collect()
        full.clear()

    @pytest.mark.parametrize("n", range(150))
    def test_small(n):
        rings.append([[] for _ in range(2500)])

    def test_last():
        assert not full
    """
    assert failures(tmp_path, python, tests) == []


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("first", ["pass", "usual.append(gc.get_threshold())"])
def test_a_project_sees_its_own_thresholds(tmp_path, python, first):
    tests = f"""
    import subprocess, sys
    usual = []
    def test_first(): {first}
    def test_second(): pass

    def test_default():
        program = [sys.executable, "-I", "-c", "import gc; print(gc.get_threshold())"]
        assert {{*usual, gc.get_threshold()}} == {{eval(subprocess.check_output(program))}}

    def test_sets(): gc.set_threshold(5000, 50, 100)
    def test_between(): pass
    def test_kept(): assert gc.get_threshold() == (5000, 50, 100)
    """
    assert failures(tmp_path, python, tests) == []


@pytest.mark.parametrize("python", PYTHONS)
def test_old_garbage_does_not_pile_up(tmp_path, python):
    tests = """
    @pytest.mark.parametrize("n", range(60))
    def test_large(n):
        ring = Ring()
        ring.load = [[] for _ in range(30_000)]
        rings.append(weakref.ref(ring))

    def test_last():
        assert sum(ring() is not None for ring in rings) < 20
    """
    assert failures(tmp_path, python, tests) == []


LIBRARY = {"lib.py": "def halve(n):\n    if n:\n        n //= 2\n    return n\n"}


@pytest.mark.parametrize("python", PYTHONS)
def test_probes_leave_the_collector_and_no_module_behind(tmp_path, python):
    tests = """
    def test_objects():
        import lib, subprocess, sys
        assert lib.halve(4) == 2
        assert "faultlens_recorder.probes" not in [type(o).__module__ for o in gc.get_objects()]
        assert not [name for name in sys.modules if "ctypes" in name]
        check = "import lib, sys; assert not [name for name in sys.modules if 'ctypes' in name]"
        subprocess.run([sys.executable, "-c", check], check=True)

    def test_audit():
        import sys
        events = []
        sys.addaudithook(lambda event, _: events.append(event))
        import other
        assert "import" in events and not [event for event in events if "ctypes" in event]

    def test_own_ctypes():
        import ctypes
        assert ctypes.pointer(ctypes.c_int(3))[0] == 3
    """
    assert failures(write(tmp_path, LIBRARY | {"other.py": "x = 1"}), python, tests) == []


def test_a_python_without_ctypes_is_recorded(tmp_path, monkeypatch):
    hiding = write(tmp_path / "hiding", {"ctypes.py": "raise ImportError('not built')"})
    monkeypatch.setenv("PYTHONPATH", str(hiding))
    files = LIBRARY | {"test_it.py": "import lib\ndef test(): assert lib.halve(4) == 1"}
    report = Recorded(write(tmp_path / "project", files)).report
    assert {suspect.span.line for suspect in report.suspects} >= {2, 3, 4}
