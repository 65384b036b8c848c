"""Starts the recorder in every Python process of a test run, before any project code loads.

This folder is all that Faultlens adds to the project's path. It makes the recorder importable as
`faultlens_recorder`, and nothing else of Faultlens.
"""

import os
import sys


def _load_recorder(folder):  # type: (str) -> None
    package = type(sys)("faultlens_recorder")
    package.__path__ = [folder]
    sys.modules[package.__name__] = package
    if "FAULTLENS_SPOOL" in os.environ:
        __import__("faultlens_recorder.importing", fromlist=["install"]).install()


def _hand_over(folder):  # type: (str) -> None
    """Step off the path, and run the `sitecustomize` that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        sys.modules[__name__] = this
        if error.name != __name__:
            raise


_folder = os.path.dirname(__file__)
if sys.version_info >= (3, 9):  # noqa: UP036 (a test may start any Python)
    _load_recorder(os.path.dirname(_folder))
_hand_over(_folder)
