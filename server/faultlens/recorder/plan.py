"""Runs a part of the suite: the rest of it after a crash, or a few tests ahead of the others."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from time import monotonic
from typing import Any

import pytest

from . import gate
from .variables import PLAN_VARIABLE


class Plan:
    """The engine's `Plan` says what the fields mean."""

    def __init__(self) -> None:
        self._path = os.environ.pop(PLAN_VARIABLE, "")
        fields: dict[str, Any] = {}
        if self._path:
            gate.wait()
            with open(self._path, encoding="utf-8") as file:
                fields = json.load(file)
        self.is_plain = not fields
        self.has_box: bool = fields.get("has_box", False)
        self.keep_end = set(fields.get("keep_end", ()))
        self.former_names: dict[str, str] = {}
        self._done = set(fields.get("done", ()))
        self._place = {name: index for index, name in enumerate(fields.get("only", ()))}
        self._files = {name.partition("::")[0] for name in self._place}
        self._spare_seconds = fields.get("spare_seconds", 0)
        self._deadline: float | None = None

    def adjust(self, options: Any) -> None:
        """A few tests need no workers, and must not replace the reports of the whole suite."""
        if self._place:
            plain = {"numprocesses": 0, "dist": "no", "xmlpath": None, "htmlpath": None}
            for name, value in plain.items():
                if hasattr(options, name):
                    setattr(options, name, value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if self._place and session.config.pluginmanager.has_plugin("_cov"):
            session.config.pluginmanager.unregister(name="_cov")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        os.environ[PLAN_VARIABLE] = self._path

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> pytest.CollectReport | None:
        if not is_file(collector):
            return None
        # Pytest insists on finding every test that the command line names.
        is_named = any("::" in argument for argument in collector.config.args)
        is_spared = self._files and collector.nodeid not in self._files and not is_named
        if is_spared or collector.nodeid in self._done:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self._place:
            wanted = [item for item in items if self._spare_seconds or item.nodeid in self._place]
            items[:] = sorted(wanted, key=lambda i: self._place.get(i.nodeid, len(self._place)))
        # An id may differ in every process. Then a function's tests are matched by their order.
        unmatched = defaultdict(list)
        collected = {item.nodeid for item in items}
        for name in (*self.keep_end - collected, *self._done - collected):
            unmatched[_function(name)].append(name)
        for item in items:
            is_known = item.nodeid in self._done or item.nodeid in self.keep_end
            if not is_known and (names := unmatched.get(_function(item.nodeid))):
                self.former_names[item.nodeid] = names.pop()
        items[:] = [i for i in items if self.former_names.get(i.nodeid, i.nodeid) not in self._done]

    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        if self._spare_seconds and nextitem and nextitem.nodeid not in self._place:
            self._deadline = self._deadline or monotonic() + self._spare_seconds
            if monotonic() > self._deadline:
                item.session.shouldstop = "enough for a first ranking"


def is_file(collector: Any) -> bool:
    return isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)


def _function(name: str) -> str:
    return name.partition("[")[0]
