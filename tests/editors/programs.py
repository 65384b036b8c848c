"""The programs that these tests drive. `.ci/editors install` provides them."""

import os
import shutil
import sysconfig
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
SCRIPTS = sysconfig.get_path("scripts")  # Where `faultlens` is installed.


def find_program(name):
    editors = Path(os.environ.get("FAULTLENS_EDITORS", REPOSITORY / ".editors"), "bin")
    found = shutil.which(name, path=os.pathsep.join((str(editors), SCRIPTS, os.environ["PATH"])))
    assert found, f"{name} is neither in {editors} nor on the PATH. Run `.ci/editors install`."
    return Path(found)


def copy_example(name, parent):
    unwanted = shutil.ignore_patterns(".venv", "__pycache__", ".pytest_cache", "cache", "user")
    return shutil.copytree(REPOSITORY / "examples" / name, parent / name, ignore=unwanted)
