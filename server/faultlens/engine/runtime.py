"""Settings of this process itself, for running and ranking."""

import atexit
import gc
import os
from importlib import import_module

_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


def collect_seldom() -> None:
    gc.set_threshold(50_000)  # A run is many lasting objects and little garbage.
    atexit.register(gc.freeze)  # Python's last collection would take a tenth of a second.


def load_numpy_without_threads() -> None:
    """As they start, they would spin on the core that the tests need. Our matrices are small."""
    if _BLAS_THREADS in os.environ:
        return
    os.environ[_BLAS_THREADS] = "1"
    try:
        import_module("numpy")
    finally:
        del os.environ[_BLAS_THREADS]  # The tests must not inherit it.
