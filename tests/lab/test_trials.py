import ast
import inspect
import json.decoder
import re
import textwrap

import pytest

from faultlens.errors import MissingEvidenceError
from faultlens.recorder.lab.edits import Hints, edits_for
from faultlens.recorder.lab.patching import spliced
from faultlens.recorder.lab.patterns import pattern_changes
from faultlens.recorder.lab.syntax import File
from faultlens.recorder.loading import Source
from faultlens.store.runs import load_run
from projects import run, write

AGES = {
    "ages.py": """
        class Door:
            def admits(self, age):
                def is_adult():
                    return age > self.__limit
                return is_adult() and super().__eq__(self)

            __limit = 18
    """,
    "test_ages.py": """
        import pytest
        from ages import Door

        @pytest.mark.parametrize("age", [10, 17, 18, 19, 40])
        def test_admits(age):
            assert Door().admits(age) == (age >= 18)
    """,
}


def outcomes(root):
    stored = load_run(root)
    return {(stored.program.statements[t.statement].line, t.description): t for t in stored.trials}


def test_an_edit_is_offered_once_every_test_that_runs_it_passes(tmp_path):
    (best,) = (s for s in run(write(tmp_path, AGES), budget=60).suspects if s.edit)
    assert best.span.line == 4
    assert best.edit.replacement == "            return age >= self.__limit"
    assert best.reason == (
        "The test passes with `age > self.__limit` as `age >= self.__limit`, "
        "and so do the 4 other tests that run this line"
    )
    assert (tmp_path / "ages.py").read_text() == textwrap.dedent(AGES["ages.py"]).lstrip()


def test_an_edit_that_breaks_other_tests_is_not_offered(tmp_path):
    report = run(write(tmp_path, AGES), budget=60)
    (blunt,) = (
        t
        for (line, text), t in outcomes(tmp_path).items()
        if text.endswith("as `super().__eq__(self)`")
    )
    assert (blunt.outcome, blunt.broke, blunt.complete) == ("passed", 2, False)
    assert [suspect.span.line for suspect in report.suspects if suspect.edit] == [4]


def test_a_branch_is_flipped_at_one_occurrence(tmp_path):
    files = {
        "pick.py": """
            def pick(items):
                kept = []
                for item in items:
                    if item > 2:
                        kept.append(item)
                return kept
        """,
        "test_pick.py": "from pick import pick\ndef test_pick(): assert pick([1, 2, 3]) == [2, 3]",
    }
    run(write(tmp_path, files), budget=60)
    found = outcomes(tmp_path)
    flips = [found[4, f"with it flipped at occurrence {n} of 3"].outcome for n in (1, 2, 3)]
    assert flips == ["changed", "passed", "changed"]


@pytest.mark.parametrize(
    "source",
    [
        "from functools import cache\n@cache\ndef total():\n    return 1 + 2\n",
        # One edit's effect on the list must not count for the next edit.
        "SEEN = [0]\ndef total():\n    SEEN[0] = SEEN[0] * 1\n    return SEEN[0] + 1 + 2\n",
    ],
)
def test_edits_are_judged_apart_from_each_other(tmp_path, source):
    test = "from sums import total\ndef test_total(): assert total() == 4"
    run(write(tmp_path, {"sums.py": source, "test_sums.py": test}), budget=60)
    found = {text: t.outcome for (line, text), t in outcomes(tmp_path).items() if line == 4}
    assert (found["with `2` as `3`"], found["with `2` as `1`"]) == ("passed", "changed")


def test_cause_transitions(tmp_path):
    files = {
        "sizes.py": """
            def is_small(text):
                label = "size"
                size = len(text)
                is_large = size > 3
                return not is_large
        """,
        "test_sizes.py": """
            from sizes import is_small
            def test_short(): assert is_small("a")
            def test_padded(): assert is_small("a    ")
        """,
    }
    report = run(write(tmp_path, files), budget=60, ranker="cause-transitions")
    assert [(suspect.span.line, suspect.reason) for suspect in report.suspects[:3]] == [
        (1, "`text` first causes the failure here"),
        (3, "The cause passes from `text` to `size` here"),
        (4, "The cause passes from `size` to `is_large` here"),
    ]
    with pytest.raises(MissingEvidenceError, match="needs trials"):
        run(tmp_path, ranker="cause-transitions")


def test_every_edit_of_a_real_module_parses():
    text = inspect.getsource(json.decoder)
    file = File("decoder.py", Source("decoder.py", text, 0, 0, None))
    types = {"s": "str", "end": "int", "=": "list"}
    hints = Hints(3, types, {"idx": "int"}, [("end", "0")], None, {"scanstring": ["strict"]})
    edits = [e for index in range(len(file.outline.nodes)) for e in edits_for(file, index, hints)]
    assert len(edits) > 1000
    for edit in edits:
        ast.parse(spliced(file, edit, 1, len(file.lines)))


def test_a_step_that_overruns_its_share_does_not_cost_the_trials(tmp_path):
    slow_to_load = """
        import sys, time
        from ages import Door

        if "faultlens_recorder.lab.plugin" in sys.modules:
            time.sleep(3.5)

        def test_newborn():
            assert not Door().admits(0)
    """
    run(write(tmp_path, AGES | {"test_slow.py": slow_to_load}), budget=12)
    assert load_run(tmp_path).trials


def passing_trials(root):
    return {place for place, trial in outcomes(root).items() if trial.outcome == "passed"}


def test_a_pattern_is_edited_where_it_is_spelled(tmp_path):
    files = {
        "days.py": r"""
            import re
            COUNT = r"(\d?)"
            RULE = re.compile(COUNT + "(MO|TU)$")
        """,
        "parsing.py": """
            from days import RULE
            def count(text):
                return int(RULE.match(text)[1])
        """,
        "test_days.py": """
            from parsing import count
            def test_one_digit():
                assert count("5MO") == 5
            def test_two_digits():
                assert count("53MO") == 53
        """,
    }
    report = run(write(tmp_path, files), budget=60)
    assert (2, r"with `(\d?)` as `(\d*)` in the pattern") in passing_trials(tmp_path)
    (constant,) = (s for s in report.suspects if (s.span.path, s.span.line) == ("days.py", 2))
    assert constant.reason.endswith("pattern, and so does the nearest test that runs this line")
    assert constant.edit is None


def test_a_plain_looking_string_is_a_pattern_when_re_gets_it(tmp_path):
    files = {
        "quoting.py": """
            import re
            def needs_quotes(text):
                return bool(re.search("[,; ]", text))
        """,
        "test_quoting.py": """
            from quoting import needs_quotes
            def test_comma():
                assert needs_quotes("a,b")
            def test_space():
                assert not needs_quotes("a b")
        """,
    }
    run(write(tmp_path, files), budget=60)
    assert (3, "with `[,; ]` as `[,;]` in the pattern") in passing_trials(tmp_path)


def test_a_class_constant_is_edited_and_a_copied_one_is_not_cleared(tmp_path):
    files = {
        "words.py": """
            LIMIT = 3
            class Words:
                SKIPPED = ("a", "an", "ant")
                def keeps(self, word, limit=LIMIT):
                    return word not in self.SKIPPED and len(word) <= limit and LIMIT > -5
        """,
        "test_words.py": """
            from words import Words
            def test_ant():
                assert Words().keeps("ant")
        """,
    }
    run(write(tmp_path, files), budget=60)
    assert (3, 'without the item `"ant"`') in passing_trials(tmp_path)
    assert not [line for line, _ in outcomes(tmp_path) if line == 1]


def test_a_forgotten_argument_is_passed_on(tmp_path):
    files = {
        "sums.py": """
            def rounded(value, digits=0):
                return round(value, digits)
            def total(values, digits=0):
                return rounded(sum(values))
        """,
        "test_sums.py": """
            from sums import total
            def test_whole():
                assert total([1.2, 1.1]) == 2
            def test_digits():
                assert total([1.25, 1], digits=2) == 2.25
        """,
    }
    best = run(write(tmp_path, files), budget=60).suspects[0]
    assert best.edit.replacement == "    return rounded(sum(values), digits=digits)"


@pytest.mark.parametrize(
    "pattern", [r"^(?P<n>[^]a-z\]]+?)(?!\s)\b$", r"(?:\d{1,3}|[\w.-])*\[x?", r"(?i)(?<=a)[.]\\+"]
)
def test_changed_patterns_are_patterns(pattern):
    changed = [new for _, _, new in pattern_changes(pattern)]
    assert len(set(changed)) > 3 and pattern not in changed
    for new in changed:
        re.compile(new)


def test_a_raw_pattern_keeps_its_spelling(tmp_path):
    files = {
        "codes.py": r"""
            import re
            def is_code(text):
                return bool(re.fullmatch(r"\d?-\d", text))
        """,
        "test_codes.py": 'from codes import is_code\ndef test(): assert is_code("12-3")',
    }
    run(write(tmp_path, files), budget=60)
    replacements = {t.replacement for t in outcomes(tmp_path).values() if t.outcome == "passed"}
    assert r'    return bool(re.fullmatch(r"\d*-\d", text))' in replacements
    assert "    return bool(re)" not in replacements


def test_a_trial_on_a_constant_claims_only_what_the_real_edit_would_do(tmp_path):
    files = {
        "retry.py": """
            LIMIT = 3
            CALLS = []
            def register(count):
                CALLS.append(count)
                return count
            BUDGET = register(LIMIT)
            def calls():
                return len(CALLS) if LIMIT else 0
        """,
        "paging.py": """
            LIMIT = 3
            def allowed(count):
                return count <= LIMIT
            def page(items, size=LIMIT):
                return items[:size]
        """,
        "test_both.py": """
            import paging, retry
            def test_four():
                assert retry.calls() > 1 or paging.allowed(4)
            def test_page():
                assert paging.allowed(1) and len(paging.page("abcde")) == 3
        """,
    }
    reasons = {
        s.span.path: s.reason
        for s in run(write(tmp_path, files), budget=60).suspects
        if s.span.line == 1
    }
    assert reasons["paging.py"] == "The test passes with `3` as `4`"
    assert "passes" not in reasons["retry.py"]
