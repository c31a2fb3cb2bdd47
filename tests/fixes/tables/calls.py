"""Ways to call each function of the tables, and random programs made of them."""

from __future__ import annotations

import random
import re
import string
from dataclasses import dataclass

import numpy as np

from tf_graphlint.knowledge import dtypes

NUMBERS = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float32", "float64")
_FLOATS = ("float32", "float64")
_PIXELS = ("uint8", "float32", "float32", "float64")


@dataclass(frozen=True)
class Usage:
    """`F` is the function. `x` and `y` are alike in shape, and `<a|b>` is one of its options.

    `v` is a vector, `s` a square matrix, `t` a scalar, `n` a count from 1 to 3 and `ids` a vector of indices.
    """

    call: str
    dtypes: tuple[str, ...] = NUMBERS
    ranks: tuple[int, ...] = (1, 2, 3)
    values: str = "signed"
    """`signed`, `positive`, `unit` (in 0 to 1), `odd` (with NaN) or `image`."""


USAGES: dict[str, list[Usage]] = {}


def _add(names: str, *calls: str, prefix: str = "np.", **options) -> None:
    for name in names.split():
        USAGES.setdefault(prefix + name, []).extend(Usage(call, **options) for call in calls)


_AXIS = "<|, axis=0|, -1|, axis=None>"
_REDUCED = "<|, axis=0|, -1|, axis=(0, -1)><|, keepdims=True>"
_DTYPE = "<np.float32|'int32'|float|np.int64>"
_PAIRS = ("F(x, y)", "F(x, <2|0.5|np.float32(1.5)>)", "F(<3|1.5>, x)")
_MODES = "<'reflect'|'constant'|'nearest'|'mirror'>"

_add("array asarray asanyarray ascontiguousarray", "F(<x|[x, y]|[t, 1]>)", f"F(x, dtype={_DTYPE})")
_add("copy", "F(x)")
_add("astype", f"x.astype({_DTYPE})")
for _name in dtypes.BY_NAME:
    _add(_name.removeprefix("np.") if _name.startswith("np.") else "", "F(x)", values="positive")
_add("frombuffer", "F(raw<|, np.uint8|, dtype='int16'>)")
_add("sqrt log log2 log10 log1p", "F(x)", values="positive")
_add("arccosh", "F(x)", values="positive", dtypes=("int32", "uint8"))
_add("arcsin arccos arctanh", "F(x)", values="unit", dtypes=_FLOATS)
_add(
    """exp exp2 expm1 sin cos tan sinh cosh tanh arctan arcsinh deg2rad radians rad2deg degrees fabs rint
    floor ceil trunc abs absolute sign negative square logical_not invert size""",
    "F(x)",
)
_add("real imag angle conj conjugate abs", "F(x)", dtypes=(*NUMBERS, "complex64"))
_add("round around", "F(x<|, 1|, decimals=-1>)", dtypes=("int32", "float64"))
_add("isnan isinf isfinite nan_to_num", "F(x)", values="odd")
_add("nan_to_num", "F(x, nan=2.0<|, posinf=9.0>)", values="odd")
_add("logical_and logical_or logical_xor isclose allclose array_equal", "F(x, <x|y>)")
_add("add subtract multiply maximum minimum equal not_equal less less_equal greater greater_equal", *_PAIRS)
_add("power floor_divide mod remainder divide true_divide arctan2 hypot", *_PAIRS, values="positive")
_add("clip", "<F(x, |x.clip(><0, 2|0.5, 1.5|1, None|None, 2.5|y, 3|2, 1>)")
_add("where", "F(<y|tf.cast(y, tf.int32) != 1>, <x|1|0.5>, <x|0|y>)", "F(x)")
_add("isin", "F(x, <[1, 2]|v>)")

_add("sum prod mean std var", "<F(x|x.NAME(axis=0|F([x, y]>)", f"F(x{_REDUCED})", "F(x, dtype=np.float64)")
_add("std var", f"F(x{_REDUCED}, ddof=1)")
_add("max min amax amin ptp all any count_nonzero average median", f"F(x{_REDUCED})")
_add("median", "F(x)", dtypes=("uint8",))
_add("nanmean nansum nanmax nanmin", "F(x)", f"F(x{_REDUCED})", values="odd")
_add("argmax argmin cumsum cumprod", f"F(x{_AXIS})", "F(x, axis=AXIS)", "x.NAME()")
_add("average", "F(x, weights=y<|, axis=0>)", values="positive")
_add("percentile", f"F(x, <90|12.5|[10, 50]>{_AXIS})", dtypes=NUMBERS[1:])
_add("quantile", f"F(x, <0.9|[0.1, 0.5]>{_AXIS})", dtypes=NUMBERS[1:])
_add("histogram", "F(x<|, bins=3|, 7, range=(-4.25, 6.125)>)", dtypes=_FLOATS)
_add("bincount", "F(ids<|, minlength=6>)")
_add("sort diff", "F(x<|, axis=0>)")
_add("argsort", "F(x<|, axis=0>, kind='stable')")
_add("unique", "F(x<|, return_counts=True>)")
_add("searchsorted", "F([-1, 0.5, 2], x<|, side='right'>)")
_add("digitize", "F(x, [-1, 0.5, 2])")
_add("interp", "F(x, [-1, 0.5, 2], [3, 0, 1]<|, left=7>)")
_add("argwhere flatnonzero nonzero", "F(x)")

_add("zeros ones", "F(<n|(n, 2)><|, dtype=np.int32>)")
_add("empty", "np.zeros_like(F((n, 2)))")
_add("zeros_like ones_like", "F(x<|, dtype=np.float32>)")
_add("empty_like", "np.zeros_like(F(x))")
_add("full", "F(<n|(n, 2)>, <t|2|0.1><|, dtype=np.float32>)")
_add("full_like", "F(x, 2<|, dtype=np.float32>)")
_add("eye", "F(n<|, 4><|, dtype=np.int32>)")
_add("identity", "F(n)")
_add("arange", "F(<n|1, n|0, n, 0.5|n, 0, -1><|, dtype=np.float32>)")
_add("linspace", "F(0, t, <4|n><|, dtype=np.float32>)")
_add("reshape", "F(x, <-1|(1, -1)|newshape=-1>)", "x.reshape(<-1|-1, 1|(1, -1)>)", "v.reshape(n * 0 + 1, -1)")
_add("ravel", "<F(x)|x.ravel()|x.flatten()>")
_add("broadcast_to", "F(v, (<2|n>, 4))")
_add("expand_dims", "F(x, <0|-1|axis=1>)")
_add("squeeze", "F(x[None]<|, 0>)")
_add("atleast_1d atleast_2d atleast_3d fliplr flipud", "F(x)")
_add("transpose", "<F(x)|F(x, (1, 0, 2))|x.transpose(2, 0, 1)>")
_add("swapaxes moveaxis", "F(x, 0, -1)")
_add("stack concatenate", "F(<[x, y]|(x, x, y)><|, axis=-1>)")
_add("concatenate", "F([v, <[0]|[0.5]>])")
_add("vstack hstack dstack", "F([x, y])")
_add("column_stack", "F([x, y])", ranks=(1, 2))
_add("append", "F(x, y<|, axis=0>)", "F(v, [1, 2])")
_add("split", "F(v, 2)")
_add("meshgrid", "F(v, v<|, indexing='ij'>)")
_add("tile", "F(x, <2|(2, 1)|(1, n, 2)>)")
_add("repeat", f"F(x, <2|n>{_AXIS})")
_add("take", f"F(x, <ids|[-1, 0]>{_AXIS})")
_add("take_along_axis", "F(v, ids, 0)")
_add(
    "pad",
    "F(x, <1|(1, 2)|((0, 1), (1, 1))|((0, n), (5, 0))><|, 'edge'|, mode='reflect'|, 'wrap'|, 'symmetric'>)",
    "F(x, <1|((0, 1), (n, 1))>, constant_values=<3|1.5>)",
    ranks=(2,),
)
_add("flip", "F(x.astype('float32')<|, 0|, axis=(0, -1)>)")
_add("rot90", "F(x<|, 2|, k=n|, -1><|, axes=(1, 2)>)", ranks=(2, 3, 4))
_add("roll", "F(x, <1|-n><|, axis=0>)", "F(x, (1, 2), (0, 1))")
_add("tril triu", "F(x<|, 1|, k=-1>)", ranks=(1, 2, 3))
_add("diag", "F(<v|s><|, 1>)")

_add("dot matmul inner", "F(<s|v>, <s|v>)")
_add("outer kron convolve", "F(v, v)")
_add("convolve", "F(v, [0.25, 0.5, 0.25], <'same'|mode='valid'>)")
_add("cross", "F(v[:3], v[1:])")
_add("tensordot", "F(s, s<|, 1>)")
_add("einsum", "F('ij,j', s, v)")
_add("trace linalg.inv linalg.det linalg.cholesky linalg.eigvalsh linalg.pinv", "F(s)")
_add("linalg.norm", "F(x<|, axis=-1|, 1, 0|, ord=np.inf, axis=0><|, keepdims=True>)")
_add("linalg.svd", "F(s, compute_uv=False)")
_add("linalg.solve", "F(s, <s|v>)")
_add("fft.fft fft.ifft fft.fft2 fft.ifft2 fft.fftshift fft.ifftshift", "F(x)", dtypes=("int32", *_FLOATS))
_add("fft.rfft", "F(x<|, 8|, n=2>)")
_add("fft.irfft", "F(v<|, 6>)", dtypes=("complex64", "complex128"))

_add("sqrt log log2 log10 log1p", "F(t)", prefix="math.", values="positive")
_add("asin acos", "F(t)", prefix="math.", values="unit", dtypes=_FLOATS)
_add(
    """exp expm1 sin cos tan atan sinh cosh tanh erf radians degrees fabs isnan isinf isfinite floor ceil
    trunc""",
    "F(t)",
    prefix="math.",
)
_add("pow atan2 hypot", "F(<t, 2|1.5, t|t, n>)", prefix="math.", values="positive")
_add("expit erf erfc gammaln", "F(x)", prefix="scipy.special.", values="positive", dtypes=("int32", *_FLOATS))
_add("softmax log_softmax logsumexp", "F(x, axis=<0|-1>)", prefix="scipy.special.", dtypes=_FLOATS)


def _add_images(names: str, *calls: str, prefix: str, ranks: tuple[int, ...] = (2, 3)) -> None:
    _add(names, *calls, prefix=prefix, dtypes=_PIXELS, ranks=ranks, values="image")


_BORDER = "<|, borderType=cv2.BORDER_REPLICATE|, borderType=cv2.BORDER_REFLECT>"
_add_images("imread", "F(file<|, cv2.IMREAD_COLOR|, 0>)", prefix="cv2.")
_add_images("flip", "F(<x|x[..., None]>, <0|1|-1>)", prefix="cv2.")
_add_images("rotate", "F(x, cv2.ROTATE_<180|90_CLOCKWISE|90_COUNTERCLOCKWISE>)", prefix="cv2.")
_add_images("cvtColor", "F(x, cv2.COLOR_<BGR2RGB|RGB2GRAY|BGR2GRAY>)", prefix="cv2.", ranks=(3,))
_add_images("cvtColor", "F(np.dstack([x] * 4), cv2.COLOR_BGR2RGB)", prefix="cv2.", ranks=(2,))
_add_images("cvtColor", "F(<x|x[..., None]>, cv2.COLOR_GRAY2RGB)", prefix="cv2.", ranks=(2,))
_add_images(
    "resize",
    "F(x, <(4, 9)|(12, 3)><|, interpolation=cv2.INTER_NEAREST|, interpolation=cv2.INTER_AREA>)",
    prefix="cv2.",
)
_add("resize", "F(x[..., None], (6, 4))", prefix="cv2.", dtypes=("float32",), ranks=(2,), values="image")
_add_images(
    "threshold", "F(x, <0|127|0.5>, <1|255>, <cv2.THRESH_BINARY|cv2.THRESH_BINARY_INV>)", prefix="cv2."
)
_add_images("blur", f"F(x, (3, 2){_BORDER})", prefix="cv2.")
_add_images("GaussianBlur", f"F(x, <(3, 5), 0|(0, 0), 1.2>{_BORDER})", prefix="cv2.")
_add_images("getRotationMatrix2D", "F((2, 3), float(t), 1.5)", prefix="cv2.")
_add_images("warpAffine", "F(x, np.float32([[1, 0, 2], [0, 1, -1]]), (5, 6))", prefix="cv2.")
_SPLINE = f"<|, order=1><|, mode={_MODES[1:-1].replace('|', '|, mode=')}>"
_add_images("rotate", f"F(x, 25, reshape=False{_SPLINE})", prefix="scipy.ndimage.")
_add_images("shift zoom", f"F(x, 1.3{_SPLINE})", prefix="scipy.ndimage.", ranks=(2,))
_add_images(
    "map_coordinates", f"F(x, [[0.5, 2.25], [1.5, 3.0]]{_SPLINE})", prefix="scipy.ndimage.", ranks=(2,)
)
_add_images(
    "affine_transform", f"F(x, [[0.9, 0.1], [0.0, 0.8]], 0.3{_SPLINE})", prefix="scipy.ndimage.", ranks=(2,)
)
_add_images("gaussian_filter", f"F(x, 0.8, mode={_MODES})", prefix="scipy.ndimage.")
_add_images("uniform_filter", f"F(x, size=3, mode={_MODES})", prefix="scipy.ndimage.")
_add_images("transform.resize", "F(x, (4, 9)<|, order=1|, preserve_range=True>)", prefix="skimage.")
_add_images("filters.gaussian", "F(x<|, sigma=0.7><|, channel_axis=-1|, mode='reflect'>)", prefix="skimage.")
_add_images("color.rgb2gray img_as_float util.img_as_float", "F(x)", prefix="skimage.")
_add_images(
    "rotate",
    "F(x, 0.4, 'bilinear'<|, 'reflect'|, fill_mode='nearest'|, fill_value=0.5>)",
    prefix="tfa.image.",
)
_add_images("img_to_array", "F(x<|, dtype='uint8'>)", prefix="keras.utils.")
_add(
    "to_categorical",
    "F(<x|x[..., None]><, 8|, num_classes=9>)",
    prefix="keras.utils.",
    dtypes=("uint8", "int64", "float32"),
    values="positive",
)


@dataclass(frozen=True)
class Program:
    source: str
    inputs: list[np.ndarray]


def _array(random_source: random.Random, usage: Usage, shape: tuple[int, ...]) -> np.ndarray:
    generator = np.random.default_rng(random_source.getrandbits(32))
    dtype = random_source.choice(usage.dtypes)
    low, high = {"positive": (1, 4), "unit": (0.1, 0.9), "image": (0, 255 if dtype == "uint8" else 1)}.get(
        usage.values, (0 if dtype == "uint8" else -3, 4)
    )
    values = np.asarray(generator.uniform(low, high, shape))
    if dtype == "bool" and usage.values != "positive":
        return values > 0
    if dtype.startswith("complex"):
        values = values + 1j * generator.uniform(low, high, shape)
    if usage.values == "odd" and dtype in dtypes.FLOATS:
        values.flat[0] = np.nan
    return values.astype(dtype)


def _inputs(random_source: random.Random, usage: Usage, picture: str) -> dict[str, np.ndarray]:
    rank = random_source.choice(usage.ranks)
    shape = tuple(random_source.randint(2, 3) for _ in range(rank))
    if usage.values == "image":
        shape = (random_source.randint(6, 8), random_source.randint(6, 8), 3)[:rank]
    square = _array(random_source, usage, (4, 4))
    if square.dtype.kind in "if":
        # Symmetric and well conditioned.
        square = (square + square.T + 30 * np.eye(4)).astype(square.dtype)
    return {
        "x": _array(random_source, usage, shape),
        "y": _array(random_source, usage, shape),
        "v": _array(random_source, usage, (4,)),
        "s": square,
        "t": _array(random_source, usage, ()),
        "n": np.asarray(random_source.randint(1, 3), random_source.choice(("int32", "int64"))),
        "ids": np.asarray([1, 0, 1], random_source.choice(("uint8", "int32", "int64"))),
        "raw": np.asarray(bytes(range(1, 17)), object),
        "file": np.asarray(picture.encode(), object),
    }


def draw(random_source: random.Random, callee: str, picture: str) -> Program:
    """A function that makes one call. Its signature tells the dtypes and shapes, or it has none."""
    usage = random_source.choice(USAGES[callee])
    call = re.sub(r"<([^<>]*)>", lambda match: random_source.choice(match[1].split("|")), usage.call)
    call = call.replace("F(", f"{callee}(").replace("NAME", callee.rpartition(".")[2])
    words = set(re.split(f"[^{string.ascii_letters}_=]", call.replace("=", "= ")))
    inputs = {name: value for name, value in _inputs(random_source, usage, picture).items() if name in words}
    specs = (
        f"tf.TensorSpec({list(value.shape)}, tf.{'string' if value.dtype == object else value.dtype})"
        for value in inputs.values()
    )
    options = [f"input_signature=[{', '.join(specs)}]"] if random_source.random() < 0.65 else []
    if usage.values == "image" and "file" not in inputs and random_source.random() < 0.5:
        options.append("jit_compile=True")
    library = {
        "np": "",
        "keras": "from tensorflow import keras\n",
        "tfa": "import tensorflow_addons as tfa\n",
    }.get(callee.partition(".")[0], f"import {callee.rpartition('.')[0]}\n")
    source = (
        f"import os\nimport numpy as np\nimport tensorflow as tf\n{library}\n"
        f"AXIS = int(os.environ.get('AXIS', 0)) if os.sep else None\n\n\n@tf.function({', '.join(options)})\n"
        f"def f({', '.join(f'{name}: tf.Tensor' for name in inputs)}):\n    return {call}\n"
    )
    return Program(source, list(inputs.values()))
