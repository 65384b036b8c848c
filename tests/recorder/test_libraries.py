"""Libraries that change how code is loaded or run."""

import pytest

from projects import Recorded, interpreter, plain_verdicts, write

pytestmark = pytest.mark.slow

FILES = {
    "lib.py": """
        import anyio

        def half(x):
            return x // 2

        async def pause():
            await anyio.sleep(0)
            return "awake"

        def relay(switch):
            switch()
            return "relayed"

        def adder(n):
            def add(x):
                return x + n
            return add

        def size(path):
            with open(path) as file:
                return len(file.read())
    """,
    "fast.py": """
        import numba

        @numba.njit
        def total(n):
            result = 0
            for i in range(n):
                result += i
            return result

        def _double(x):
            return 2 * x

        double = numba.njit(_double)

        def both(n):
            return double(total(n))
    """,
    "checked.py": "def name(x: int) -> str:\n    return x\n",
    "late.py": "def value():\n    return 'late'\n",
    "pytest.ini": "[pytest]\naddopts = --typeguard-packages=checked\n",
    "test_it.py": """
        import datetime, subprocess, sys, cloudpickle, greenlet, pytest, time_machine
        from hypothesis import given, settings, strategies
        import checked, fast, lib

        @settings(database=None, derandomize=True)
        @given(strategies.integers())
        def test_hypothesis(x):
            assert 2 * lib.half(x) == x

        @pytest.mark.asyncio
        async def test_asyncio():
            assert await lib.pause() == "awake"

        @pytest.mark.anyio
        @pytest.mark.parametrize("anyio_backend", ["trio"])
        async def test_anyio():
            assert await lib.pause() == "awake"

        def test_greenlets():
            main = greenlet.getcurrent()
            one, other = (greenlet.greenlet(lib.relay) for _ in range(2))
            one.switch(main.switch), other.switch(main.switch)
            assert one.switch() == other.switch() == "relayed"

        def test_jit():
            assert fast.both(4) == 12

        def test_import_hook():
            checked.name(1)

        def test_pickled_by_value():
            load = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(1))"
            data = cloudpickle.dumps(lib.adder(2))
            assert int(subprocess.check_output([sys.executable, "-Ic", load], input=data)) == 3

        def test_fake_files(fs):
            fs.create_file("/data", contents="four")
            assert lib.size("/data") == 4

        def test_clock():
            with time_machine.travel(datetime.datetime(1999, 1, 1), tick=False):
                import late
                assert late.value()

        attempts = []
        @pytest.mark.flaky(reruns=1)
        def test_retried():
            attempts.append(lib.half(2))
            assert len(attempts) == 2

        @pytest.mark.forked
        def test_forked():
            assert lib.half(4) == 3

        def test_subtests(subtests):
            for n in (2, 3):
                with subtests.test(n=n):
                    assert 2 * lib.half(n) == n

        def test_skipped_subtest(subtests):
            with subtests.test():
                pytest.skip()
    """,
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root, python = write(tmp_path_factory.mktemp("libraries"), FILES), interpreter("libraries")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
        return Recorded(root, python=python), plain_verdicts(root, python=python)


def test_the_verdicts_are_plain_pytests(runs):
    recorded, plain = runs
    assert recorded.verdicts == plain
    failing = {name.partition("::")[2] for name in plain if plain[name] != "passed"}
    assert failing == {"test_hypothesis", "test_import_hook", "test_forked", "test_subtests"}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("test_hypothesis", "return x // 2"),
        ("test_asyncio", 'return "awake"'),
        ("test_anyio[trio]", 'return "awake"'),
        ("test_jit", "return double(total(n))"),
        ("test_fake_files", "return len(file.read())"),
        ("test_clock", "return 'late'"),
        ("test_forked", "return x // 2"),
        ("test_subtests", "return x // 2"),
    ],
)
def test_the_work_is_recorded(runs, name, line):
    assert line in runs[0].covered(name)


def test_each_greenlet_has_its_own_frames(runs):
    assert runs[0]["test_greenlets"].trace.frames.tolist() == [0, 0, 0, 1, 1, 1]


def test_what_cannot_be_recorded_is_named(runs):
    assert "Not recorded in fast.py, being JIT-compiled: _double, total." in runs[0].notes
    assert "checked.py was not recorded: TypeguardLoader transforms it" in runs[0].notes
