"""Times image loaders that `--fix` has turned into ops, against their bridges and against plain ops.

Times are the median CPU milliseconds for one image. It exits with 1 if a fixed loader is slower than its
bridge by more than the noise of 5%, or takes over 1.2 times as long as the plain one.
"""

from __future__ import annotations

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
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
_PHOTO, _MASK = "photo.jpg", "mask.png"
_BATCH = 2
_NOISE = 1.05
_MOST_OVER_PLAIN = 1.2


class Loader(NamedTuple):
    steps: str
    dtype: str
    shape: list[int]
    plain: Callable[[tf.Tensor], tf.Tensor]
    file: str = _PHOTO


def _decoded(path: tf.Tensor, channels: int) -> tf.Tensor:
    return tf.io.decode_jpeg(tf.io.read_file(path), channels, dct_method="INTEGER_ACCURATE")


def _resized(path: tf.Tensor, channels: int) -> tf.Tensor:
    return tf.image.resize(_decoded(path, channels), (256, 256))


def _classes(path: tf.Tensor) -> tf.Tensor:
    return tf.cast(_resized(path, 1)[..., 0] + 0.5, tf.int32)


def _over_half(path: tf.Tensor) -> tf.Tensor:
    mask = _resized(path, 1)[..., 0]
    return tf.cast(mask / tf.reduce_max(mask) > 0.5, tf.float32)


def _centred(path: tf.Tensor) -> tf.Tensor:
    image = tf.reverse(_decoded(path, 3), [2])
    totals = tf.cumsum(tf.math.bincount(tf.cast(image, tf.int32)))
    median = tf.reduce_sum(tf.cast(totals <= tf.size(image) // 2, tf.float32))
    return tf.clip_by_value(tf.cast(image, tf.float32) - median + 127, 0, 255) / 255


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
        _MASK,
    ),
    "OpenCV, labels": Loader(
        f"{_GREY}; x = cv2.resize(x, (256, 256)); x = x - 1; x = x.astype(np.int32)",
        "int32",
        [256, 256],
        lambda p: _classes(p) - 1,
        _MASK,
    ),
    "OpenCV, mask in four channels": Loader(
        f"{_GREY}; x = cv2.resize(x, (256, 256)); x = x.astype(np.float32); x = np.expand_dims(x, -1); "
        "x = np.concatenate([x, x, x, x], axis=-1)",
        "float32",
        [256, 256, 4],
        lambda p: tf.tile(tf.round(_resized(p, 1)), [1, 1, 4]),
        _MASK,
    ),
    "OpenCV, a channel for each class": Loader(
        f"{_GREY}; x = cv2.resize(x, (256, 256)); x = np.stack([x == each for each in range(3)], -1); "
        "x = x.astype(np.float32)",
        "float32",
        [256, 256, 3],
        lambda p: tf.one_hot(_classes(p), 3),
        _MASK,
    ),
    "OpenCV, mask over half its maximum": Loader(
        f"{_GREY}; x = cv2.resize(x, (256, 256)); x = x / np.max(x); x = (x > 0.5).astype(np.float32)",
        "float32",
        [256, 256],
        _over_half,
        _MASK,
    ),
    "OpenCV, threshold": Loader(
        f"{_GREY}; _, x = cv2.threshold(x, 1, 255, cv2.THRESH_BINARY); x = x.astype(np.float32)",
        "float32",
        [384, 512],
        lambda p: tf.cast(_decoded(p, 1)[..., 0] > 1, tf.float32) * 255,
        _MASK,
    ),
    "OpenCV, centred on its median": Loader(
        f"{_COLOUR}; x = np.clip(x - np.median(x) + 127, 0, 255); x = x / 255.0; x = x.astype(np.float32)",
        "float32",
        [384, 512, 3],
        _centred,
    ),
    "OpenCV, float64 at full size": Loader(
        f"{_COLOUR}; x = x / 255.0",
        "float64",
        [384, 512, 3],
        lambda p: tf.cast(tf.reverse(_decoded(p, 3), [2]), tf.float64) / 255,
    ),
    "Pillow, mask": Loader(
        "x = Image.open(path.decode()).convert('L').resize((256, 256), Image.NEAREST); "
        "x = np.asarray(x, np.int32)",
        "int32",
        [256, 256],
        lambda p: tf.cast(tf.image.resize(_decoded(p, 1), (256, 256), "nearest")[..., 0], tf.int32),
        _MASK,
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


def _write_files(folder: Path) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    cv2.imwrite(str(folder / _PHOTO), cv2.resize(noise, (512, 384)))
    mask = np.zeros((384, 512), np.uint8)
    for level, radius in ((1, 150), (2, 100)):
        cv2.circle(mask, (256, 192), radius, (level,), cv2.FILLED)
    cv2.imwrite(str(folder / _MASK), mask)


def _bridged_and_fixed(loader: Loader, folder: Path) -> list[Any]:
    body = "\n".join(f"    {step}" for step in loader.steps.split("; "))
    # AutoGraph reads a function's source by the name of its file, so each version has its own.
    files = [Path(tempfile.mkdtemp(dir=folder), "loader.py") for _ in range(2)]
    for file in files:
        file.write_text(_PROGRAM.format(body, loader.dtype, loader.shape))
    fixing = ["check", "--no-cache", "--select", "TFG119", "--fix", "--unsafe-fixes", "--quiet"]
    subprocess.run([sys.executable, "-m", "tf_graphlint", *fixing, files[1]], check=True)
    return [runpy.run_path(str(file))["load"] for file in files]


def _batches(load: Any, path: str) -> Iterator[Any]:
    """Nothing is loaded ahead, since that work would count in another version's turn."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    return iter(tf.data.Dataset.from_tensors(path).repeat().map(load).batch(_BATCH).with_options(options))


def milliseconds(loads: list[Any], path: str, rounds: int) -> Any:
    """For one image: by clock (CPU, then wall), by version and by round. The versions take short turns."""
    pipelines = [_batches(load, path) for load in loads]
    taken = np.zeros((2, len(loads), rounds))
    for turn in range(rounds):
        for number, pipeline in enumerate(pipelines):
            start = time.process_time(), time.perf_counter()
            next(pipeline)
            taken[:, number, turn] = np.subtract((time.process_time(), time.perf_counter()), start)
    return taken * 1000 / _BATCH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=150)
    rounds, status = parser.parse_args().rounds, 0
    # The threads of a pool spin while they wait, which would count as CPU time.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    cv2.setNumThreads(1)
    print("| Loader | Bridge | Fixed | Plain ops | To the bridge | To plain ops | To the bridge, wall time |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as name:
        _write_files(Path(name))
        for title, loader in LOADERS.items():
            loads = [*_bridged_and_fixed(loader, Path(name)), loader.plain]
            (bridge, fixed, plain), wall = milliseconds(loads, f"{name}/{loader.file}", rounds)
            # Other processes slow the turns of one round alike, while a least time can be one version's luck.
            ratios = np.median([fixed / bridge, fixed / plain, wall[1] / wall[0]], axis=1)
            figures = (*np.median([bridge, fixed, plain], axis=1), *ratios)
            print("|", title, *(f"| {figure:.2f}" for figure in figures), "|", flush=True)
            status |= bool(ratios[0] > _NOISE or ratios[1] > _MOST_OVER_PLAIN)
    return status


if __name__ == "__main__":
    sys.exit(main())
