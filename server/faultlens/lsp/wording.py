"""The sentences that the server shows, and Markdown in which users' text stays text."""

import re
import textwrap

from faultlens.engine.live.locating import Spot
from faultlens.engine.live.marks import Mark
from faultlens.engine.report import Counts, Progress, ValueNote


def percent(mark: Mark) -> str | None:
    probability = mark.suspect.probability
    if probability is None:
        return None
    return "<1%" if probability < 0.005 else f"{min(probability, 0.99):.0%}"


def title(mark: Mark) -> str:
    name = f"Suspect {mark.rank}" if mark.rank else "Suspect"
    return f"{name} ({chance})" if (chance := percent(mark)) else name


def headline(mark: Mark) -> str:
    return f"{title(mark)}: {one_line(mark.suspect.reason)}"


def place(spot: Spot) -> str:
    return f"{spot.file.name}:{spot.span.line}"


def short_test_name(name: str) -> str:
    """Without its file and class, which parameters in brackets may look like."""
    base, bracket, parameters = name.partition("[")
    return one_line(base.rpartition("::")[2] + bracket + parameters, 60)


def value(note: ValueNote) -> str:
    subject = "returns" if note.name == "return" else f"{one_line(note.name, 30)} ="
    return f"{subject} {one_line(note.failing, 40)}"


def one_line(text: str, limit: int = 300) -> str:
    text = re.sub(r"\s*[\x00-\x1f\x7f-\x9f\u2028\u2029]\s*", " ", text[: 4 * limit].strip())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def gist(reason: str) -> str:
    """What fits in a lens beside its buttons."""
    return textwrap.shorten(one_line(reason), 78, placeholder="…")


def verdicts(tests: Counts) -> str:
    counts = ((tests.failed, "failed"), (tests.passed, "passed"), (tests.skipped, "skipped"))
    return ", ".join(f"{count} {verdict}" for count, verdict in counts if count) or "No tests"


def activity(progress: Progress) -> str:
    text = progress.stage.capitalize()
    if progress.total:
        text += f" {progress.done}/{progress.total}"
    return f"{text}, {progress.failed} failed" if progress.failed else text


def code(text: str) -> str:
    """A Markdown code span, whose fence is longer than any that the text holds."""
    text = one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(text: str) -> str:
    """A reason in Markdown. What it quotes in backticks becomes code; nothing else is markup."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", one_line(text, 1000))
    # Colons and dots are escaped only where they would make a link or a list.
    special = r"[\\`*_\[\]<>&|~#$@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)"
    return "".join(
        code(part) if index % 2 else re.sub(special, r"\\\g<0>", part, flags=re.IGNORECASE)
        for index, part in enumerate(parts)
    )
