"""The command line, called in this process."""

import io
import json
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from faultlens.cli.main import main

REPOSITORY = Path(__file__).parent.parent


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def faultlens(root, *words, status=None):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with chdir(root), redirect_stdout(out), redirect_stderr(err):
        try:
            code = main([str(word) for word in words])
        except SystemExit as exit_:
            code = exit_.code
    result = Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    assert "Traceback (most recent call last)" not in result.err, result.err
    assert status in (None, code), result
    return result


def ranked(root, *words, ranker="ochiai"):
    words = ("rank", "--format", "json", "--top", "1000", "--ranker", ranker, *words)
    return faultlens(root, *words, status=1).json


def scores(root, *words):
    """Ochiai's score of each line, in the order of the ranking."""
    return {
        f"{s['path']}:{s['line']}": round(s["score"], 3) for s in ranked(root, *words)["suspects"]
    }


def refusal(root, *words):
    """The message of a command that could not do its job."""
    return faultlens(root, *words, status=2).err


def copy_example(name, destination):
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    return shutil.copytree(REPOSITORY / "examples" / name, destination / name, ignore=ignored)
