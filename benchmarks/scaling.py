"""What ten times the files, a file's length and a file's findings cost, on generated projects."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import installed, measure

_IMPORTS = "import numpy as np\nimport tensorflow as tf\n"
_SIGNATURE = "@tf.function(input_signature=[tf.TensorSpec([None, 8, 8], tf.float32)])"
_REPEATS = 3

Files = dict[str, str]


def _faulty(number: int) -> str:
    return f"\n\n{_SIGNATURE}\ndef flip_{number}(images):\n    return np.fliplr(images) + {number}\n"


def _sound(number: int) -> str:
    return f"""

def scale_{number}(images, gain={number}):
    height = tf.shape(images)[1]
    if images.shape.rank == 3:
        images = images[..., None]
    return tf.reshape(images * gain, [-1, height, int(np.prod(images.shape[2:]))])


{_SIGNATURE}
def step_{number}(images):
    return tf.reduce_mean(scale_{number}(images), axis=1)
"""


def many_files(count: int) -> tuple[Files, int]:
    files = {"models/__init__.py": "", "models/part_0.py": _IMPORTS + _sound(0)}
    for number in range(1, count + 1):
        shared = number // 2
        files[f"models/part_{number}.py"] = (
            f"{_IMPORTS}from models import part_{shared}\n{_sound(number)}{_faulty(number)}"
            f"\n\n{_SIGNATURE}\ndef reuse(images):\n    return part_{shared}.scale_{shared}(images)\n"
        )
    return files, count


def long_file(count: int) -> tuple[Files, int]:
    return {"model.py": _IMPORTS + _faulty(0) + "".join(map(_sound, range(count)))}, 1


def many_findings(count: int) -> tuple[Files, int]:
    return {"model.py": _IMPORTS + "".join(map(_faulty, range(count)))}, count


def shared_fix(count: int) -> tuple[Files, int]:
    """Each fault takes the result of the one before."""
    body = "    images = np.fliplr(images)\n" * count
    return {"model.py": f"{_IMPORTS}\n\n{_SIGNATURE}\ndef flip(images):\n{body}    return images\n"}, count


# What grows, how to make a project's files and the number of faults in them, and the smaller size.
_CASES: list[tuple[str, Callable[[int], tuple[Files, int]], int]] = [
    ("Files", many_files, 100),
    ("Pairs of functions in one file", long_file, 400),
    ("Findings in one file", many_findings, 400),
    ("Findings that share one fix", shared_fix, 1000),
]


def _cpu_seconds(project: tuple[Files, int], scratch: Path) -> float:
    files, faults = project
    command = [installed("tf-graphlint"), "check", "--no-cache", "--jobs", "1", "--output-format", "json"]
    times = []
    for _ in range(_REPEATS):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        for name, text in {"pyproject.toml": "", **files}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        run = measure([*command, "--fix"], folder, scratch / "bytecode")
        # A run that gave up early would scale very well.
        fixed = faults - sum((folder / name).read_text().count("np.fliplr") for name in files)
        if fixed != faults or json.loads(run.output):
            sys.exit(f"error: {fixed} of {faults} generated faults were fixed")
        times.append(run.cpu_seconds)
    return min(times)


def scaling_table(scratch: Path) -> Iterator[str]:
    start_up = _cpu_seconds(many_findings(1), scratch)
    yield "| What grows | From | To | CPU seconds | Then | Ratio | Without start-up |"
    yield "|---|---|---|---|---|---|---|"
    for label, generate, count in _CASES:
        small, large = (_cpu_seconds(generate(size), scratch) for size in (count, 10 * count))
        net = f"{(large - start_up) / (small - start_up):.1f}" if small > start_up else "too noisy"
        times = f"{small:.2f} | {large:.2f} | {large / small:.1f}"
        yield f"| {label} | {count} | {10 * count} | {times} | {net} |"
