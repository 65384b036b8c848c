"""Each format, on a report that has every part, and hostile text in each."""

import json
import os
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

from faultlens.cli.html_report import as_html
from faultlens.cli.json_report import as_json
from faultlens.cli.sarif import as_sarif
from faultlens.cli.text import explanation_text, report_text
from faultlens.engine.report import (
    Counts,
    Edit,
    FailingTest,
    Group,
    Link,
    Report,
    Span,
    Suspect,
    ValueNote,
)

HOSTILE = '"><script>x</script>\x1b[2J\x9b\u202e[a](b){0}[bold]'
PATH = f"src/é {HOSTILE}.py"
SPAN = Span(PATH, 2, 4, 2, 9)
FIRST = Suspect(
    span=SPAN,
    function=HOSTILE,
    score=2.0,
    probability=0.5,
    reason=f"Because `{HOSTILE}`",
    details=(HOSTILE,),
    tests=(HOSTILE,),
    values=(ValueNote("x", f"secret{HOSTILE}", "secret"),),
    chain=(Link(SPAN, HOSTILE), Link(Span("test.py", 1, 0, 1, 0), "fails")),
    divergence=Link(SPAN, HOSTILE),
    edit=Edit(HOSTILE, HOSTILE),
)
SECOND = Suspect(span=Span(PATH, 30, 0, 45, 1), function="", score=1, probability=0.001, reason="2")
REPORT = Report(
    ranker="fused",
    tests=Counts(passed=3, failed=2),
    suspects=(FIRST, SECOND),
    groups=(Group((HOSTILE,), (FIRST,)), Group(("other",), (SECOND,))),
    failing=(
        FailingTest(name=HOSTILE, span=SPAN, kind="assertion", message=f"secret{HOSTILE}"),
        FailingTest(name="other\nforged", span=None, kind="timeout", message=""),
    ),
    notes=(HOSTILE,),
    sources={PATH: f"def f():\n    x = 1  # {HOSTILE}\n" + "pass\n" * 50, "test.py": "assert 0\n"},
)
GREEN = Report(ranker="fused", tests=Counts(passed=3))


class Page(HTMLParser):
    def __init__(self, report, top=5):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(as_html(report, top, values=True).decode())

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, **dict(attrs)})

    def handle_data(self, data):
        self.text += data


def test_text_cannot_steer_a_terminal():
    for text in (report_text(REPORT, True).plain, explanation_text(1, FIRST, REPORT, True).plain):
        assert text.replace("\n", "").isprintable()
        assert "\nforged" not in text
        assert '> 2 |     x = 1  # "><script>x</script>\\x1b[2J\\x9b\\u202e[a](b){0}[bold]' in text


def test_text_lists_each_cause_and_shortens_a_long_statement():
    text = report_text(REPORT, values=False).plain
    assert "Cause 2 of 2: other\n" in text
    assert "> 35 | pass\n     … to line 45\n" in text
    assert report_text(GREEN, False).plain.startswith("3 passed\n\nNo test fails")


def test_json_keeps_text_exactly():
    suspect = json.loads(as_json(REPORT, values=False))["suspects"][0]
    assert (suspect["path"], suspect["line"], suspect["function"]) == (PATH, 2, HOSTILE)


@pytest.mark.parametrize(
    "render",
    [
        lambda values: as_json(REPORT, values).decode(),
        lambda values: as_sarif(REPORT, values).decode(),
        lambda values: as_html(REPORT, 5, values).decode(),
        lambda values: report_text(REPORT, values).plain,
    ],
)
def test_values_and_messages_are_left_out(render):
    assert (render(False).count("secret"), render(True).count("secret") >= 3) == (0, True)


def test_html_is_inert_and_its_links_lead_somewhere():
    page = Page(REPORT)
    assert not any(element["tag"] == "script" or "src" in element for element in page.elements)
    assert any(e.get("content", "").startswith("default-src 'none';") for e in page.elements)
    assert '# "><script>x</script>' in page.text
    targets = {f"#{element['id']}" for element in page.elements if "id" in element}
    assert {"#f0-2", "#f1-1"} <= {e["href"] for e in page.elements if "href" in e} <= targets
    assert "No test fails" in Page(GREEN).text


def test_html_colours_more_lines_than_it_lists():
    elements = Page(replace(REPORT, groups=()), top=1).elements
    heat = {element["id"]: element.get("class") for element in elements if "id" in element}
    assert [heat[f"f0-{line}"] for line in (1, 2, 45, 46)] == [None, "heat5", "heat1", None]
    assert sum(element["tag"] == "article" for element in elements) == 1


def test_sarif_places_and_escapes():
    first, second = json.loads(as_sarif(REPORT, values=False))["runs"][0]["results"]
    place = first["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"].startswith("src/%C3%A9%20%22%3E")
    assert place["region"] == {"startLine": 2, "endLine": 2, "startColumn": 5, "endColumn": 10}
    assert "\\[a\\](b){{0}}" in first["message"]["text"]
    assert (first["level"], first["rank"], second["level"]) == ("warning", 50, "note")


@pytest.mark.slow
@pytest.mark.parametrize("report", [REPORT, GREEN], ids=["failing", "green"])
def test_sarif_is_valid(report):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("FAULTLENS_PRODUCERS") or cache / "faultlens-producers")
    schema = json.loads((home / "sarif-2.1.0.json").read_text(encoding="utf-8-sig"))
    document = json.loads(as_sarif(report, values=True))
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"version": "2"}, schema)
