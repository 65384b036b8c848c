import pytest

from projects import run, write

FILES = {
    "text.py": """
        def clean(text):
            return text.strip()

        def shout(text):
            return clean(text).lower()

        def count(text):
            return len(clean(text)) + 1
    """,
    "test_text.py": """
        import pytest
        from text import clean, count, shout

        @pytest.mark.parametrize("number", range(60))
        def test_clean(number):
            assert clean(f" {number}") == str(number)

        @pytest.mark.parametrize("text", "abcdef")
        def test_shout(text):
            assert shout(text) == text.upper()

        def test_count():
            assert count("a") == 1
    """,
}


def test_one_faults_tests_do_not_hide_another(tmp_path):
    report = run(write(tmp_path, FILES))
    found = [(len(group.tests), group.suspects[0].function) for group in report.groups]
    assert found == [(6, "shout"), (1, "count")]
    assert {suspect.function for suspect in report.suspects[:2]} == {"shout", "count"}


def test_tests_that_share_a_fault_stay_together(tmp_path):
    source = FILES["text.py"].replace("lower", "upper").replace(" + 1", "")
    source = source.replace("text.strip()", "text.strip().lstrip('abcdef')")
    tests = (
        FILES["test_text.py"]
        .replace("clean(f", "shout(f")
        .replace("== str(number)", "== str(number) and count(str(number))")
    )
    report = run(write(tmp_path, {"text.py": source, "test_text.py": tests}))
    assert [len(group.tests) for group in report.groups] == [7]


@pytest.mark.parametrize("name", ["test_text.py::test_count", "test_count"])
def test_focus(tmp_path, name):
    report = run(write(tmp_path, FILES), focus=(name,))
    assert {suspect.function for suspect in report.suspects} == {"count", "clean"}
    assert report.tests.failed == 7
