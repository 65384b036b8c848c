"""Stored runs: what comes back, and what a damaged or hostile file gets."""

import random
from dataclasses import replace

import pytest
import zstandard
from msgspec import structs

from faultlens.engine.ranking import rank_run
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.program.model import Dependence, Function, Program, SourceFile, Statement, ints
from faultlens.store import runs
from faultlens.store.codec import decode_run, encode_run
from faultlens.store.folder import make_folder
from faultlens.traces.depth import DeepTrace, Trial, Value
from faultlens.traces.model import Failure, Run, TestRun, Trace

STATEMENTS = (
    Statement(1, 1, kind="entry", successors=(1,), defines=("x",)),
    Statement(2, 2, kind="branch", successors=(2, -1), uses=("x",)),
    Statement(3, 3, kind="return", successors=(-1,), calls=("f",)),
)
FILE = SourceFile("m.py", "def f(x):\n  if x:\n    return f(0)\n", STATEMENTS, (Function("f", 0),))
ORDER = ints([0, 1, 2, 0, 1]), ints([0, 0, 0, 1, 1]), ints([-1, 2])
TRACE = Trace(ints([0, 1, 2]), ints([2, 3]), *ORDER)
DEEP = DeepTrace(*ORDER, ints([1]), ints([0]), ints(), ints(), (Value(1, "x", "int", "1"),), 4)
FAILING = TestRun("bad", "failed", TRACE, failure=Failure(), deep=DEEP)
PASSING = TestRun(
    "good", "passed", Trace(ints([0, 1]), ints([2]), *(a[:2] for a in ORDER[:2]), ints([-1]))
)
RUN = Run(Program((FILE,)), (FAILING, PASSING), notes=("a note",))


def with_test(**fields):
    return replace(RUN, tests=(structs.replace(FAILING, **fields), PASSING))


def with_trace(**fields):
    return with_test(trace=structs.replace(TRACE, **{k: ints(v) for k, v in fields.items()}))


def with_statement(**fields):
    statements = (*STATEMENTS[:2], structs.replace(STATEMENTS[2], **fields))
    return replace(RUN, program=Program((structs.replace(FILE, statements=statements),)))


def error_code(root):
    with pytest.raises(FaultlensError) as caught:
        runs.load_run(root)
    return caught.value.code


def test_a_run_comes_back_as_it_was_and_is_private(tmp_path):
    runs.save_run(tmp_path, RUN)
    loaded = runs.load_run(tmp_path)
    assert (loaded.program.files, loaded.notes) == ((FILE,), ("a note",))
    assert loaded.tests[0].trace.callers.tolist() == [-1, 2]
    assert encode_run(loaded) == encode_run(RUN)
    assert (tmp_path / ".faultlens").stat().st_mode & 0o777 == 0o700
    assert (tmp_path / ".faultlens/.gitignore").read_text() == "*\n"


def test_a_target_that_is_briefly_locked_is_replaced(tmp_path, monkeypatch):
    def refuse_once(*_):
        monkeypatch.undo()
        raise PermissionError

    monkeypatch.setattr("os.replace", refuse_once)
    runs.save_run(tmp_path, RUN)
    assert runs.load_run(tmp_path).notes == RUN.notes


def test_a_provisional_run_hides_the_last_one_without_replacing_it(tmp_path):
    runs.save_run(tmp_path, RUN)
    stamp = runs.run_stamp(tmp_path)
    runs.save_early_run(tmp_path, replace(RUN, provisional=True))
    assert runs.load_run(tmp_path).provisional and runs.run_stamp(tmp_path) != stamp
    runs.clear_early_run(tmp_path)
    assert not runs.load_run(tmp_path).provisional and runs.run_stamp(tmp_path) == stamp


@pytest.mark.parametrize(
    "run",
    [
        with_trace(covered=[0, 3]),
        with_trace(covered=[-1]),
        with_trace(branches=[6]),
        with_trace(steps=[0, 1, 2, 0, 9]),
        with_trace(frames=[0, 0, 0, 1]),
        with_trace(frames=[0, 0, 0, 1, 2]),
        with_trace(callers=[-1, 5]),
        with_trace(callers=[3, 2]),
        with_statement(successors=(3,)),
        with_statement(function=1),
        with_statement(line=9, end_line=9),
        with_test(deep=structs.replace(DEEP, writers=ints([5]))),
        with_test(deep=structs.replace(DEEP, values=(Value(5, "x", "int", "1"),))),
        replace(RUN, edited=(3,)),
        replace(RUN, trials=(Trial("bad", -1, "edit", "", "", "same"),)),
        replace(RUN, program=Program((FILE,), (Dependence(0, 3, "data"),))),
    ],
)
def test_ids_that_lead_nowhere(tmp_path, run):
    runs.save_run(tmp_path, run)
    assert error_code(tmp_path) == "store-damaged"


@pytest.mark.parametrize("path", ["../m.py", "/etc/m.py", "C:\\m.py", "link/m.py"])
def test_paths_that_lead_outside(tmp_path, path):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    runs.save_run(tmp_path, replace(RUN, program=Program((structs.replace(FILE, path=path),))))
    assert error_code(tmp_path) == "unsafe-path"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "store-damaged"),
        (encode_run(RUN)[:-5], "store-damaged"),
        (encode_run(RUN).replace(b"run 1", b"run 2", 1), "store-newer"),
    ],
    ids=["empty", "cut", "newer"],
)
def test_files_that_cannot_be_read(tmp_path, data, code):
    (make_folder(tmp_path, "cache") / "run.bin").write_bytes(data)
    assert error_code(tmp_path) == code


def test_a_changed_byte_is_refused_or_ranked(tmp_path):
    header, _, body = encode_run(RUN).partition(b"\n")
    packed, rng, ranked = zstandard.decompress(body), random.Random(0), 0
    for _ in range(400):
        changed = bytearray(packed)
        changed[rng.randrange(len(changed))] = rng.choice([0, 1, 2, 3, 5, 0x7F, 0xFF])
        try:
            run = decode_run(b"%b\n%b" % (header, zstandard.compress(changed)), "run.bin")
            rank_run(tmp_path, run, Settings())
            ranked += 1
        except FaultlensError:
            pass
    assert 20 < ranked < 380
