"""Turns pytest into the lab, which serves the engine's commands. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import active_count
from time import monotonic, sleep, time
from typing import Any

import pytest

from .. import gate
from .. import session as recorder
from ..garbage import hider
from ..probes import Probe
from ..wire import SPOOL_VARIABLE
from . import GUARD_VARIABLE, SCRATCH_VARIABLE
from .auditing import AuditGuard
from .batches import Batches
from .confinement import Confinement, escapes
from .controls import ControlError
from .reruns import Reruns
from .spawned import guard_this_process, in_turn
from .summaries import own_fields
from .syntax import Files
from .tracer import Tracer, count_steps, on_probe
from .trials import Trials
from .workers import Answer, Job, Workers

_IDLE_SECONDS = 0.002
_encode = json.JSONEncoder(ensure_ascii=False).encode

recorder.current.is_lab = True
on_probe(None)
hider.enable()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    """The suite may still be running, and a conftest may reset what it uses. So wait for work."""
    early_config.known_args_namespace.cov_source = []  # It would erase the suite's coverage data.
    gate.wait()
    if mode := os.environ[GUARD_VARIABLE]:
        try:
            os.environ[SCRATCH_VARIABLE] = guard_this_process(
                os.environ[SCRATCH_VARIABLE], os.environ[SPOOL_VARIABLE], mode == "any"
            )
        except OSError as error:
            _answer({"refused": f"No trials: {error}."})
            os._exit(0)
    yield


def _answer(answer: Answer) -> None:
    recorder.current.spool.send("answer", _encode(answer).encode("utf-8", "replace"))


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    """Turn off whatever the project's own options would start, report or write."""
    quiet = {"numprocesses": 0, "dist": "no", "xmlpath": None, "htmlpath": None, "forked": False}
    quiet |= {"tbstyle": "no", "maxfail": 0, "usepdb": False, "basetemp": None, "reruns": 0}
    quiet |= {"timeout": 0, "lf": False, "stepwise": False, "verbose": 0, "cacheclear": False}
    # With no log file here, the one in the project's settings would be emptied.
    quiet |= {"log_file": os.devnull, "report_log": None, "allure_report_dir": None}
    for name, value in quiet.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    for name in ("cacheprovider", "lfplugin", "nfplugin"):
        if plugin := session.config.pluginmanager.get_plugin(name):
            session.config.pluginmanager.unregister(plugin)
    if cache := getattr(session.config, "cache", None):
        cache._cachedir = Path(os.environ[SCRATCH_VARIABLE], "cache")
    sys.settrace(None)
    # Programs that the tests start here are not part of any recording.
    folder = os.environ.pop(SPOOL_VARIABLE)
    _Lab(session, folder).serve()
    os._exit(0)


class _Lab:
    def __init__(self, session: pytest.Session, folder: str) -> None:
        self._state = recorder.current
        self._folder, self._session = folder, session
        # For each test, the files that only load once it runs: their paths, names and modules.
        self._late: dict[str, list[tuple[str, str, str]]] = {}
        self._files = Files(self._state.sources)
        self._workers = Workers(os.environ[SCRATCH_VARIABLE], bool(os.environ[GUARD_VARIABLE]))
        self._reruns = Reruns(session, self._state.scope)
        session.config.pluginmanager.register(self._reruns)

    def serve(self) -> None:
        engine = os.getppid()
        with open(os.path.join(self._folder, "commands"), "rb") as commands:
            line = b""
            while os.getppid() == engine:
                line += commands.readline()
                if not line.endswith(b"\n"):
                    sleep(_IDLE_SECONDS)
                    continue
                command, line = json.loads(line), b""
                deadline = monotonic() + command["until"] - time()
                if "silent" in command or monotonic() < deadline:
                    self._reruns.collect(command.get("tests", ()))
                on_probe(None)
                # A fork has only one thread, and the others may be holding locks.
                self._workers.can_fork &= active_count() == 1
                for answer in getattr(self, command["do"])(command, deadline):
                    _answer(answer)
                if "silent" not in command:
                    self._state.spool.send("done")

    def load(self, command: dict[str, Any], deadline: float) -> Iterator[Answer]:
        """Compile and parse once what every fork would otherwise do for itself.

        Nothing is imported: outside its test, a module would miss the settings that fixtures make.
        """
        for name in command["tests"]:
            for path, filename, _ in self._late.get(name, ()):
                if path in command["paths"]:
                    self._state.sources.probed(filename)
            if item := self._reruns.items.get(name):
                self._files.named(str(item.path))
        for path in command["paths"]:
            self._files.at_path(path)
        return iter(())

    def finish(self, command: dict[str, Any], deadline: float) -> Iterator[Answer]:
        """Conftests undo what they set up. Other plugins would overwrite the suite's reports."""
        config = self._session.config
        manager = config.pluginmanager
        others = [p for name, p in manager.list_name_plugin() if not name.endswith("conftest.py")]
        for hook, arguments in (
            ("pytest_sessionfinish", {"session": self._session, "exitstatus": 1}),
            ("pytest_unconfigure", {"config": config}),
        ):
            with suppress(Exception):
                manager.subset_hook_caller(hook, others)(**arguments)
        return iter(())

    def rerun(self, command: dict[str, Any], deadline: float) -> Iterator[Answer]:
        return self._each(command, self._counted, deadline)

    def trace(self, command: dict[str, Any], deadline: float) -> Iterator[Answer]:
        return self._each(command, partial(self._traced, command), deadline)

    def _each(self, command: dict[str, Any], work: Any, deadline: float) -> Iterator[Answer]:
        """These run unguarded, as the suite did, and so one at a time."""
        names = [name for name in command["tests"] if name in self._reruns.items]
        jobs = (Job(partial(work, name), deadline - monotonic(), label=name) for name in names)
        for job, answer in self._workers.run(jobs, 1, deadline):
            if "ending" in answer:
                self._late.setdefault(job.label, answer.pop("late", []))
                yield {"test": job.label, **answer}

    def _counted(self, name: str, scratch: str) -> Iterator[Answer]:
        probes: list[Probe] = []
        loaded = set(sys.modules)
        on_probe(probes.append)
        self._reruns.on_end = partial(on_probe, None)
        ending = self._reruns.run(name, scratch)
        times = self._by_path(count_steps(probes))
        late = [
            (source.path, filename, module_name)
            for module_name, module in list(sys.modules.items())
            if module_name not in loaded
            and isinstance(filename := own_fields(module).get("__file__"), str)
            and (source := self._state.sources.known.get(filename))
            and source.code
        ]
        yield {"ending": ending, "probes": len(probes), "times": times, "late": late}

    def _by_path(self, times: dict[int, int]) -> list[tuple[str, int, int]]:
        return [
            (source.path, number - source.first, count)
            for source in self._state.sources.known.values()
            for number, count in times.items()
            if source.first <= number < source.first + source.count
        ]

    def _traced(self, command: dict[str, Any], name: str, scratch: str) -> Iterator[Answer]:
        tracer = self._reruns.tracer = Tracer(
            self._files, self._state.is_reporting, command["limit"]
        )
        self._reruns.on_end = tracer.stop
        tracer.start(command["skip"].get(name, 0))
        ending = self._reruns.run(name, scratch)
        self._reruns.tracer = None
        # A fork numbers the files that only it loaded in its own way.
        firsts = [(source.first, source.path) for source in self._state.sources.known.values()]
        yield {"ending": ending, "firsts": firsts, **tracer.result(self._reruns.error)}

    def trials(self, command: dict[str, Any], deadline: float) -> Iterator[Answer]:
        try:
            if self._workers.can_fork:
                trials = self._guarded_trials(command, deadline)
                yield from Batches(trials, self._workers).run(deadline)
            elif self._workers.is_guarded:
                trials = self._guarded_trials(command, deadline)
                yield from in_turn(trials, self._workers, command["resume"], deadline)
            else:
                if not command["unconfined"]:
                    Confinement()  # Or no process could be guarded.
                yield {"resume": 0, "late": self._late_modules(command)}
        except ControlError as error:
            yield {"refused": f"No trials for {command['test']}: it cannot run confined ({error})."}
        except OSError as error:
            yield {"refused": f"No trials: {error}."}

    def verify(self, command: dict[str, Any], deadline: float) -> Iterator[Answer]:
        with suppress(OSError):
            yield from self._guarded_trials(command, deadline).verify(deadline)

    def _guarded_trials(self, command: dict[str, Any], deadline: float) -> Trials:
        if not self._workers.is_guarded:
            self._guard(command["unconfined"], deadline)
        late = self._late_modules(command)
        return Trials(self._reruns, self._workers, self._files, command, late)

    def _late_modules(self, command: dict[str, Any]) -> list[str]:
        own = [module for _, _, module in self._late.get(command["test"], ())]
        return [*own, *command.get("late", ())]

    def _guard(self, may_be_unconfined: bool, deadline: float) -> None:
        if not self._workers.can_fork:
            raise OSError("the tests start threads as they load")
        if isinstance(self._workers.guard, AuditGuard):
            return
        try:
            self._workers.guard, self._workers.warm_up = None, lambda: None
            confinement = Confinement()
            confinement.check_memory()
            self._workers.guard = confinement
            test = Job(lambda scratch: [{"escapes": escapes(scratch)}], 5, is_guarded=True)
            if [answer for _, answer in self._workers.run([test], 1, deadline + 5)] != [
                {"escapes": []}
            ]:
                raise OSError("confinement failed its self-test")
        except OSError:
            self._workers.guard = AuditGuard() if may_be_unconfined else None
            if not may_be_unconfined:
                raise
