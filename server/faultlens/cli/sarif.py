"""`--format sarif`: SARIF 2.1.0, for code scanning in CI."""

import hashlib
import json
import re
from collections import Counter
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from faultlens.cli import phrases
from faultlens.engine.report import Report, Span, Suspect

_RULE = {
    "id": "suspect",
    "name": "SuspectStatement",
    "shortDescription": {"text": "A statement that may have made a test fail"},
    "fullDescription": {
        "text": "Faultlens ranks the statements that the failing tests ran by how likely each is "
        "to be the fault."
    },
    "help": {"text": "Look at the suspects in order. `faultlens explain PATH:LINE` says more."},
}


def as_sarif(report: Report, values: bool) -> bytes:
    seen: Counter[str] = Counter()
    results = []
    for rank, suspect in enumerate(report.suspects, 1):
        # It lets a service recognize the result after the statement has moved.
        identity = _identity(suspect, report)
        seen[identity] += 1
        fingerprints = {"partialFingerprints": {"statement/v1": f"{identity}:{seen[identity]}"}}
        results.append(_result(rank, suspect, values) | fingerprints)
    notifications = [{"level": "note", "message": _message(note)} for note in report.notes]
    notifications += [
        {"level": "note", "message": _message(f"{test.name} failed: {test.message}")}
        for test in report.failing
        if values
    ]
    run = {
        "tool": {
            "driver": {"name": "Faultlens", "version": version("faultlens"), "rules": [_RULE]}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
        "properties": {"ranker": report.ranker, "tests": phrases.verdicts(report.tests)},
    }
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def _result(rank: int, suspect: Suspect, values: bool) -> dict[str, Any]:
    sentences = [
        f"Suspect {rank} ({phrases.strength(suspect)}): {suspect.reason}",
        *phrases.details(suspect),
        *(map(phrases.value, suspect.values) if values else ()),
    ]
    location = _location(suspect.span)
    if suspect.function:
        location["logicalLocations"] = [{"fullyQualifiedName": suspect.function}]
    result: dict[str, Any] = {
        "ruleId": _RULE["id"],
        "ruleIndex": 0,
        "level": "warning" if rank == 1 else "note",
        "message": _message("\n".join(sentences)),
        "locations": [location],
        "properties": {"rank": rank, "score": suspect.score, "failingTests": suspect.tests},
    }
    if suspect.probability is not None:
        result["rank"] = round(100 * suspect.probability, 2)
    if suspect.chain:
        steps = [{"location": _location(link.span, link.label)} for link in suspect.chain]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    if link := suspect.divergence:
        result["relatedLocations"] = [_location(link.span, link.label)]
    if edit := suspect.edit:
        replacement = {
            "deletedRegion": {"startLine": suspect.span.line, "endLine": suspect.span.end_line},
            "insertedContent": {"text": edit.replacement},
        }
        change = {"artifactLocation": _artifact(suspect.span), "replacements": [replacement]}
        result["fixes"] = [{"description": _message(edit.description), "artifactChanges": [change]}]
    return result


def _location(span: Span, label: str = "") -> dict[str, Any]:
    region = {"startLine": span.line, "endLine": span.end_line}
    if span.end_column:
        region |= {"startColumn": span.column + 1, "endColumn": span.end_column + 1}
    location = {"physicalLocation": {"artifactLocation": _artifact(span), "region": region}}
    return {**location, "message": _message(label)} if label else location


def _artifact(span: Span) -> dict[str, str]:
    return {"uri": quote(span.path), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, brackets make links and braces make placeholders (3.11.5 and 3.11.6)."""
    text = re.sub(r"[\[\]]", r"\\\g<0>", text) if "](" in text else text
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text)}


def _identity(suspect: Suspect, report: Report) -> str:
    span = suspect.span
    rows = report.sources.get(span.path, "").split("\n")[span.line - 1 : span.end_line]
    parts = (span.path, suspect.function, *(row.strip() for row in rows))
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
