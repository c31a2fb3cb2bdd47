"""Plants NumPy calls in copies of real packages, and counts those that are reported."""

from __future__ import annotations

import argparse
import ast
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from planting import plant


def statement_at(path: Path, row: int) -> tuple[Path, int]:
    statements = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.stmt))
    return path, max((s.lineno for s in statements if s.lineno <= row <= (s.end_lineno or 0)), default=row)


def planted_and_missed(package: Path) -> tuple[int, list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(package, Path(scratch).resolve() / package.name))
        planted = {statement_at(path, row) for path in list(copy.rglob("*.py")) for row in plant(path)}
        command = [sys.executable, "-m", "tf_graphlint", "check", "--no-cache", "--select", "TFG101"]
        command += ["--output-format", "json", "--exit-zero"]
        findings = json.loads(subprocess.run(command, cwd=copy, stdout=subprocess.PIPE, check=True).stdout)
        reported = {
            statement_at(Path(f["filename"]), f["location"]["row"]) for f in findings if f["code"] == "TFG101"
        }
    return len(planted), [
        f"{path.relative_to(copy.parent)}:{row}" for path, row in sorted(planted - reported)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", type=Path, help="folders made by corpus.sh")
    planted = missed = 0
    for package in parser.parse_args().packages:
        count, places = planted_and_missed(package.resolve())
        planted, missed = planted + count, missed + len(places)
        print(*(f"missed {place}\n" for place in places), sep="", end="", flush=True)
    print(f"reported {planted - missed} of {planted} planted faults")


if __name__ == "__main__":
    main()
