"""From the lab's account of a rerun to a deep trace."""

from collections import defaultdict
from typing import Any

import numpy as np

from faultlens.program.model import Program, ints
from faultlens.traces.depth import DeepTrace, Value
from faultlens.traces.model import Trace

_MAX_GUESSES = 6


def paths_in(answer: dict[str, Any]) -> set[str]:
    firsts, paths = zip(*sorted(answer["firsts"]), strict=True)
    return {paths[i] for i in set((np.searchsorted(firsts, answer["steps"], "right") - 1).tolist())}


def deep_trace(answer: dict[str, Any], program: Program, startup: Trace) -> DeepTrace:
    """`program` must hold every file of `paths_in`."""
    offsets = {f.path: offset for f, offset in zip(program.files, program.offsets, strict=False)}
    firsts, paths = zip(*sorted(answer["firsts"]), strict=True)
    shifts = ints(offsets.get(path, 0) - first for first, path in zip(firsts, paths, strict=True))
    numbers = ints(answer["steps"])
    edges = np.array(answer["edges"], dtype=np.int32).reshape(-1, 2)
    makers = _Makers(program, startup)
    from_startup = [
        (step, maker)
        for path, owner, name, steps in answer["startup"]
        if path is not None
        for maker in makers.of(path, owner, name)
        for step in steps[-50:]
    ]
    return DeepTrace(
        steps=numbers + shifts[np.searchsorted(firsts, numbers, "right") - 1],
        frames=ints(answer["frames"]),
        callers=ints(answer["callers"]),
        readers=edges[:, 0].copy(),
        writers=edges[:, 1].copy(),
        startup_readers=ints(step for step, _ in from_startup),
        startup_writers=ints(maker for _, maker in from_startup),
        values=tuple(Value(*value) for value in answer["values"] if value[0] >= 0),
        failed_step=answer["failed_step"],
        compared=tuple(answer["ending"][-1]),
    )


class _Makers:
    """The start-up statements behind a global or an attribute."""

    def __init__(self, program: Program, startup: Trace) -> None:
        self._program = program
        self._writers: dict[str, list[int]] = defaultdict(list)
        for statement in startup.covered.tolist():
            if program.statements[statement].kind != "define":
                for name in program.statements[statement].writes:
                    self._writers[name].append(statement)

    def of(self, path: str, owner: str, name: str) -> list[int]:
        program, anywhere = self._program, self._writers.get(f".{name}", [])
        if owner:
            found = [s for s in anywhere if program.function(s).name == owner]
            found = [s for s in found if program.file(s).path == path]
        else:
            found = self._writers.get(f"{path}:{name}", [])
        pending = list(found or (anywhere if len(anywhere) <= _MAX_GUESSES else ()))
        for statement in pending:  # Through imports, and tables that are built from others.
            for read in program.statements[statement].reads:
                writers = self._writers.get(read, [])
                if len(writers) <= _MAX_GUESSES:
                    pending += [writer for writer in writers if writer not in pending]
        return [s for s in pending if program.statements[s].kind != "import"]
