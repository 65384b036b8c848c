"""Builds findmax.c with gcc, runs its tests, and leaves their traces where Faultlens finds them.

It needs Linux, gcc and objdump. The ids in program.json are the numbers of the paper's nodes.
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INBOX = HERE / ".faultlens" / "inbox"
CASES = {
    "one": [4],
    "rising": [1, 2, 3],
    "falling": [9, 5, 2],
    "peak": [3, 8, 6],
    "equal": [7, 7],
    "mixed": [-5, 6, -1],
    "positive_last": [-2, -4, 1],
    "negative": [-1],
}


def run(*command: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=HERE, input=text, text=True, capture_output=True, check=True)


def build(folder: Path) -> Path:
    traced, program = folder / "findmax.o", folder / "findmax"
    run("gcc", "-g", "-O0", "-fsanitize-coverage=trace-pc", "-c", "findmax.c", "-o", traced)
    run("gcc", "-no-pie", "harness.c", traced, "-o", program)
    return program


def lines_of_blocks(program: Path) -> dict[int, list[int]]:
    """The source lines of each basic block, by the address just after its call to the tracer."""
    listing = run("objdump", "--line-numbers", "--disassemble=findmax", program).stdout
    blocks: dict[int, list[int]] = {}
    block: list[int] = []
    line, starts_block = 0, False
    for row in listing.splitlines():
        if place := re.search(r"findmax\.c:(\d+)", row):
            line = int(place[1])
        elif instruction := re.match(r"\s+([0-9a-f]+):", row):
            if starts_block:
                block = blocks[int(instruction[1], 16)] = [] if blocks else block
            starts_block = "<__sanitizer_cov_trace_pc>" in row
            # The jump into a loop carries the loop's line, but does not test its condition.
            is_jump = re.search(r"\t(jmp|b)\s", row)
            if not starts_block and not is_jump and block[-1:] != [line]:
                block.append(line)
    return blocks


def test(program: Path, blocks: dict[int, list[int]], name: str, numbers: list[int]) -> str:
    result = run(program, text=" ".join(map(str, [len(numbers), *numbers])))
    lines = [line for address in result.stderr.split() for line in blocks[int(address, 16)]]
    record: dict[str, object] = {"test": name, "verdict": "passed"}
    if int(result.stdout) != max(numbers):
        message = f"expected {max(numbers)}, got {int(result.stdout)}"
        record |= {"verdict": "failed", "failure": {"message": message}}
    print(f"{name}: {record['verdict']}")
    return json.dumps(record | {"steps": [f"findmax.c:{line}" for line in lines]}) + "\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder))
        blocks = lines_of_blocks(program)
        records = [test(program, blocks, name, numbers) for name, numbers in CASES.items()]
    INBOX.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "program.json", INBOX)
    (INBOX / "traces.jsonl").write_text("".join(records), encoding="utf-8")


if __name__ == "__main__":
    main()
