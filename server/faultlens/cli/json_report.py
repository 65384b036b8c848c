"""`--format json`."""

import json
from typing import Any

import msgspec

from faultlens.engine.report import FailingTest, Link, Report, Span, Suspect

VERSION = 1


def as_json(report: Report, values: bool) -> bytes:
    document = {
        "version": VERSION,
        "ranker": report.ranker,
        "tests": report.tests,
        "suspects": [_suspect(s, rank, values) for rank, s in enumerate(report.suspects, 1)],
        "groups": [
            {
                "tests": group.tests,
                "suspects": [_suspect(s, rank, values) for rank, s in enumerate(group.suspects, 1)],
            }
            for group in report.groups
        ],
        "failing": [_failing(test, values) for test in report.failing],
        "notes": report.notes,
        "provisional": report.provisional,
    }
    return _encode(document)


def explanation_as_json(rank: int, suspect: Suspect, values: bool) -> bytes:
    return _encode({"version": VERSION, **_suspect(suspect, rank, values)})


def _encode(document: dict[str, Any]) -> bytes:
    # `json` keeps the text ASCII, but is slow to indent.
    return msgspec.json.format(json.dumps(msgspec.to_builtins(document)).encode()) + b"\n"


def _suspect(suspect: Suspect, rank: int, values: bool) -> dict[str, Any]:
    return {
        "rank": rank,
        **_span(suspect.span),
        "function": suspect.function,
        "score": suspect.score,
        "probability": suspect.probability,
        "reason": suspect.reason,
        "details": suspect.details,
        "tests": suspect.tests,
        "chain": [_link(link) for link in suspect.chain],
        "divergence": suspect.divergence and _link(suspect.divergence),
        "edit": suspect.edit,
        **({"values": suspect.values} if values else {}),
    }


def _failing(test: FailingTest, values: bool) -> dict[str, Any]:
    return {
        "name": test.name,
        "path": test.span and test.span.path,
        "line": test.span and test.span.line,
        "kind": test.kind,
        "flaky": test.flaky,
        "muted": test.muted,
        **({"message": test.message} if values else {}),
    }


def _link(link: Link) -> dict[str, Any]:
    return {**_span(link.span), "label": link.label}


def _span(span: Span) -> dict[str, Any]:
    return msgspec.structs.asdict(span)
