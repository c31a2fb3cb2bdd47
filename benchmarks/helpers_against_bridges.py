"""Time each helper that a fix may call against the host code that it replaces, behind a bridge.

Run `python benchmarks/helpers_against_bridges.py [PATTERN]`. The helper, tf.numpy_function and the bridge
that fixes write each run as the function of a `Dataset.map`, with one thread, and take turns. A figure is
the least CPU time of the process for one element.
"""

# The host libraries and the cases have no annotations.
# mypy: allow-untyped-calls, disable-error-code="import-untyped"

import argparse
import importlib
import os
import re
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import numpy as np
import tensorflow as tf
from scipy import ndimage
from skimage import color, filters, transform, util

from tf_graphlint.fixes.text.helper_source import FILES

h = SimpleNamespace(
    **{
        name[1:]: getattr(importlib.import_module(f"tf_graphlint.fixes.snippets.{path.stem}"), name)
        for name, path in FILES.items()
    }
)
_RANDOM = np.random.default_rng(0)
IMAGE = _RANDOM.random((256, 256, 3), dtype=np.float32)
BYTES = (IMAGE * 255).astype(np.uint8)
MASK = _RANDOM.random((256, 256), dtype=np.float32)
VECTOR = _RANDOM.random(16000, dtype=np.float32)
KNOTS = np.sort(VECTOR[:100])
IDS = _RANDOM.integers(0, 100, 512, dtype=np.int32)
TOKENS = IDS.reshape(8, 64)
ANGLE = np.float32(33)
TURN = cv2.getRotationMatrix2D((128, 128), 33, 1)
MOVE = transform.AffineTransform(rotation=0.3, translation=(9.5, -4)).params
GRID = np.indices(MASK.shape) + _RANDOM.normal(size=(2, *MASK.shape))
PATH = "data/train/cats/0001.jpg"
WORDS = {f"word{number}": number for number in range(100)}
STRIDE = 4
"""Only one result of this many is fetched, since fetching takes longer than some of the cases."""


class Case(NamedTuple):
    label: str
    """The helper's name, and what sets the case apart."""
    inputs: list[Any]
    native: Callable[..., Any]
    host: Callable[..., Any]


def pair(label: str, inputs: list[Any], host: Callable[..., Any], *options: Any, **keywords: Any) -> Case:
    """For a helper that takes the arguments of the function that it replaces."""
    helper = getattr(h, label.split(",")[0])
    return Case(
        label,
        inputs,
        lambda *given: helper(*given, *options, **keywords),
        lambda *given: host(*given, *options, **keywords),
    )


def image_cases() -> Iterator[Case]:
    for kind, image in {"mask": MASK, "image": IMAGE}.items():
        for name in ("nearest", "linear", "cubic", "area"):
            flag = getattr(cv2, f"INTER_{name.upper()}")
            yield Case(
                f"opencv_resize, {name}, {kind}",
                [image],
                lambda x, name=name: h.opencv_resize(x, (224, 224), name),
                lambda x, flag=flag: cv2.resize(x, (224, 224), interpolation=flag),
            )
        yield pair(f"opencv_blur, {kind}", [image], cv2.blur, (5, 5))
        yield pair(f"opencv_gaussian_blur, {kind}", [image], cv2.GaussianBlur, (5, 5), 0)
        yield pair(f"opencv_warp_affine, {kind}", [image, TURN], cv2.warpAffine, (256, 256))
        for mode in ("constant", "reflect"):
            yield pair(f"rotate_image, {mode}, {kind}", [image, ANGLE], transform.rotate, mode=mode)
        yield pair(f"warp_image, {kind}", [image, MOVE], transform.warp, mode="edge")
        yield pair(f"skimage_resize, {kind}", [image], transform.resize, (128, 128))
        yield pair(f"skimage_gaussian, {kind}", [image], filters.gaussian, 2.0)
        yield pair(f"ndimage_gaussian_filter, {kind}", [image], ndimage.gaussian_filter, 2.0)
        yield pair(f"ndimage_uniform_filter, {kind}", [image], ndimage.uniform_filter, 5)
    yield Case(
        "opencv_resize, nearest, uint8",
        [BYTES],
        lambda x: h.opencv_resize(x, (224, 224), "nearest"),
        lambda x: cv2.resize(x, (224, 224), interpolation=cv2.INTER_NEAREST),
    )
    for kind, image in {"uint8": BYTES, "float32": IMAGE}.items():
        yield Case(
            f"opencv_gray, {kind}", [image], h.opencv_gray, lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2GRAY)
        )
        yield pair(f"skimage_rgb2gray, {kind}", [image], color.rgb2gray)
    yield pair("rotate_image, uint8", [BYTES, ANGLE], transform.rotate)
    yield pair("rotate_image, order 0", [MASK, ANGLE], transform.rotate, order=0)
    yield pair("ndimage_gaussian_filter, vector", [VECTOR], ndimage.gaussian_filter, 2.0)
    yield pair("image_as_float", [BYTES], util.img_as_float)
    for order in (0, 1, 3):
        yield Case(
            f"ndimage_rotate, order {order}",
            [IMAGE, ANGLE],
            lambda x, a, order=order: h.ndimage_rotate(x, a, order),
            lambda x, a, order=order: ndimage.rotate(x, float(a), reshape=False, order=order),
        )
        yield pair(f"ndimage_shift, order {order}", [MASK], ndimage.shift, 3.25, order=order)
        yield pair(f"ndimage_zoom, order {order}", [MASK], ndimage.zoom, 0.8, order=order)
        yield pair(
            f"ndimage_map_coordinates, order {order}", [MASK, GRID], ndimage.map_coordinates, order=order
        )
        yield pair(
            f"ndimage_affine_transform, order {order}", [MASK, MOVE], ndimage.affine_transform, order=order
        )
    yield Case(
        "opencv_rotation_matrix",
        [ANGLE],
        lambda a: h.opencv_rotation_matrix((9, 9), a, 1),
        lambda a: cv2.getRotationMatrix2D((9, 9), float(a), 1),
    )
    yield Case(
        "affine_matrix",
        [ANGLE],
        lambda a: h.affine_matrix(rotation=a),
        lambda a: transform.AffineTransform(rotation=a).params,
    )


def array_cases() -> Iterator[Case]:
    yield pair("median_of", [VECTOR], np.median)
    yield pair("median_of, image", [IMAGE], np.median)
    yield pair("median_of, along an axis", [MASK], np.median, axis=1)
    yield pair("percentile_of, image", [IMAGE], np.percentile, 99)
    yield pair("quantile_of", [VECTOR], np.quantile, [0.1, 0.9])
    yield pair("sorted_unique", [IDS], np.unique)
    yield pair("sorted_unique, image", [BYTES], np.unique)
    yield pair("interp_linear", [VECTOR, KNOTS, KNOTS**2], np.interp)
    yield pair("histogram_of", [MASK], np.histogram, 32)
    yield pair("search_sorted", [KNOTS, VECTOR], np.searchsorted)
    yield pair("convolve_1d", [VECTOR, KNOTS], np.convolve)
    yield pair("is_in", [IDS, IDS[:10]], np.isin)
    yield pair("is_in, image", [BYTES, BYTES[0, :5, 0]], np.isin)
    yield pair("is_close", [MASK, MASK.T], np.isclose)
    yield pair("truncated", [IMAGE], np.trunc)
    yield pair("rounded", [IMAGE], np.round, 2)
    yield pair("nan_to_num", [IMAGE], np.nan_to_num)
    yield Case("without_nan", [IMAGE], lambda x: tf.reduce_sum(h.without_nan(x, 0)), np.nansum)
    yield pair("variance_of", [IMAGE], np.var, ddof=1)
    yield pair("weighted_mean", [MASK, MASK.T], lambda x, w: np.average(x, weights=w))
    yield pair("arange", [np.int32(512)], np.arange)
    yield Case("column_stack", [VECTOR], lambda x: h.column_stack([x, x]), lambda x: np.column_stack([x, x]))
    yield pair("take", [VECTOR, IDS], np.take)
    yield pair("pad_constant", [IMAGE], np.pad, ((4, 4), (4, 4), (0, 0)))
    for mode in ("reflect", "edge"):
        yield pair(f"pad_array, {mode}", [IMAGE], np.pad, ((4, 4), (4, 4), (0, 0)), mode)
    yield pair("quarter_turns", [IMAGE, np.int32(1)], np.rot90)
    yield pair("index_along", [VECTOR, IDS], lambda x, i: x[i])
    yield pair("with_items", [VECTOR, IDS], assigned, 0)
    yield Case(
        "with_items, slice", [IMAGE], *(lambda x, f=f: f(x, np.s_[:99], 0) for f in (h.with_items, assigned))
    )
    yield pair("to_categorical", [IDS], tf.keras.utils.to_categorical, 100)
    yield pair("pad_sequences", [TOKENS], tf.keras.utils.pad_sequences, 100)
    yield Case(
        "pad_ragged_sequences",
        [IDS, IDS[:20]],
        lambda *rows: h.pad_ragged_sequences(rows, 100),
        lambda *rows: tf.keras.utils.pad_sequences(rows, 100),
    )
    yield pair("random_beta", [np.float32(0.4), np.float32(0.4)], np.random.beta, 32)
    yield pair("random_choice", [VECTOR], np.random.choice, 512)
    yield pair("random_choice, without replacement", [VECTOR], np.random.choice, 512, replace=False)


def assigned(array: Any, index: Any, items: Any) -> Any:
    array = array.copy()
    array[index] = items
    return array


def text_cases() -> Iterator[Case]:
    for name in ("basename", "dirname", "splitext", "split"):
        yield pair(f"path_{name}", [PATH], getattr(os.path, name))
    yield pair("path_join", [PATH, PATH], os.path.join)
    yield pair("starts_with", [PATH], bytes.startswith, b"data")
    yield pair("ends_with", [PATH], bytes.endswith, b".jpg")
    yield pair("contains", [PATH], bytes.__contains__, b"cats")
    yield pair("rsplit", [PATH], lambda *given: np.array(bytes.rsplit(*given), object), b"/", 1)
    yield pair("partition", [PATH], bytes.partition, b"/")
    yield pair("substring", [PATH], lambda text, start: text[start:], -8)
    yield Case("look_up", ["word7"], lambda key: h.look_up(WORDS, key), lambda key: WORDS[key.decode()])


def contenders(case: Case) -> list[Callable[..., Any]]:
    example = case.host(*(tf.constant(given).numpy() for given in case.inputs))
    dtypes = [tf.constant(np.asarray(leaf)).dtype for leaf in tf.nest.flatten(example)]
    dtype = dtypes if len(dtypes) > 1 else dtypes[0]
    return [
        case.native,
        lambda *given: tf.numpy_function(case.host, given, dtype),
        lambda *given: h.run_in_python(case.host, given, dtype, decode=False),
    ]


def elements(inputs: list[Any], function: Callable[..., Any]) -> Iterator[Any]:
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.map_parallelization = False
    unconverted = tf.autograph.experimental.do_not_convert(lambda *given: function(*given))
    mapped = tf.data.Dataset.from_tensors(tuple(inputs)).repeat().map(unconverted)
    return iter(mapped.shard(STRIDE, STRIDE - 1).with_options(options))


def cpu_time(results: Iterator[Any], seconds: float) -> float:
    """For one element, in milliseconds."""
    start, count = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        next(results)
        count += STRIDE
    return 1000 * spent / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that chooses cases")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.01, help="CPU time of each turn")
    options = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    cv2.setNumThreads(1)

    print(f"TensorFlow {tf.__version__}, NumPy {np.__version__}, OpenCV {cv2.__version__}\n")
    print("| Helper | Its ms | `tf.numpy_function` | `_run_in_python` | Ratio to the quicker bridge |")
    print("|---" * 5 + "|")
    for case in (*image_cases(), *array_cases(), *text_cases()):
        if re.search(options.pattern, case.label):
            pipelines = [elements(case.inputs, function) for function in contenders(case)]
            for results in pipelines:
                next(results)
            rounds = [[cpu_time(each, options.seconds) for each in pipelines] for _ in range(options.rounds)]
            times = [min(column) for column in zip(*rounds, strict=True)]
            name, comma, variant = case.label.partition(",")
            figures = " | ".join(f"{each:.2f}" for each in times)
            print(f"| `_{name}`{comma}{variant} | {figures} | {times[0] / min(times[1:]):.1f} |", flush=True)


if __name__ == "__main__":
    main()
