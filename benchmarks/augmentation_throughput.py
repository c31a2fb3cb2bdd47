"""Compare a natively fixed augmentation pipeline with its original behind tf.numpy_function.

Run `python benchmarks/augmentation_throughput.py`. Each sample is a tile and its mask, both
flipped, turned and shifted with mirrored borders. The pipelines take turns, so that other load
on the machine hits them alike, and each figure is the median over the rounds.
"""

# scikit-image has no annotations.
# mypy: allow-untyped-calls

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from skimage.transform import AffineTransform, rotate, warp

from tf_graphlint.fixes.snippets.skimage_warps import _affine_matrix, _rotate_image, _warp_image

Pair = tuple[tf.Tensor, tf.Tensor]


def original(
    tile: np.ndarray, mask: np.ndarray, angle: float, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    flip = np.fliplr if angle > 0 else np.flipud
    move = AffineTransform(translation=(shift[0], shift[1]))
    tile = warp(rotate(flip(tile), angle, mode="reflect"), move, mode="reflect")
    mask = warp(rotate(flip(mask), angle, mode="reflect"), move, mode="reflect")
    return tile, mask


def bridged(tile: tf.Tensor, mask: tf.Tensor, angle: tf.Tensor, shift: tf.Tensor) -> Pair:
    new_tile, new_mask = tf.numpy_function(original, [tile, mask, angle, shift], [tf.float32] * 2)
    return tf.ensure_shape(new_tile, tile.shape), tf.ensure_shape(new_mask, mask.shape)


def native(tile: tf.Tensor, mask: tf.Tensor, angle: tf.Tensor, shift: tf.Tensor) -> Pair:
    tile = tf.cond(angle > 0, lambda: tf.reverse(tile, [1]), lambda: tf.reverse(tile, [0]))
    mask = tf.cond(angle > 0, lambda: tf.reverse(mask, [1]), lambda: tf.reverse(mask, [0]))
    move = _affine_matrix(translation=(shift[0], shift[1]))
    tile = _warp_image(_rotate_image(tile, angle, mode="reflect"), move, mode="reflect")
    mask = _warp_image(_rotate_image(mask, angle, mode="reflect"), move, mode="reflect")
    return tile, mask


PIPELINES: dict[str, Callable[..., Pair]] = {
    "tf.numpy_function": bridged,
    "native": native,
    "native, XLA": tf.function(native, jit_compile=True),
}


def samples(size: int) -> tf.data.Dataset:
    rng = np.random.default_rng(0)
    tiles = rng.random((8, size, size, 3), dtype=np.float32)
    masks = (rng.random((8, size, size, 1)) > 0.5).astype(np.float32)
    angles = rng.uniform(-180, 180, 8).astype(np.float32)
    shifts = rng.uniform(-size / 4, size / 4, (8, 2)).astype(np.float32)
    return tf.data.Dataset.from_tensor_slices((tiles, masks, angles, shifts)).repeat()


def rates(dataset: tf.data.Dataset) -> tuple[float, float]:
    """Samples for each second on the clock, and for each second of CPU time."""
    clock, cpu = time.perf_counter(), time.process_time()
    count = sum(1 for _ in dataset)
    return count / (time.perf_counter() - clock), count / (time.process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256, help="side of a tile in pixels")
    parser.add_argument("--images", type=int, default=100, help="samples in each round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    source = samples(options.size).take(options.images)
    datasets = {name: source.map(step, tf.data.AUTOTUNE) for name, step in PIPELINES.items()}
    # This also warms each pipeline up.
    first = [np.dstack(next(iter(dataset))) for dataset in datasets.values()]
    for result in first[1:]:
        np.testing.assert_allclose(result, first[0], atol=1e-3)

    rounds = [{name: rates(dataset) for name, dataset in datasets.items()} for _ in range(options.rounds)]
    print(f"TensorFlow {tf.__version__}, tiles of {options.size}x{options.size}x3 with masks")
    print(f"{'pipeline':<20}{'images/s':>10}{'images/CPU s':>15}")
    for name in datasets:
        clock, cpu = (statistics.median(measured[name][i] for measured in rounds) for i in (0, 1))
        print(f"{name:<20}{clock:>10.0f}{cpu:>15.0f}")


if __name__ == "__main__":
    main()
