"""Kinds of project, of source file and of configuration."""

import codecs
import shutil
import subprocess

import pytest

from faultlens.engine.observer import Observer
from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from projects import PYTHONS, Recorded, interpreter, plain_verdicts, write

FAULTY = "def half(x):\n    return x // 3\n"


def failing_test(module):
    return f"from {module} import half\n\ndef test_half():\n    assert half(4) == 2\n"


def places(recorded):
    return {(suspect.span.path, suspect.span.line) for suspect in recorded.report.suspects}


def test_layouts_and_odd_paths(tmp_path):
    modules = {
        "single": "single.py",
        "flat.core": "flat/core.py",
        "packaged.core": "src/packaged/core.py",
        "space.inner.core": "src/space/inner/core.py",
        "member": "packages/one/src/member.py",
        "größe": "größe.py",
        "linked": "real/linked.py",
    }
    files = dict.fromkeys(modules.values(), FAULTY)
    files |= {f"checks/check_{n}.py": failing_test(name) for n, name in enumerate(modules)}
    files |= dict.fromkeys(["flat/__init__.py", "src/packaged/__init__.py"], "")
    files |= {"flat/tests/__init__.py": "", "flat/tests/check_inside.py": failing_test("..core")}
    files["pytest.ini"] = """
        [pytest]
        pythonpath = src packages/one/src link
        python_files = check_*.py
        filterwarnings = error
    """
    root = write(tmp_path / "a földer", files)
    (root / "link").symlink_to("real")
    (tmp_path / "shortcut").symlink_to(root)
    recorded = Recorded(tmp_path / "shortcut")
    assert list(recorded.verdicts.values()) == ["failed"] * 8
    assert places(recorded) == {(path, line) for path in modules.values() for line in (1, 2)}


@pytest.mark.parametrize("python", PYTHONS)
def test_files_as_people_save_them(tmp_path, python):
    text = "# coding: {}\n\f\nNAME = 'é'\ndef half(x):\n    return len(NAME) and x // 3\n"
    variants = {
        "crlf": text.format("utf-8").replace("\n", "\r\n").encode(),
        "cr": text.format("utf-8").replace("\n", "\r").encode(),
        "bom": codecs.BOM_UTF8 + text.format("utf-8").encode(),
        "latin": text.format("latin-1").encode("latin-1"),
        "unended": text.format("utf-8").rstrip().encode(),
    }
    files = {f"{name}.py": content for name, content in variants.items()}
    files |= {f"test_{name}.py": failing_test(name) for name in (*variants, "unparsable")}
    files |= {"unparsable.py": "def half(:\n", "empty.py": "", "conftest.py": "import empty\n"}
    recorded = Recorded(
        write(tmp_path, files), "--import-mode=importlib", python=interpreter(python)
    )
    assert recorded.verdicts == plain_verdicts(tmp_path, python=interpreter(python))
    for name in variants:
        assert recorded.order(f"{name}.py::test_half")[-1] == "return len(NAME) and x // 3"
    assert "SyntaxError" in recorded["test_unparsable.py"].failure.message
    assert recorded.notes.startswith("unparsable.py was not recorded")


@pytest.mark.parametrize("python", PYTHONS)
def test_a_project_that_is_a_plugin(tmp_path, python):
    files = {
        "plug.py": "def half(x):\n    assert x // 3 == 2\n",
        "test_it.py": failing_test("plug"),
        "pytest.ini": "[pytest]\naddopts = -p plug\n",
    }
    recorded = Recorded(write(tmp_path, files), python=interpreter(python))
    assert ("plug.py", 2) in places(recorded)
    assert "assert (4 // 3) == 2" in recorded["test_half"].failure.message


@pytest.mark.parametrize("python", PYTHONS)
def test_coverage_measures_the_same(tmp_path, python):
    source = """
        def half(x):
            for n in range(2):
                if n:
                    continue
                x += 0
            if x > 100:
                return 0
            try:
                return x // 3
            except OSError:
                pass

        def parse(texts):
            for text in texts:
                number = int(text)
                print(number)
            return texts
    """
    raising = """
        import pytest, lib

        def test():
            lib.parse([])
            pytest.raises(ValueError, lib.parse, ["x"])
    """
    write(tmp_path, {"lib.py": source, "test_it.py": failing_test("lib"), "test_more.py": raising})
    options = ["-p", "pytest_cov", "--cov=lib", "--cov-branch", "--cov-report=lcov:report"]
    plain_verdicts(tmp_path, *options, python=interpreter(python))
    expected = (tmp_path / "report").read_text()
    (tmp_path / "report").unlink()
    assert ("lib.py", 9) in places(Recorded(tmp_path, *options, python=interpreter(python)))
    assert (tmp_path / "report").read_text() == expected


def test_a_file_that_changes_during_the_run_appears_once(tmp_path):
    tests = """
        import importlib, pathlib, lib

        def test_before():
            assert lib.half(4) == 2

        def test_after():
            pathlib.Path(lib.__file__).write_text("\\n\\n" + "def half(x):\\n    return x // 2\\n")
            assert importlib.reload(lib).half(4) == 2
    """
    recorded = Recorded(write(tmp_path, {"lib.py": FAULTY, "test_it.py": tests}))
    assert [file.text for file in recorded.program.files if not file.is_test] == [FAULTY]
    assert recorded["test_after"].verdict == "passed" and not recorded.covered("test_after")
    assert "lib.py changed during the run" in recorded.notes


def test_an_installed_copy(tmp_path, monkeypatch):
    files = {"src/lib/__init__.py": FAULTY, "test_it.py": failing_test("lib")}
    root = write(tmp_path / "project", files)
    shutil.copytree(root / "src", tmp_path / "site-packages")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    assert ("src/lib/__init__.py", 2) in places(Recorded(root))

    write(root, {"src/lib/__init__.py": f"# Edited.\n{FAULTY}"})
    outdated = Recorded(root)
    assert not places(outdated)
    assert "installed copy that differs from src/lib/__init__.py" in outdated.notes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("setuptools.build_meta", []),
        ("setuptools.build_meta", ["--config-settings", "editable_mode=strict"]),
        ("hatchling.build", []),
        ("flit_core.buildapi", []),
        ("pdm.backend", []),
        ("poetry.core.masonry.api", []),
        ("uv_build", []),
    ],
)
def test_editable_installs(tmp_path, monkeypatch, backend, options):
    python = interpreter("backends")
    metadata = f"""
        [build-system]
        requires = []
        build-backend = "{backend}"
        [project]
        name = "halves"
        version = "1"
        description = "Halves"
        [tool.hatch.build]
        dev-mode-exact = true
        [tool.pdm.build]
        editable-backend = "editables"
    """
    files = {"pyproject.toml": metadata, "src/halves/__init__.py": FAULTY}
    root = write(tmp_path / "project", files | {"tests/test_it.py": failing_test("halves")})
    monkeypatch.setenv("PATH", python.rpartition("/")[0], prepend=":")
    install = ["install", "-q", "--no-deps", "--no-index", "--no-build-isolation", *options]
    subprocess.run(
        [python, "-m", "pip", *install, "--prefix", tmp_path / "env", "-e", root], check=True
    )
    [site] = tmp_path.glob("env/lib/*/site-packages")
    # The recorder must also hand over to a `sitecustomize` of the user's.
    write(tmp_path, {"hook/sitecustomize.py": f"import site; site.addsitedir({str(site)!r})"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "hook"))
    assert ("src/halves/__init__.py", 2) in places(Recorded(root, "tests", python=python))


@pytest.mark.parametrize("python", PYTHONS)
def test_pytest_prints_the_same_tracebacks(tmp_path, python):
    files = {
        "lib.py": """
            import traceback

            def half(x):
                for n in range(2):
                    try:
                        continue
                    finally:
                        try:
                            x = x / (1 -
                                     n)
                        except ArithmeticError as error:
                            print(traceback.format_exc())
                            raise ValueError(x) from error
        """,
        "unloadable.py": "class Table:\n    rows = {}['missing']\n",
    }
    if not python.startswith("py3.9"):  # There, importlib's own frames show above a SyntaxError.
        files["unparsable.py"] = "def half(:\n"
    files |= {f"test_{name}": failing_test(name[:-3]) for name in files}
    write(tmp_path, files)
    options = ("-q", "--continue-on-collection-errors", "-p", "no:cacheprovider")
    printed = []
    settings = Settings(python=interpreter(python), budget=0, pytest_args=options)
    run_tests(tmp_path, settings, Observer(output=printed.append))
    command = [settings.python, "-m", "pytest", *options]
    plain = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "".join(printed).splitlines()[:-1] == plain.stdout.splitlines()[:-1]
