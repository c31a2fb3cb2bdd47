"""Generates programs, applies the safe fixes, and compares each changed one with its original.

    python benchmarks/generated_programs.py --count 5000 --seed 100000

Program n has the seed `--seed` + n, so `--count 1` repeats one. It exits with 1 if a safe fix was wrong.
"""

from __future__ import annotations

import argparse
import difflib
import os
import sys
import tempfile
from pathlib import Path

ROOT = str(Path(__file__).resolve().parents[1])
sys.path.insert(0, ROOT)

from tests.generated.kept import keep  # noqa: E402
from tests.generated.trial import Verdict, generated, verdicts  # noqa: E402

# TensorFlow keeps every graph that it has traced, so each batch gets a new process.
_BATCH = 500


def show(label: str, problem: str, verdict: Verdict) -> None:
    before, after = verdict.program.source.splitlines(), verdict.fixed.splitlines()
    lines = list(difflib.unified_diff(before, after, n=len(before), lineterm=""))[3:]
    print(f"{label}, seed {verdict.program.seed}: {problem}")
    print(*(line for line in lines if line[1:].strip()), "", sep="\n", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=500, help="how many programs")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--checkout", type=Path, help="try the tf-graphlint in this folder")
    parser.add_argument("--keep", action="store_true", help="add the wrong ones to the tests")
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be at least 1")
    if options.checkout and not (options.checkout / "tf_graphlint").is_dir():
        parser.error(f"{options.checkout} has no folder tf_graphlint")
    # The process that the workers are forked from does not inherit `sys.path`.
    os.environ["PYTHONPATH"] = ROOT
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    seeds = range(options.seed, options.seed + options.count)
    changed = repaired = wrong = missed = 0
    for start in range(0, len(seeds), _BATCH):
        with tempfile.TemporaryDirectory() as folder:
            for verdict in verdicts(generated(seeds[start : start + _BATCH]), Path(folder), options.checkout):
                changed += 1
                repaired += verdict.is_repaired
                if verdict.difference:
                    wrong += 1
                    show("WRONG", verdict.difference, verdict)
                    if options.keep:
                        keep(verdict.program)
                if verdict.missed_fault:
                    missed += 1
                    show("missed", verdict.missed_fault, verdict)
    print(
        f"Of {len(seeds)} programs, {changed} got a safe fix, and {wrong} of those fixes were wrong.\n"
        f"{repaired} had no finding left. Of those, {missed} had an unreported fault apart from the fix, "
        "and were compared only eagerly."
    )
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
