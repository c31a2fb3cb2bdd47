"""Times tf-graphlint, pyflakes and ruff in turn on real packages, and checks how tf-graphlint scales.

Prints the tables of docs/performance.md. corpus.sh fetches the packages.
"""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from measuring import Measurement, installed, measure
from scaling import scaling_table

_MOST_ROUNDS = 5
_MODEL_FILES = (
    "official/vision/modeling/backbones/resnet.py",
    "transformers/models/bert/modeling_tf_bert.py",
)
_WIDELY_IMPORTED = "official/vision/modeling/layers/nn_blocks.py"
_YARDSTICK = "pyflakes"
_TARGETS = {"Target 2.15": ("--target-tensorflow", "2.15"), "No target": ()}


def _model_file(package: Path) -> Path:
    """A well-known model if there is one, or else the file that says most about Keras."""
    known = (package / name for name in _MODEL_FILES if (package / name).exists())
    return next(known, None) or max(
        sorted(package.rglob("*.py")), key=lambda path: path.read_bytes().count(b"keras")
    )


def _round(package: Path, model: Path, scratch: Path) -> dict[str, Measurement]:
    def run(*command: str) -> Measurement:
        return measure([installed(command[0]), *command[1:]], package, scratch / "bytecode")

    runs = {
        _YARDSTICK: run("pyflakes", "."),
        "ruff, no cache": run("ruff", "check", "--isolated", "--no-cache", "--output-format", "concise"),
    }
    for target, flags in _TARGETS.items():
        check = ("tf-graphlint", "check", *flags, "--output-format", "json")
        cached = (*check, "--cache-dir", tempfile.mkdtemp(dir=scratch))
        cold = runs[f"{target}, empty cache"] = run(*cached)
        warm = runs[f"{target}, nothing changed"] = run(*cached)
        _append(model, "# edited")
        hook = runs[f"{target}, one model changed and named"] = run(*cached, str(model))
        alone = runs[f"{target}, that model named, no cache"] = run(*check, "--no-cache", str(model))
        if cold.output != warm.output or hook.output != alone.output:
            sys.exit(f"error: the cache changed the findings in {package.name}")
        if (imported := package / _WIDELY_IMPORTED).exists():
            _append(imported, "EDITED = True")
            runs[f"{target}, one widely imported file changed and named"] = run(*cached, str(imported))
    return runs


def _append(path: Path, line: str) -> None:
    with path.open("a") as file:
        file.write(f"{line}\n")


def package_table(original: Path, scratch: Path, seconds: float) -> Iterator[str]:
    package = shutil.copytree(original, Path(tempfile.mkdtemp(dir=scratch)) / original.name)
    model = _model_file(package)
    lines = sum(path.read_bytes().count(b"\n") for path in package.rglob("*.py"))
    runs: defaultdict[str, list[Measurement]] = defaultdict(list)
    start = time.monotonic()
    for rounds in range(1, _MOST_ROUNDS + 1):
        for label, measurement in _round(package, model, scratch).items():
            runs[label].append(measurement)
        if (time.monotonic() - start) * (rounds + 1) / rounds > seconds:
            break
    yield f"{package.name}: {lines:,} lines. Rounds: {rounds}. Model: `{model.relative_to(package)}`.\n"
    yield "| Run | Seconds | Ratio to pyflakes | CPU seconds | Peak MB |"
    yield "|---|---|---|---|---|"
    for label, each in runs.items():
        pairs = zip(each, runs[_YARDSTICK], strict=True)
        ratio = statistics.median(run.seconds / yardstick.seconds for run, yardstick in pairs)
        wall = statistics.median(run.seconds for run in each)
        cpu = statistics.median(run.cpu_seconds for run in each)
        yield f"| {label} | {wall:.2f} | {ratio:.2f} | {cpu:.2f} | {max(run.megabytes for run in each):.0f} |"


def _compile_bytecode(scratch: Path) -> None:
    (scratch / "first.py").write_text("import keras\n")
    measure([installed("tf-graphlint"), "check", "--no-cache", "first.py"], scratch, scratch / "bytecode")
    measure([installed("pyflakes"), "first.py"], scratch, scratch / "bytecode")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", type=Path, help="folders to lint; they are copied first")
    parser.add_argument("--seconds", type=float, default=60, help="repeat each package for about this long")
    parser.add_argument("--no-scaling", action="store_true", help="leave out the scaling checks")
    arguments = parser.parse_args()
    for package in arguments.packages:
        if not any(package.rglob("*.py")):
            parser.error(f"{package} is not a folder with Python files")
    # The TensorFlow of the environment that runs this would stand in for a target.
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _compile_bytecode(scratch)
        tools = ", ".join(f"{tool} {version(tool)}" for tool in ("tf-graphlint", "pyflakes", "ruff"))
        print(f"{tools}; Python {platform.python_version()}; {os.cpu_count()} cores.")
        tables = [package_table(each.resolve(), scratch, arguments.seconds) for each in arguments.packages]
        for table in tables if arguments.no_scaling else [*tables, scaling_table(scratch)]:
            print()
            for line in table:
                print(line, flush=True)


if __name__ == "__main__":
    main()
