"""How a test failed, in the terms that the engine stores."""

from __future__ import annotations

from collections.abc import Iterable
from traceback import format_exception_only, walk_stack, walk_tb
from types import FrameType
from typing import Any

import pytest

from .loading import Sources

_MAX_MESSAGE = 4000
_MAX_FRAMES = 200


def describe_failure(error: BaseException | None, report: Any, sources: Sources) -> dict[str, Any]:
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else report.longreprtext
    if example := failed_example(error):
        error = getattr(example, "exc_info", (None, None))[1]
    elif isinstance(error, pytest.Collector.CollectError) and (cause := error.__cause__):
        # Pytest's account of it opens with its own frames and importlib's.
        error, message = cause, "".join(format_exception_only(type(cause), cause)).rstrip()
    is_check = error is None or isinstance(error, (AssertionError, pytest.fail.Exception))
    return {
        "kind": "assertion" if is_check else "exception",
        "exception": type(error).__name__ if error is not None else "",
        "message": printable(message)[:_MAX_MESSAGE],
        "traceback": traceback_places(error, sources),
    }


def failed_example(error: BaseException | None) -> Any:
    """How a doctest's first failing example ended; None if something else failed."""
    is_doctest = type(error).__module__ in ("doctest", "_pytest.doctest")
    return getattr(error, "failures", [error])[0] if is_doctest else None


def describe_timeout(frame: FrameType | None, sources: Sources) -> dict[str, Any]:
    stack = reversed(list(walk_stack(frame))) if frame else ()
    return {"kind": "timeout", "traceback": _places(stack, sources)}


def traceback_places(error: BaseException | None, sources: Sources) -> list[tuple[str, int]]:
    """The project's lines on the way to an error, and then to each error that led to it."""
    frames: list[tuple[FrameType, int]] = []
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        frames += walk_tb(error.__traceback__)
        grouped = error.exceptions if hasattr(type(error), "subgroup") else ()  # type: ignore[attr-defined]
        causes = (*grouped, error.__cause__, error.__context__)
        error = next((cause for cause in causes if cause is not None), None)
    return _places(frames, sources)


def _places(frames: Iterable[tuple[FrameType, int]], sources: Sources) -> list[tuple[str, int]]:
    places = [
        (source.path, line)
        for frame, line in frames
        if line and line > 0 and (source := sources.without_probes(frame.f_code.co_filename))
    ]
    half = _MAX_FRAMES // 2
    return places if len(places) <= _MAX_FRAMES else places[:half] + places[-half:]


def printable(text: str) -> str:
    """Lone surrogates cannot be stored."""
    return text.encode("utf-8", "backslashreplace").decode()
