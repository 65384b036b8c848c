"""Times the language server through a real LSP client.

    python benchmarks/editor.py [--tests 10000] [--runs 200]

The large project is generated: 100 modules of 20 functions, one of which is faulty.
"""

import argparse
import asyncio
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))
from lsp.harness import editing, until  # noqa: E402

MODULES, FUNCTIONS = 100, 20
REPEATS = 7
DEFAULTS = {"ranker": None, "views": True}
FUNCTION = """
def total_{number}(limit):
    total = 0
    for value in range(limit):
        if value % 2:
            total += value
        else:
            total += value
    if limit == 4:
        total += {error}
    return total
"""
TEST = """
@pytest.mark.parametrize("limit", range(4, {end}))
def test_{number}(limit):
    assert module.total_{number}(limit) == limit * (limit - 1) // 2
"""


def generate(root, tests):
    end = 4 + max(tests // (MODULES * FUNCTIONS), 1)
    root.mkdir()
    for module in range(MODULES):
        errors = [int((module, number) == (0, 7)) for number in range(FUNCTIONS)]
        code = "".join(FUNCTION.format(number=n, error=error) for n, error in enumerate(errors))
        (root / f"module_{module}.py").write_text(code)
        checks = "".join(TEST.format(number=n, end=end) for n in range(FUNCTIONS))
        imports = f"import pytest\nimport module_{module} as module\n"
        (root / f"test_{module}.py").write_text(imports + checks)
    return root


async def seconds(work):
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def replies_during_a_run(root):
    """Someone types in the faulty file all through a run, and the editor asks after each key."""
    async with editing(root, budget=None, **DEFAULTS) as editor:
        await editor.command("run")
        name, line = editor.marks()[0]
        text = (root / name).read_text()
        editor.open(name)
        running, times = asyncio.create_task(editor.command("run")), []
        while not running.done():
            editor.edit(name, f"{text}# {len(times)}")
            for request in (editor.hover(name, line), editor.lenses(name), editor.hints(name)):
                times.append(1000 * await seconds(request))
            await asyncio.sleep(0.05)
        centiles = statistics.quantiles(times, n=100)
        print(
            f"{len(times)} replies during a run ({editor.state.results.verdicts}):"
            f" median {centiles[49]:.1f} ms, 99th percentile {centiles[98]:.1f} ms"
        )


async def opening(root):
    times = {"Answer to initialize": [], "Open to marks": [], "Re-rank": []}
    for _ in range(REPEATS):
        start = time.perf_counter()
        async with editing(root, **DEFAULTS) as editor:
            times["Answer to initialize"].append(time.perf_counter() - start)
            await until(editor.marks)
            times["Open to marks"].append(time.perf_counter() - start)
            times["Re-rank"].append(await seconds(editor.command("rerank")))
    for what, some in times.items():
        print(f"{what}: median {statistics.median(some):.2f} s, worst {max(some):.2f} s")


async def growth(root, runs):
    """Each run follows a new edit, and every other one is green."""
    name = "src/shop/discounts.py"
    faulty = (root / name).read_text()
    fixed = faulty.replace("quantity > minimum", "quantity >= minimum")
    async with editing(root, **DEFAULTS) as editor:
        editor.open(name)
        for run in range(1, runs + 1):
            editor.save(name, f"{fixed if run % 2 else faulty}# Edit {run}.\n")
            await editor.command("run")
            assert bool(editor.marks()) == (run % 2 == 0), editor.told
            if run in (runs // 10, runs // 2, runs):
                server = psutil.Process(editor.pid)
                memory = [p.memory_info().rss / 2**20 for p in (server, *server.children())]
                files = [f for f in (root / ".faultlens").rglob("*") if f.is_file()]
                print(
                    f"After {run} runs: server {memory[0]:.1f} MiB, worker {memory[1]:.1f} MiB,"
                    f" store {sum(f.stat().st_size for f in files) >> 10} KiB in {len(files)} files"
                )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=10_000, help="0 skips the large project")
    parser.add_argument("--runs", type=int, default=200, help="0 skips the check for growth")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.tests:
            large = generate(Path(scratch, "large"), args.tests)
            await replies_during_a_run(large)
            await opening(large)
        if args.runs:
            shop = shutil.copytree(REPOSITORY / "examples/shop", Path(scratch, "shop"))
            await growth(shop, args.runs)


if __name__ == "__main__":
    asyncio.run(main())
