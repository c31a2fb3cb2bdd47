#!/usr/bin/env python3
"""Set up the project's environments, and run its demo, its tests or its checks in them.

It needs only Python. The environments are `.venv` (TensorFlow 2.22) and `.venv-2.15`.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import device_check

ROOT = Path(__file__).resolve().parents[1]
NEWEST, OLDEST = ROOT / ".venv", ROOT / ".venv-2.15"
DEMO = "fixtures/founding/paired_augmentation_in_map.py"
SAMPLE_SEED = "1"
FOR_SPEED = {
    # uv compiles nothing, so Python must be free to keep what it compiles on import.
    "PYTHONDONTWRITEBYTECODE": "",
    # The tests' tensors are tiny, and the cores are busy with other tests.
    "TF_NUM_INTRAOP_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # A heap of huge pages makes a fork of TensorFlow cheaper.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.top_pad=67108864",
}


def program(environment: Path, name: str) -> str:
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / name)


def run(environment: Path, name: str, *arguments: str, log: IO[str] | None = None, **variables: str) -> int:
    path = os.pathsep.join([os.path.dirname(program(environment, name)), os.environ.get("PATH", "")])
    return subprocess.call(
        [program(environment, name), *arguments],
        cwd=ROOT,
        env=os.environ | variables | {"PATH": path},
        stdout=log,
        stderr=log,
    )


def install_with_uv(environment: Path, packages: list[str]) -> bool:
    """uv is much quicker than pip. It ignores pip's settings, so it is not used where they name an index."""
    python = program(environment, "python")
    settings = subprocess.run([python, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    if ".index-url=" in settings or ".no-index=" in settings:
        return False
    return not (
        run(environment, "python", "-m", "pip", "install", "--quiet", "uv")
        or run(environment, "uv", "pip", "install", "--python", python, *packages)
    )


def install(environment: Path, *requirements: str, python: str = sys.executable) -> None:
    """Does nothing if the same requirements are installed already."""
    files = ["pyproject.toml", *(f"requirements/{name}.txt" for name in requirements)]
    digest = hashlib.sha256(b"".join((ROOT / file).read_bytes() for file in files)).hexdigest()
    stamp = environment / f"installed-{digest[:16]}"
    if stamp.exists():
        return
    print(f"Setting up {environment.name} ...", file=sys.stderr, flush=True)
    packages = ["--quiet", "--editable", ".", *(f"--requirement={file}" for file in files[1:])]
    if subprocess.call([python, "-m", "venv", environment]) or (
        not install_with_uv(environment, packages)
        and run(environment, "python", "-m", "pip", "install", *packages)
    ):
        sys.exit(f"error: {environment.name} could not be set up")
    stamp.touch()


def python_for_oldest() -> str | None:
    """TensorFlow 2.15 has no build for a Python after 3.11."""
    if sys.version_info[:2] == (3, 11):
        return sys.executable
    found = shutil.which("python3.11")
    return found if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0 else None


def demo(arguments: list[str]) -> int:
    install(NEWEST)
    status = run(NEWEST, "tf-graphlint", "check", "--no-cache", DEMO, *arguments)
    print(f"\nThe command is {os.path.relpath(program(NEWEST, 'tf-graphlint'))}.")
    return 0 if status == 1 else status or 1  # Findings are what the demo is for.


def install_both() -> bool:
    """Returns whether there is an environment with TensorFlow 2.15."""
    older = python_for_oldest()
    if older is None and os.environ.get("CI"):
        sys.exit("error: the tests on TensorFlow 2.15 need Python 3.11")
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(install, NEWEST, "test", "tensorflow-2.22")]
        jobs += [pool.submit(install, OLDEST, "test", "tensorflow-2.15", python=older)] if older else []
        for job in jobs:
            job.result()
    return older is not None


def setup(arguments: list[str]) -> int:
    install_both()
    return 0


def test(arguments: list[str]) -> int:
    # Whoever chooses tests, with `--all` or with pytest's own arguments, gets all that were chosen.
    seed = "" if arguments else os.environ.get("TF_GRAPHLINT_SAMPLE", SAMPLE_SEED)
    arguments = [argument for argument in arguments if argument != "--all"]

    def pytest(environment: Path, workers: int, *options: str, log: IO[str] | None = None) -> int:
        shared = ["--quiet", f"--numprocesses={workers if workers > 1 else 0}", "--dist=loadfile"]
        variables = {**FOR_SPEED, "TF_GRAPHLINT_SAMPLE": seed}
        return run(environment, "pytest", *shared, *options, *arguments, log=log, **variables)

    workers = min(os.cpu_count() or 1, 4)
    if not install_both():
        status = pytest(NEWEST, workers)
        print("TensorFlow 2.15 was not tested, as it needs Python 3.11.", file=sys.stderr)
        return status
    # The two run at once, so that neither leaves a core idle while it ends.
    with tempfile.TemporaryFile("w+", errors="replace") as log, ThreadPoolExecutor() as pool:
        options = ["-m", "tensorflow", "-o", f"cache_dir={OLDEST / '.pytest_cache'}"]
        older = pool.submit(pytest, OLDEST, workers // 2, *options, log=log)
        print("TensorFlow 2.22", flush=True)
        status, older_status = pytest(NEWEST, workers), older.result()
        log.seek(0)
        print(f"\nTensorFlow 2.15\n{log.read()}", end="")
    if seed:
        print("\nThe long sweeps ran as a sample. `--all` runs them whole.")
    no_test_selected = older_status == 5 and bool(arguments)
    return status or (0 if no_test_selected else older_status)


def lint(arguments: list[str]) -> int:
    install(NEWEST, "test", "tensorflow-2.22")
    commands = [("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",)]
    return max(run(NEWEST, *command, PYTHONDONTWRITEBYTECODE="") for command in commands)


def gpu(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "dev.py gpu", description="Run every fixed fixture under XLA on the GPU."
    )
    parser.add_argument("bundle", nargs="?", type=Path, help="replay this bundle, and install nothing")

    def set_up() -> str:
        install(NEWEST, "test", "tensorflow-2.22")
        return program(NEWEST, "python")

    record = ROOT / "docs" / "record-gpu.json"
    return device_check.check("gpu", record, parser.parse_args(arguments).bundle, set_up)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked the version
        sys.exit("error: tf-graphlint needs Python 3.11 or later")
    commands = {"setup": setup, "demo": demo, "test": test, "lint": lint, "gpu": gpu}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument(
        "arguments", nargs=argparse.REMAINDER, help="`--all`, pytest's arguments, the demo's, or a bundle"
    )
    options = parser.parse_args()
    return commands[options.command](options.arguments)


if __name__ == "__main__":
    sys.exit(main())
