"""Deep recording: steps, what each read from which, and the values involved."""

from __future__ import annotations

import sys
from _thread import get_ident
from array import array
from collections import Counter
from functools import partial
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from itertools import chain, repeat
from sys import _getframe
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Callable

from ..probes import ARMED, Probe
from ..wire import ENTER, KIND_BITS
from .accesses import Accesses
from .memory import Memory, Scope, Startup
from .summaries import MISSING, summarize, type_name
from .syntax import File, Files

_RESUMABLE = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
_MAX_VALUES_PER_EXPRESSION = 48
_FULL_SUMMARIES = 16
_DULL = (type, FunctionType, ModuleType)


def on_probe(action: Callable[[Probe], Any] | None) -> None:
    kind: Any
    for kind in ARMED.values():
        kind.hit, kind.tick = property(action) if action else True, None


def steps_of(probe: Probe) -> list[int]:
    mask = (1 << KIND_BITS) - 1
    return [event >> KIND_BITS for event in array("I", bytes(probe)) if event & mask <= ENTER]


def count_steps(probes: list[Probe]) -> dict[int, int]:
    counts: Counter[int] = Counter()
    for probe, times in Counter(probes).items():
        counts.update(dict.fromkeys(steps_of(probe), times))
    return counts


class _Frame(Scope):
    __slots__ = ("accesses", "inputs", "number", "statement", "step", "unwinding")

    def __init__(self, frame: FrameType, number: int) -> None:
        super().__init__(frame.f_globals)
        self.number = number
        self.step = self.statement = -1
        self.accesses: Accesses | None = None  # Of the step whose writes are still to come.
        self.inputs: dict[int, int] = {}  # The ids of the values that the step read, and writers.
        self.unwinding = False


class Tracer:
    """Probes report the project's statements; a trace function reports test code and returns."""

    def __init__(self, files: Files, is_reporting: Callable[[FrameType], bool], limit: int) -> None:
        self.paused = False
        self._files, self._is_reporting, self._limit = files, is_reporting, limit
        self._thread = get_ident()
        self._memory = Memory()
        self._steps: list[int] = []
        self._frames: list[int] = []
        self._callers: list[int] = []
        self._edges: set[tuple[int, int]] = set()
        self._startup: dict[Startup, list[int]] = {}
        self._values: dict[tuple[int, str, bool], dict[str, list[Any]]] = {}
        self._noted: Counter[tuple[int, str, bool]] = Counter()
        self._live: dict[int, _Frame] = {}
        self._accesses: dict[int, Accesses] = {}
        self._probes: dict[Probe, list[int]] = {}
        self._code_files: dict[str, File | None] = {}
        self._raised: dict[int, tuple[BaseException, int]] = {}
        self._last_raise = -1
        self._report_frame: FrameType | None = None
        self._is_on = False

    def start(self, skip: int) -> None:
        """Begin after `skip` probes, which cost almost nothing."""
        if skip:
            on_probe(partial(next, chain(repeat(None, skip), iter(self._begin, None))))
        else:
            self._begin()

    def stop(self) -> None:
        self._is_on = False
        on_probe(None)
        sys.settrace(None)

    def result(self, error: BaseException | None) -> dict[str, Any]:
        modules = {name: _filename(name) for name, _, _ in self._startup}
        relative = self._files.sources.scope.relative
        return {
            "steps": self._steps,
            "frames": self._frames,
            "callers": self._callers,
            "edges": sorted(self._edges),
            "startup": [
                (relative(modules[module]) if module else "", owner, name, steps)
                for (module, owner, name), steps in self._startup.items()
            ],
            "values": [
                (last, label, kind, text, first, is_result)
                for (_, label, is_result), texts in self._values.items()
                for text, (kind, first, last) in texts.items()
            ],
            "failed_step": self._raised.get(id(error), (None, len(self._steps) - 1))[1]
            if error
            else -1,
        }

    def _begin(self) -> None:
        self._is_on = True
        on_probe(self._hit)
        sys.settrace(self._call)
        running: list[FrameType] = []
        frame: FrameType | None = _getframe(1)
        while frame:
            running.append(frame)
            frame = frame.f_back
        for frame in reversed(running):
            frame.f_trace = self._call(frame, "call", None)
            if frame.f_trace and (file := self._file(frame.f_code)):
                self._step(frame, file.source.first + file.statement_at(frame.f_lineno))

    def _file(self, code: CodeType) -> File | None:
        if code.co_filename not in self._code_files:
            self._code_files[code.co_filename] = self._files.named(code.co_filename)
        return self._code_files[code.co_filename]

    def _call(self, frame: FrameType, event: str, arg: Any) -> Any:
        code = frame.f_code
        # Lambdas and comprehensions are part of the statement that holds them.
        if self.paused or code.co_name[0] == "<" or (file := self._file(code)) is None:
            return None
        frame.f_trace_lines = file.source.code is None
        if code.co_name in ("__repr__", "__str__") and self._is_reporting(frame):
            self.paused, self._report_frame = True, frame
        elif not (code.co_flags & _RESUMABLE and id(frame) in self._live):
            self._open(frame)
            if file.source.code is None:
                self._step(frame, file.source.first + _entry_of(file, code))
        return self._event

    def _open(self, frame: FrameType) -> _Frame:
        caller = self._caller(frame)
        state = self._live[id(frame)] = _Frame(frame, len(self._callers))
        self._callers.append(caller.step if caller else -1)
        if frame.f_code.co_flags & _RESUMABLE:
            self._memory.change(frame, 0)  # Keeps it alive, and so its id its own.
        return state

    def _caller(self, frame: FrameType) -> _Frame | None:
        above = frame.f_back
        while above is not None and id(above) not in self._live:
            above = above.f_back
        return None if above is None else self._live[id(above)]

    def _hit(self, probe: Probe) -> None:
        if self.paused or get_ident() != self._thread:
            return
        frame = _getframe(1)
        if id(frame) not in self._live:
            return
        sys.settrace(None)  # Or each call below would be traced.
        if probe not in self._probes:
            self._probes[probe] = steps_of(probe)
        for turn, statement in enumerate(self._probes[probe]):
            self._step(frame, statement, is_ahead=turn > 0)
        if self._is_on:
            sys.settrace(self._call)

    def _event(self, frame: FrameType, event: str, arg: Any) -> Any:
        if frame is self._report_frame and event == "return":
            self.paused, self._report_frame = False, None
            return None
        state = self._live.get(id(frame))
        if self.paused or state is None or not self._is_on:
            return self._event
        if event == "line":
            file = self._file(frame.f_code)
            assert file is not None
            statement = file.source.first + file.statement_at(frame.f_lineno)
            if statement != state.statement:
                self._step(frame, statement)
        elif event == "exception":
            self._exception(state, arg[1])
        elif event == "return":
            self._return(frame, state, arg)
        return self._event

    def _exception(self, state: _Frame, error: BaseException) -> None:
        if id(error) in self._raised:
            self._link(state.step, self._raised[id(error)][1])
        self._raised[id(error)] = error, state.step
        self._last_raise, state.unwinding, state.accesses = state.step, True, None

    def _return(self, frame: FrameType, state: _Frame, value: Any) -> None:
        resumable = frame.f_code.co_flags & _RESUMABLE
        if not resumable:
            state.locals = frame.f_locals
            self._finish(state)
            del self._live[id(frame)]
        if state.step >= 0 and not state.unwinding:
            self._memory.returned(value, state.step)
            self._value(state, "return", value, True)
            if (caller := self._caller(frame)) and frame.f_code.co_name != "__init__":
                self._link(caller.step, state.step)

    def _step(self, frame: FrameType, statement: int, is_ahead: bool = False) -> None:
        if len(self._steps) >= self._limit:
            self.stop()
            return
        state = self._live[id(frame)]
        if not is_ahead:
            state.locals = frame.f_locals
        elif state.accesses and state.accesses.constants:
            # One probe tells of several steps, so the assignment before has not happened yet.
            state.locals = {**state.locals, **state.accesses.constants}
        self._finish(state)
        state.step, state.statement, state.unwinding = len(self._steps), statement, False
        self._steps.append(statement)
        self._frames.append(state.number)
        accesses = self._accesses.get(statement) or self._study(statement)
        if accesses.is_entry:
            self._enter(frame, state, accesses)
            return
        state.accesses, state.inputs = accesses, {}
        if accesses.is_handler:
            self._link(state.step, self._last_raise)
        for attribute in accesses.loose_attributes:
            self._link(state.step, self._memory.last_to_set(attribute))
        for path in accesses.reads:
            label, value, writers, startup = self._memory.read(state, path)
            if writers:
                state.inputs[id(value)] = writers[-1]
            if frame.f_trace_lines and self._noted[statement, label, False] < _FULL_SUMMARIES:
                writers += self._memory.writers_within(value)
            for writer in writers:
                self._link(state.step, writer)
            if value is not MISSING and not issubclass(type(value), _DULL):
                self._value(state, label, value, False)
                if startup:
                    self._startup.setdefault(startup, []).append(state.step)

    def _study(self, statement: int) -> Accesses:
        file = self._files.holding(statement)
        assert file is not None
        index = statement - file.source.first
        found = Accesses(file.outline.nodes[index], file.outline.is_entry(index))
        return self._accesses.setdefault(statement, found)

    def _enter(self, frame: FrameType, state: _Frame, accesses: Accesses) -> None:
        """An argument that was passed on as it is keeps the step that made it."""
        caller = self._caller(frame)
        self._link(state.step, caller.step if caller else None)
        for name in accesses.binds:
            value = state.locals.get(name, MISSING)
            maker = caller.inputs.get(id(value)) if caller else self._memory.returner(value)
            self._memory.bind(state, name, state.step if maker is None else maker)
            self._value(state, name, value, False)

    def _finish(self, state: _Frame) -> None:
        accesses, state.accesses = state.accesses, None
        if accesses is None:
            return
        for name in accesses.binds:
            self._value(state, name, self._memory.bind(state, name, state.step), True)
        for path in accesses.stores:
            self._value(state, path.label, self._memory.store(state, path, state.step), True)
        for path in accesses.changes:
            container = self._memory.read(state, path, whole=True).value
            self._memory.change(container, state.step)
            self._value(state, path.label, container, True)

    def _link(self, reader: int, writer: int | None) -> None:
        if writer is not None and reader >= 0 and 0 <= writer != reader:
            self._edges.add((reader, writer))

    def _value(self, state: _Frame, label: str, value: Any, is_result: bool) -> None:
        if value is MISSING:
            return
        key = state.statement, label, is_result
        self._noted[key] += 1
        # Looking inside objects is slow, so in a hot statement it is done now and then.
        is_brief = self._noted[key] > _FULL_SUMMARIES and self._noted[key] % _FULL_SUMMARIES
        text = (
            type_name(value) if label in ("self", "cls") else summarize(value, 2 * (not is_brief))
        )
        seen = self._values.setdefault(key, {})
        entry = seen.pop(text, None) or [type_name(value), state.step, 0]
        entry[2] = state.step
        seen[text] = entry
        if len(seen) > _MAX_VALUES_PER_EXPRESSION:
            del seen[next(iter(seen))]


def _entry_of(file: File, code: CodeType) -> int:
    """A code object's first line is that of its first decorator."""
    index = file.statement_at(code.co_firstlineno)
    for candidate in range(index, min(index + 4, len(file.outline.nodes))):
        node = file.outline.nodes[candidate]
        if file.outline.is_entry(candidate) and getattr(node, "name", "") == code.co_name:
            return candidate
    return index


def _filename(module: str) -> str:
    return str(getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or "")
