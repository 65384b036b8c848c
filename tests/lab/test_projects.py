"""Reruns and trials in projects as people really set them up."""

import pytest
from coverage import CoverageData

from faultlens.store.runs import load_run
from projects import PYTHONS, interpreter, only_the_plugins_asked_for, run, write  # noqa: F401

AGES = "def is_adult(age):\n    return age > 18\n"
FAILING = "from ages import is_adult\ndef test_edge(): assert is_adult(18)\n"
MENDED = "with `age > 18` as `age >= 18`"


def mended(root):
    (trial,) = (trial for trial in load_run(root).trials if trial.description == MENDED)
    return trial.outcome, trial.checked, trial.broke


@pytest.mark.parametrize("python", PYTHONS)
def test_fixtures_doctests_and_unittest_in_several_files(tmp_path, python):
    files = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\nfilterwarnings = error",
        "ages.py": '''
            def is_adult(age):
                """
                >>> is_adult(30)
                True
                """
                return age > 18
        ''',
        "tests/conftest.py": """
            import pytest

            @pytest.fixture(scope="session")
            def folder(tmp_path_factory):
                return tmp_path_factory.mktemp("shared")
        """,
        "tests/test_a.py": """
            import pytest
            from ages import is_adult

            @pytest.mark.parametrize("age", [18, 3], ids=["é::x y", "young"])
            def test_printed(age, folder, tmp_path, capfd, monkeypatch):
                monkeypatch.chdir(tmp_path)
                print(is_adult(age))
                assert capfd.readouterr().out == f"{age >= 18}\\n"
        """,
        "tests/test_b.py": """
            import unittest
            from ages import is_adult

            def test_old(folder):
                assert is_adult(80)

            class Ages(unittest.IsolatedAsyncioTestCase):
                async def test_nearly(self):
                    self.assertFalse(is_adult(17))
        """,
    }
    report = run(write(tmp_path, files), budget=60, python=interpreter(python))
    assert report.notes == ()
    assert all(test.deep for test in load_run(tmp_path).tests)
    assert mended(tmp_path) == ("passed", 4, 0)


def test_a_failing_doctest(tmp_path):
    source = 'def double(n):\n    """\n    >>> double(3)\n    6\n    """\n    return n * 3\n'
    report = run(write(tmp_path, {"sums.py": source}), "--doctest-modules", budget=60)
    found = {trial.description: trial.outcome for trial in load_run(tmp_path).trials}
    assert (found["with `3` as `2`"], found["with `3` as `4`"]) == ("passed", "changed")
    assert [link.label for link in report.suspects[0].chain][-1] == "return n * 3"


def test_a_test_that_passes_only_once_in_a_process_is_not_blamed_on_an_edit(tmp_path):
    once = "SEEN = []\ndef test_once(): SEEN.append(is_adult(30)); assert len(SEEN) == 1"
    run(write(tmp_path, {"ages.py": AGES, "test_ages.py": FAILING + once}), budget=60)
    hopeful = [t for t in load_run(tmp_path).trials if t.outcome == "passed" and t.checked]
    assert len(hopeful) > 2
    assert [trial.description for trial in hopeful if trial.broke] == []


def test_tabs_get_the_same_trials_as_spaces(tmp_path):
    source = "def is_adult(age):\n    größe = age > 18\n    return größe\n"
    tests = FAILING + "def test_old(): assert is_adult(30)"
    found = []
    for name, indent in (("spaces", "    "), ("tabs", "\t")):
        files = {"ages.py": source.replace("    ", indent).encode(), "test_ages.py": tests}
        run(write(tmp_path / name, files), budget=60)
        found.append({(t.description, t.outcome) for t in load_run(tmp_path / name).trials})
    assert ("with `return` after it", "changed") in found[0]
    assert found[0] == found[1]


def test_a_workspace_below_the_rootdir(tmp_path):
    write(tmp_path, {"pytest.ini": "[pytest]", "app/ages.py": AGES, "app/test_ages.py": FAILING})
    run(tmp_path / "app", budget=60)
    assert mended(tmp_path / "app") == ("passed", 0, 0)


def test_the_suites_own_reports_are_kept(tmp_path):
    files = {
        "pytest.ini": "[pytest]\naddopts = --cov=ages\nlog_file = log.txt",
        "ages.py": AGES,
        "test_ages.py": FAILING + "import logging\ndef test_logs(): logging.warning('kept')",
    }
    run(write(tmp_path, files), "-p", "pytest_cov", budget=60)
    assert mended(tmp_path)[0] == "passed"
    assert "kept" in (tmp_path / "log.txt").read_text()
    data = CoverageData(tmp_path / ".coverage")
    data.read()
    assert sorted(data.lines(str(tmp_path / "ages.py"))) == [1, 2]
    data.close()


def test_a_conftest_is_set_up_after_the_suite_and_cleaned_up(tmp_path):
    files = {
        "ages.py": AGES,
        "conftest.py": """
            def log(event):
                with open("events", "a") as events:
                    print(event, file=events)

            def pytest_sessionstart(): log("start")
            def pytest_sessionfinish(): log("finish")
            def pytest_unconfigure(): log("end")
        """,
        "test_ages.py": FAILING + "import time\ndef test_slow(): time.sleep(2)",
    }
    run(write(tmp_path, files), budget=60)
    assert (tmp_path / "events").read_text().split() == ["start", "finish", "end"] * 2


def test_a_rerun_that_outlasts_the_budget_is_cleaned_up(tmp_path):
    test = """
        import time
        from pathlib import Path
        import pytest
        from ages import is_adult

        @pytest.fixture
        def hidden():
            Path("data").rename("backup")
            yield
            Path("backup").rename("data")

        def test_edge(hidden):
            if Path("ran").exists():
                Path("reran").touch()
                time.sleep(600)
            Path("ran").touch()
            assert is_adult(18)
    """
    report = run(write(tmp_path, {"ages.py": AGES, "test_a.py": test, "data": "mine"}), budget=4)
    assert (tmp_path / "reran").exists()
    assert (tmp_path / "data").read_text() == "mine"
    assert report.notes == ("No failing test could be rerun on its own within the budget.",)


def test_a_module_that_a_test_imports_is_never_run_without_its_fixtures(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/ages.py": "import os\nopen(os.environ.get('DATABASE', 'real'), 'w').close()\n" + AGES,
        "real": "precious",
        "test_ages.py": """
            import os
            import app

            def test_edge(monkeypatch):
                monkeypatch.setenv("DATABASE", os.devnull)
                from app.ages import is_adult
                assert is_adult(18)
        """,
    }
    run(write(tmp_path, files), budget=60)
    assert (tmp_path / "real").read_text() == "precious"


def test_a_module_that_a_test_imports_gets_trials(tmp_path):
    test = "def test_edge():\n    from ages import is_adult\n    assert is_adult(18)"
    run(write(tmp_path, {"ages.py": AGES, "test_ages.py": test}), budget=60)
    assert mended(tmp_path) == ("passed", 0, 0)


def test_a_test_that_fails_in_another_way_alone_is_not_explained_by_that(tmp_path):
    tests = """
        from ages import is_adult
        STATE = {}
        def test_first(): STATE["age"] = 18
        def test_second(): assert is_adult(STATE.get("age"))
    """
    report = run(write(tmp_path, {"ages.py": AGES, "test_ages.py": tests}), budget=60)
    assert not any(suspect.values for suspect in report.suspects)
    assert report.notes == ("No failing test could be rerun on its own within the budget.",)


def test_a_process_that_a_test_leaves_behind_holds_nothing_up(tmp_path):
    test = """
        import multiprocessing, time
        from ages import is_adult

        def test_edge():
            fork = multiprocessing.get_context("fork")
            fork.Process(target=time.sleep, args=[600], daemon=True).start()
            assert is_adult(18)
    """
    run(write(tmp_path, {"ages.py": AGES, "test_ages.py": test}), budget=30)
    assert load_run(tmp_path).tests[0].deep is not None
