"""Run the tests, store what they did, and rank it."""

from contextlib import ExitStack
from pathlib import Path

from faultlens.engine.interpreter import find_interpreter
from faultlens.engine.observer import Observer
from faultlens.engine.passes import Pass, Plan
from faultlens.engine.report import Report
from faultlens.engine.runtime import load_numpy_without_threads
from faultlens.engine.settings import Settings


def run_tests(
    root: Path, settings: Settings, observer: Observer | None = None, *, reuse: bool = False
) -> Report:
    """With `reuse`, provisional results come first from the tests that edits affect."""
    observer = observer or Observer()
    root = root.resolve()
    python = find_interpreter(root, settings.python)
    with ExitStack() as stack:

        def launch() -> Pass:
            return stack.enter_context(Pass(python, root, settings, observer))

        first, may_preview = launch(), reuse or observer.early is not None
        if not may_preview:
            first.begin(Plan()).yield_to_prefill()
        # These take a while to load, which costs nothing once pytest is under way.
        load_numpy_without_threads()
        from faultlens.engine.stages import Stages

        stages = Stages(python, root, settings, observer, launch, stack)
        return stages.finish(stages.preview(first, reuse) if may_preview else first)
