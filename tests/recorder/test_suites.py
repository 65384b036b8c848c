"""Kinds of test. The verdicts are plain pytest's, and work counts for the right test."""

import pytest

from projects import PYTHONS, Recorded, interpreter, plain_verdicts, write

LIBRARY = '''
    """The module's docstring.

    >>> double(2)
    5
    """
    import functools, inspect, sys, warnings

    _table = {}

    def double(x):
        """Twice as much."""
        return 2 * x

    def connect():
        return "connection"

    def on_request():
        return "asked for"

    def broken():
        raise ValueError("broken")

    def costly(x):
        return x + 100

    @functools.lru_cache(maxsize=None)
    def cached(x):
        return costly(x)

    def build(x):
        return x + 200

    def remembered(x):
        if x not in _table:
            _table[x] = build(x)
        return _table[x]

    def look(a, *, b=1):
        c = a
        for d in range(2):
            try:
                continue
            finally:
                pass
        return sorted(locals()), sys._getframe(1).f_code.co_name, inspect.currentframe().f_lineno

    def deprecated():
        warnings.warn("old", DeprecationWarning, stacklevel=2)

    def forever(n):
        return forever(n + 1)

    def spin(n):
        total = 0
        for i in range(n):
            total += i
        return total

    def finish(total):
        return total + 1

    class Point:
        x: int = 0
        def __repr__(self):
            return "a point"
        def __eq__(self, other):
            return False
'''
KINDS = """
    import os, random, unittest, pytest, lib

    @pytest.fixture(scope="module")
    def connection():
        return lib.connect()

    @pytest.fixture(scope="session")
    def dynamic():
        return lib.on_request()

    @pytest.fixture
    def bad_setup():
        lib.broken()

    @pytest.fixture
    def bad_teardown():
        yield
        lib.broken()

    def test_first_user(connection, dynamic): pass
    def test_no_user(): pass
    def test_later_user(connection, request):
        request.getfixturevalue("dynamic")
    def test_setup_error(bad_setup): pass
    def test_teardown_error(bad_teardown): pass

    def test_cache_miss():
        lib.cached(1), lib.remembered(1)
    def test_cache_hit():
        lib.cached(1), lib.remembered(1)
    def test_failing_cache_hit():
        assert lib.cached(1) + lib.remembered(1) == 0

    @pytest.mark.xfail
    def test_xfail():
        lib.broken()
    @pytest.mark.xfail
    def test_xpass(): pass
    @pytest.mark.xfail(strict=True)
    def test_strict_xpass():
        lib.double(1)
    def test_skip():
        pytest.skip()

    @pytest.mark.parametrize("text", ["a::b", "é\\n[x]", "", "\\udc80", "a b/c"])
    def test_odd_ids(text):
        assert text

    def test_report():
        assert lib.Point() == lib.Point()

    class Case(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            lib.connect()
        def test_a(self): pass
        def test_b(self):
            self.assertEqual(lib.double(1), 3)
        def test_subtests(self):
            for n in range(3):
                with self.subTest(n=n):
                    self.assertNotEqual(lib.double(n), 2)
        @unittest.expectedFailure
        def test_unexpected_success(self): pass
"""
SELF_INSPECTION = """
    import builtins, gc, inspect, os, pickle, sys, time, tracemalloc, warnings, pytest, lib
    from unittest import mock

    def test_metadata():
        assert lib.__doc__.startswith("The module") and lib.double.__doc__ == "Twice as much."
        assert inspect.getsource(lib.connect) == 'def connect():\\n    return "connection"\\n'
        assert str(inspect.signature(lib.look)) == "(a, *, b=1)"
        assert lib.Point.__annotations__ == {"x": int}
        assert lib.double.__code__.co_filename == lib.__file__
        assert not [name for name in [*vars(lib), *vars(lib.Point)] if "faultlens" in name]

    def test_frames():
        last_line = lib.look.__code__.co_firstlineno + 7
        assert lib.look(1) == (["a", "b", "c", "d"], "test_frames", last_line)

    def test_stack_level():
        with pytest.warns(DeprecationWarning) as caught:
            lib.deprecated()
        assert caught[0].filename == __file__

    def test_pickle():
        assert pickle.loads(pickle.dumps(lib.double))(2) == 4

    def test_recursion():
        with pytest.raises(RecursionError):
            lib.forever(0)
        lib.spin(300_000)

    def test_memory():
        tracemalloc.start()
        lib.spin(50_000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 10_000

    def test_debugger():
        import bdb
        lines = []
        class Stepper(bdb.Bdb):
            def user_line(self, frame):
                if frame.f_code.co_name == "finish":
                    lines.append(frame.f_lineno)
        assert Stepper().runcall(lib.finish, 1) == 2
        assert lines == [lib.finish.__code__.co_firstlineno + 1]

    def test_patched_world(monkeypatch, tmp_path):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(time, "time", lambda: 0)
        with mock.patch("builtins.open", side_effect=OSError), mock.patch.dict(sys.modules):
            del sys.modules["lib"]
            with mock.patch("os.stat"), mock.patch("os.getcwd"), mock.patch("os.write"):
                with mock.patch.object(builtins, "id", None):
                    lib.spin(100_000)
            import late, lib as again
            assert late.value() + again.double(1) == 3
"""
CONCURRENT = """
    import _thread, asyncio, multiprocessing, os, subprocess, sys, threading, pytest, work

    def test_threads():
        gate = threading.Barrier(2)
        threads = [threading.Thread(target=work.meet, args=(gate.wait,)) for _ in range(2)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]

    def test_bare_threads():
        gate, done = threading.Barrier(2), threading.Event()
        _thread.start_new_thread(lambda: (work.meet(gate.wait), done.set()), ())
        work.meet(gate.wait)
        done.wait()

    def test_asyncio():
        assert asyncio.run(work.later()) == 1

    @pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
    def test_pool(method):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(work.square, [2]) == [5]

    def python(*words, **options):
        return subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)

    def test_module():
        assert python("-m", "tool").stdout == "9\\n"

    def test_script():
        assert python("tool.py", env={"PYTHONPATH": "."}).stdout == "9\\n"

    def test_script_error():
        done = python("tool.py", "fail")
        assert (done.returncode, done.stderr.count("File ")) == (1, 1)

    def test_light_imports():
        check = "import sys, light; print({'json', 'ast', 'typing'} & set(sys.modules))"
        assert python("-c", check).stdout == python("-I", "-c", check.replace(", light", "")).stdout

    def test_alone(): pass
"""
FILES = {
    "lib.py": LIBRARY,
    "late.py": "def value():\n    return 1\n",
    "light.py": "NAME = 'light'\n",
    "unloadable.py": "TABLE = {}\nDEFAULT = TABLE['missing']\n",
    "work.py": """
        import asyncio

        def meet(wait):
            wait()
            wait()

        async def later():
            await asyncio.sleep(0)
            return 1

        def square(x):
            return x * x
    """,
    "tool.py": """
        import sys, work

        if sys.argv[1:]:
            raise ValueError
        print(work.square(3))
    """,
    "pytest.ini": "[pytest]\naddopts = -x --doctest-modules lib.py tests\n",
    "tests/test_kinds.py": KINDS,
    "tests/test_inspection.py": SELF_INSPECTION,
    "tests/test_concurrent.py": CONCURRENT,
    "tests/test_optional.py": "import pytest\npytest.importorskip('absent')\n",
    "tests/test_import_error.py": "import unloadable\n",
}


@pytest.fixture(scope="module", params=PYTHONS)
def python(request):
    return interpreter(request.param)


@pytest.fixture(scope="module")
def root(python, tmp_path_factory):
    return write(tmp_path_factory.mktemp("suites"), FILES)


@pytest.fixture(scope="module")
def recorded(root, python):
    return Recorded(root, python=python)


def test_nothing_is_left_outside_the_store(recorded, root):
    files = {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}
    assert {name for name in files if not name.startswith(".faultlens/")} == set(FILES)
    assert not list(root.glob(".faultlens/cache/run-*"))


def test_the_verdicts_are_plain_pytests(recorded, python, tmp_path):
    assert recorded.verdicts == plain_verdicts(write(tmp_path, FILES), python=python)
    inspecting = [v for name, v in recorded.verdicts.items() if "test_inspection" in name]
    assert inspecting == ["passed"] * 8
    assert recorded.notes.startswith("pytest could not collect tests/test_import_error.py.")


def test_a_shared_fixture_counts_for_its_users_alone(recorded):
    for user in ("test_first_user", "test_later_user"):
        assert {'return "connection"', 'return "asked for"'} <= recorded.covered(user)
    assert 'return "connection"' in recorded.covered("Case::test_b")
    assert not recorded.covered("test_no_user")


def test_cached_work_counts_for_later_tests(recorded):
    for user in ("test_cache_miss", "::test_cache_hit", "test_failing_cache_hit"):
        assert {"return x + 100", "return x + 200"} <= recorded.covered(user)


def test_a_cached_property_counts_for_later_users_of_the_same_object(tmp_path):
    files = {
        "prices.py": """
            from functools import cached_property
            class Prices:
                def __init__(self):
                    self.base = 2
                @cached_property
                def table(self):
                    return {"tea": self.base + 1}
            SHARED = Prices()
            def price(item):
                return SHARED.table[item]
        """,
        "test_prices.py": """
            from prices import SHARED, Prices, price
            def test_first():
                assert price("tea")
            def test_through_the_product():
                assert price("tea")
            def test_directly():
                assert SHARED.table == {}
            def test_another_object():
                assert Prices().base.table
        """,
    }
    recorded = Recorded(write(tmp_path, files))
    users = [t.name for t in recorded.run.tests if "def table(self):" in recorded.covered(t.name)]
    assert [name.partition("::test_")[2] for name in users] == [
        "first",
        "through_the_product",
        "directly",
    ]


def test_errors_in_fixtures_and_imports_are_traced(recorded):
    for name in ("test_setup_error", "test_teardown_error"):
        assert recorded.order(name)[-1] == 'raise ValueError("broken")'
    assert recorded.order("test_import_error.py")[-1] == "DEFAULT = TABLE['missing']"


def test_a_failure_is_described_as_pytest_does(recorded):
    failure = recorded["test_report"].failure
    assert "assert a point == a point" in failure.message
    assert failure.check.strip() == "assert lib.Point() == lib.Point()"
    assert recorded["test_setup_error"].failure.exception == "ValueError"


def test_reporting_a_failure_is_no_part_of_its_trace(recorded):
    assert recorded.order("test_report") == ["def __eq__(self, other):", "return False"]


def test_a_doctest_in_the_product_is_traced(recorded):
    assert recorded["lib.py::lib"].failure.kind == "assertion"
    assert "return 2 * x" in recorded.covered("lib.py::lib")


def test_tests_that_patch_or_measure_are_covered(recorded):
    assert {"total += i", "return 1", "return 2 * x"} <= recorded.covered("test_patched_world")
    assert "return total" in recorded.covered("test_memory")
    assert recorded.order("test_memory").count("total += i") > 100
    assert "return total" in recorded.covered("test_recursion")


@pytest.mark.parametrize("name", ["::test_threads", "test_bare_threads"])
def test_each_thread_has_its_own_frames(recorded, name):
    trace = recorded[name].trace
    assert trace.frames.tolist() == [0, 0, 0, 1, 1, 1]
    assert trace.callers.tolist() == [-1, -1]


def test_work_in_other_processes_belongs_to_the_test_that_started_them(recorded):
    for name in ("[fork]", "[spawn]", "[forkserver]"):
        assert recorded.order(name) == ["def square(x):", "return x * x"]
    for name in ("test_module", "test_script"):
        assert recorded.order(name)[-3:] == ["print(work.square(3))", *recorded.order("[fork]")]
    assert "raise ValueError" in recorded.covered("test_script_error")
    assert not recorded.covered("test_alone")


def test_workers_record_what_one_process_does(recorded, root, python):
    spread = Recorded(root, "-p", "xdist", "-n", "2", "--dist", "loadfile", python=python)
    assert spread.verdicts == recorded.verdicts
    for name in ("test_later_user", "[spawn]", "Case::test_b", "test_failing_cache_hit"):
        assert spread.covered(name) == recorded.covered(name)
