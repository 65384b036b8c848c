"""Hearing of calls to a built-in function."""

from __future__ import annotations

from typing import Any, Callable


class Announced:
    """Like the built-in that it stands for, it does not become a method in a class."""

    def __init__(self, function: Callable[..., Any], before: Callable[[], None]) -> None:
        self._function, self._before = function, before

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._before()
        return self._function(*args, **kwargs)
