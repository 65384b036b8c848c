"""How a test failed, in the terms that the engine stores."""

from __future__ import annotations

from traceback import walk_tb
from typing import Any

import pytest

from .loading import Sources

_MAX_MESSAGE = 4000
_MAX_FRAMES = 200


def describe_failure(error: BaseException | None, report: Any, sources: Sources) -> dict[str, Any]:
    crash = getattr(report.longrepr, "reprcrash", None)
    is_check = error is None or isinstance(error, (AssertionError, pytest.fail.Exception))
    return {
        "kind": "assertion" if is_check else "exception",
        "exception": type(error).__name__ if error else "",
        "message": printable(crash.message if crash else report.longreprtext)[:_MAX_MESSAGE],
        "traceback": traceback_places(error, sources),
    }


def traceback_places(error: BaseException | None, sources: Sources) -> list[tuple[str, int]]:
    """The project's lines on the way to an error, and then to each error that led to it."""
    places: list[tuple[str, int]] = []
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        for frame, line in walk_tb(error.__traceback__):
            source = sources.without_probes(frame.f_code.co_filename)
            if source and line and line > 0:
                places.append((source.path, line))
        error = error.__cause__ or error.__context__
    half = _MAX_FRAMES // 2
    return places if len(places) <= _MAX_FRAMES else places[:half] + places[-half:]


def printable(text: str) -> str:
    """Lone surrogates cannot be stored."""
    return text.encode("utf-8", "backslashreplace").decode()
