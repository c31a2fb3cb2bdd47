"""Times image loaders that `--fix` has turned into ops, against their bridges and against plain ops.

Exits with 1 if a fixed one is slower than its bridge, or takes over 1.2 times as long as the plain one.
"""

from __future__ import annotations

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import tensorflow as tf

_PROGRAM = """\
import cv2
import numpy as np
import tensorflow as tf
from PIL import Image

def read(path):
{}
    return x

def load(path):
    x = tf.numpy_function(read, [path], tf.{})
    x.set_shape({})
    return x

def dataset(paths):
    return tf.data.Dataset.list_files(paths).map(load)
"""
_IMAGES = 60
_MOST_OVER_PLAIN = 1.2


class Loader(NamedTuple):
    steps: str
    dtype: str
    shape: list[int]
    plain: Callable[[tf.Tensor], tf.Tensor]


def _decoded(path: tf.Tensor, channels: int) -> tf.Tensor:
    return tf.io.decode_jpeg(tf.io.read_file(path), channels)


def _resized(path: tf.Tensor, channels: int) -> tf.Tensor:
    return tf.image.resize(_decoded(path, channels), (256, 256))


_COLOUR, _GREY = (f"x = cv2.imread(path.decode(), cv2.IMREAD_{mode})" for mode in ("COLOR", "GRAYSCALE"))
_SCALED = "x = cv2.resize(x, (256, 256)); x = x / 255.0; x = x.astype(np.float32)"
LOADERS = {
    "OpenCV, colour": Loader(
        f"{_COLOUR}; {_SCALED}", "float32", [256, 256, 3], lambda p: tf.reverse(_resized(p, 3), [2]) / 255
    ),
    "OpenCV, mask": Loader(
        f"{_GREY}; {_SCALED}; x = np.expand_dims(x, axis=-1)",
        "float32",
        [256, 256, 1],
        lambda p: _resized(p, 1) / 255,
    ),
    "OpenCV, labels": Loader(
        f"{_GREY}; x = cv2.resize(x, (256, 256)); x = x - 1; x = x.astype(np.int32)",
        "int32",
        [256, 256],
        lambda p: tf.cast(_resized(p, 1)[..., 0], tf.int32) - 1,
    ),
    "OpenCV, float64 at full size": Loader(
        f"{_COLOUR}; x = x / 255.0",
        "float64",
        [384, 512, 3],
        lambda p: tf.cast(tf.reverse(_decoded(p, 3), [2]), tf.float64) / 255,
    ),
    "Pillow, bicubic": Loader(
        "x = Image.open(path.decode()).convert('RGB').resize((256, 256)); "
        "x = np.asarray(x, np.float32) / 255",
        "float32",
        [256, 256, 3],
        lambda p: tf.image.resize(_decoded(p, 3), (256, 256), "bicubic", antialias=True) / 255,
    ),
    "Pillow, bilinear": Loader(
        "x = Image.open(path.decode()).convert('RGB').resize((256, 256), Image.BILINEAR); "
        "x = np.asarray(x, np.float32) / 255",
        "float32",
        [256, 256, 3],
        lambda p: tf.image.resize(_decoded(p, 3), (256, 256), antialias=True) / 255,
    ),
}


def _bridged_and_fixed(loader: Loader, folder: Path) -> list[Any]:
    body = "\n".join(f"    {step}" for step in loader.steps.split("; "))
    # AutoGraph reads a function's source by the name of its file, so each version has its own.
    files = [Path(tempfile.mkdtemp(dir=folder), "loader.py") for _ in range(2)]
    for file in files:
        file.write_text(_PROGRAM.format(body, loader.dtype, loader.shape))
    fixing = ["check", "--no-cache", "--select", "TFG119", "--fix", "--unsafe-fixes", "--quiet"]
    subprocess.run([sys.executable, "-m", "tf_graphlint", *fixing, files[1]], check=True)
    return [runpy.run_path(str(file))["load"] for file in files]


def milliseconds(loads: list[Any], paths: list[str], rounds: int) -> list[float]:
    """For one image in a parallel `map`. They take turns, and the best round counts."""
    files = tf.data.Dataset.from_tensor_slices(paths)
    pipelines = [files.map(load, num_parallel_calls=tf.data.AUTOTUNE).batch(10) for load in loads]
    best = [float("inf")] * len(loads)
    for _ in range(rounds):
        for number, pipeline in enumerate(pipelines):
            start = time.perf_counter()
            for _ in pipeline:
                pass
            best[number] = min(best[number], (time.perf_counter() - start) * 1000 / len(paths))
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds, status = parser.parse_args().rounds, 0
    print("| Loader | Bridge, ms | Fixed | Plain ops | To the bridge | To plain ops |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
        cv2.imwrite(photo := f"{name}/photo.jpg", cv2.resize(noise, (512, 384)))
        for title, loader in LOADERS.items():
            loads = [*_bridged_and_fixed(loader, Path(name)), loader.plain]
            bridge, fixed, plain = milliseconds(loads, [photo] * _IMAGES, rounds)
            figures = (bridge, fixed, plain, fixed / bridge, fixed / plain)
            print("|", title, *(f"| {figure:.2f}" for figure in figures), "|")
            status |= fixed > bridge or fixed > plain * _MOST_OVER_PLAIN
    return status


if __name__ == "__main__":
    sys.exit(main())
