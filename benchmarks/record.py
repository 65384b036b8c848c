"""Record the benchmark's bugs as labelled faults, for `faultlens evaluate`, tuning and training.

Each bug becomes FOLDER/<id>.bin, the run, and FOLDER/<id>.json, its project and faulty lines.
"""

import argparse
import fnmatch
import json
import sys
import tempfile
import time
from pathlib import Path

from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from faultlens.store.codec import encode_run
from faultlens.store.runs import clear_run, load_run

sys.path.insert(0, str(Path(__file__).with_name("bugs")))
from checkout import checkout, load


def record(manifest, bug, root, folder, budget, model):
    if not root.exists():
        checkout(manifest, bug["id"], root)
    arguments = tuple(manifest["releases"][bug["fixed"]]["pytest_args"])
    clear_run(root)
    settings = Settings(ranker="ochiai", budget=budget, model=model, pytest_args=arguments)
    report = run_tests(root, settings)
    (folder / f"{bug['id']}.bin").write_bytes(encode_run(load_run(root)))
    labels = {
        "project": bug["id"].rpartition("-")[0],
        "faults": [{"path": fault["path"], "lines": fault["lines"]} for fault in bug["faults"]],
    }
    (folder / f"{bug['id']}.json").write_text(json.dumps(labels), encoding="utf-8")
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", metavar="GLOB", default="*", help="bug ids to record")
    parser.add_argument("--budget", type=float, default=Settings().budget)
    parser.add_argument("--checkouts", type=Path, help="keep the checked-out bugs here")
    parser.add_argument("--models", type=Path, help="plan trials with train.py's models from here")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    manifest = load()
    for bug in manifest["bugs"]:
        if fnmatch.fnmatch(bug["id"], args.only):
            with tempfile.TemporaryDirectory() as scratch:
                root = (args.checkouts or Path(scratch)) / bug["id"]
                project = bug["id"].rpartition("-")[0]
                model = args.models and str(args.models / f"{project}.json")
                start = time.perf_counter()
                report = record(manifest, bug, root, args.folder, args.budget, model)
            failed = f"{report.tests.failed} failed of {len(bug['failing'])} expected"
            print(f"{bug['id']:24} {failed}  {time.perf_counter() - start:5.1f} s", flush=True)


if __name__ == "__main__":
    main()
