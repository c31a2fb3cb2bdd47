"""Whether a notebook that is nearly all outputs, and a report that repeats one fix, fit in memory."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import installed
from scaling import shared_fix

_OUTPUTS = 220_000_000
_FINDINGS = 1000


def _run(label: str, folder: Path, cap: float, expected_status: int, *arguments: str) -> None:
    child = subprocess.Popen(
        [installed("tf-graphlint"), "check", "--no-cache", *arguments],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (int(cap * 1e9),) * 2),
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != expected_status:
        sys.exit(f"error: {label}: the run exited with {child.returncode}")
    print(f"| {label} | {cap} | {usage.ru_maxrss / 1000:.0f} | {usage.ru_utime + usage.ru_stime:.1f} |")


def _notebook(folder: Path) -> None:
    """The outputs are half one picture and half lines of a log. They are never all in this process."""
    source = shared_fix(1)[0]["model.py"]
    outputs = [
        {"output_type": "display_data", "metadata": {}, "data": {"image/png": "PICTURE"}},
        {"output_type": "stream", "name": "stdout", "text": ["LOG"]},
    ]
    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs, "source": source}
    text = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)
    head, middle, tail = text.replace("LOG", "PICTURE").split("PICTURE")
    line = 'Epoch 1/9 ━━━━ loss: 0.25 \\b\\b\\n",\n      "'
    path = folder / "large.ipynb"
    with path.open("w", encoding="utf-8") as file:
        for before, part in ((head, "AAAA"), (middle, line)):
            file.write(before)
            file.writelines([part * 1000] * (_OUTPUTS // 2000 // len(part.encode())))
        file.write(tail)
    size = path.stat().st_size
    _run("A notebook of 220 MB, checked", folder, 1.5, 1, path.name)
    _run("The same, fixed", folder, 1.5, 0, "--fix", path.name)
    if abs(path.stat().st_size - size) > 1000:
        sys.exit("error: the fix did not keep the outputs")


def main() -> None:
    print("| Input | Cap on address space, GB | Peak MB | CPU seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _notebook(folder)
        (folder / "model.py").write_text(shared_fix(_FINDINGS)[0]["model.py"])
        for name in ("json", "sarif"):
            label = f"{_FINDINGS:,} findings that share one fix, as {name.upper()}"
            _run(label, folder, 1.0, 1, "--output-format", name, "model.py")


if __name__ == "__main__":
    main()
