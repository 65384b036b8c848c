"""Wording that the text, SARIF and HTML reports share."""

from faultlens.engine.report import Counts, FailingTest, Report, Span, Suspect, ValueNote


def verdicts(tests: Counts) -> str:
    counts = {"failed": tests.failed, "passed": tests.passed, "skipped": tests.skipped}
    return ", ".join(f"{n:,} {verdict}" for verdict, n in counts.items() if n) or "No tests"


def strength(suspect: Suspect) -> str:
    if suspect.probability is None:
        return f"score {suspect.score:.3g}"
    return "<1%" if suspect.probability < 0.005 else f"{min(suspect.probability, 0.99):.0%}"


def place(span: Span) -> str:
    return f"{span.path}:{span.line}"


def value(note: ValueNote) -> str:
    passing = "" if note.passing is None else f" (in a passing run: {note.passing})"
    return f"{note.name} = {note.failing}{passing}"


def details(suspect: Suspect) -> list[str]:
    """The reasons beyond the first."""
    return [detail for detail in suspect.details if detail != suspect.reason]


def tags(test: FailingTest) -> str:
    applying = {
        test.kind: test.kind in ("timeout", "crash"),
        "flaky": test.flaky,
        "muted": test.muted,
    }
    return "".join(f" ({tag})" for tag, applies in applying.items() if applies)


def why_no_suspects(report: Report) -> str:
    if not report.tests.failed:
        return "No test fails, so there is nothing to rank."
    if all(test.flaky or test.muted for test in report.failing):
        return "Every failing test is flaky or muted, so there is nothing to rank."
    return "There is no suspect outside test code."
