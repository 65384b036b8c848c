"""The import hook. It loads the rest of the recorder only in a process that needs it."""

from __future__ import annotations

import os
import sys

from . import gate
from .scope import Scope, is_test_code
from .variables import OWNER_VARIABLE, ROOT_VARIABLE, SPOOL_VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import SourceFileLoader
    from types import CodeType, FrameType
    from typing import Any

    from .loading import Sources
    from .session import Session
else:
    from _frozen_importlib_external import SourceFileLoader

_REWRITER = "_pytest.assertion.rewrite"


def install() -> None:
    owner = os.environ.get(OWNER_VARIABLE)
    if owner != "":
        Importer(os.environ[ROOT_VARIABLE], os.environ[SPOOL_VARIABLE], owner)


class Importer:
    def __init__(self, root: str, folder: str, owner: str | None) -> None:
        self._scope = Scope(root)
        self._folder = folder
        self._owner = owner
        self._library_path = sys.path[:]
        self._session: Session | None = None
        self._awaits_rewriter = False
        self._hook_loader()
        if owner is None:
            self._sources()
        elif self._is_product(script := os.path.abspath(getattr(sys, "argv", [""])[0])):
            sys.setprofile(lambda frame, *_: self._run_script(frame, script))

    def _hook_loader(self) -> None:
        # Finders differ with every build backend, but all of them end at this loader.
        plain_code, plain_write = SourceFileLoader.get_code, SourceFileLoader.set_data

        def get_code(loader: Any, fullname: str) -> CodeType | None:
            __tracebackhide__ = True
            try:
                return self._probed(loader, fullname) or plain_code(loader, fullname)
            except SyntaxError as error:
                _drop_first_frame(error)  # Or Python would show importlib's frames too.
                raise

        def set_data(loader: Any, path: str, *args: Any, **kwargs: Any) -> None:
            """Leave no `__pycache__` in the project."""
            if not (path.endswith(".pyc") and self._scope.relative(loader.path)):
                plain_write(loader, path, *args, **kwargs)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]

    def _probed(self, loader: Any, fullname: str) -> CodeType | None:
        if fullname == _REWRITER:
            self._awaits_rewriter = True
        elif self._awaits_rewriter and hasattr(sys.modules.get(_REWRITER), "get_cache_dir"):
            self._awaits_rewriter = False
            if sources := self._sources():
                sources.join_rewriter(sys.modules[_REWRITER])
        filename = os.fspath(loader.get_filename(fullname))
        if self._scope.relative(filename):
            gate.wait()
        if not (self._is_product(filename) and (sources := self._sources())):
            return None
        if _overrides(loader, "source_to_code") or _overrides(loader, "get_data"):
            sources.leave_out(filename, f"{type(loader).__name__} transforms it as it loads")
            return None
        return sources.probed(filename)

    def _is_product(self, filename: str) -> bool:
        path = self._scope.relative(filename)
        return path is not None and not is_test_code(path)

    def _sources(self) -> Sources | None:
        """None in a subprocess that cannot load the recorder, and must run all the same."""
        if self._session is None:
            # The project's modules may hide the standard library's, or check what is loaded.
            path, loaded = sys.path, set(sys.modules)
            sys.path = self._library_path
            try:
                from .session import start
            except Exception:
                if self._owner is None:
                    raise
                return None
            finally:
                sys.path = path
            self._session = start(self._scope, self._folder, self._owner)
            if self._owner is not None:
                for name in set(sys.modules) - loaded:
                    if not name.startswith((str(__package__), "_", "warnings", "importlib")):
                        del sys.modules[name]
        return self._session.sources

    def _run_script(self, frame: FrameType, script: str) -> None:
        """Python compiles `python script.py` without a loader, so step in at its first frame."""
        if frame.f_globals.get("__name__") != "__main__":
            return
        sys.setprofile(None)
        filename = frame.f_code.co_filename
        is_same = self._scope.relative(filename) == self._scope.relative(script)
        if not (is_same and (sources := self._sources()) and (code := sources.probed(filename))):
            return
        try:
            sys.call_tracing(exec, (code, frame.f_globals))
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:
            _drop_first_frame(error)
            sys.excepthook(type(error), error, error.__traceback__)
            raise SystemExit(1) from None
        raise SystemExit


def _drop_first_frame(error: BaseException) -> None:
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def _overrides(loader: Any, method: str) -> bool:
    return getattr(type(loader), method) is not getattr(SourceFileLoader, method)
