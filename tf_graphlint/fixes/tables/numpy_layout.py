"""NumPy's functions that make, reshape, join, pad and turn arrays."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const
from tf_graphlint.analysis.values.queries import leaves, shape_of
from tf_graphlint.fixes.tables.row import Given, Row, When, equals, rank, ranked, whole
from tf_graphlint.fixes.tables.row_hazards import is_filled

_PAD = "array:data pad_width:int mode constant_values"
_MIRRORS = {"reflect": '"REFLECT"', "symmetric": '"SYMMETRIC"'}
_BORDERS = {name: f'"{name}"' for name in ("edge", "wrap", "reflect", "symmetric")}


def _has_pair_per_axis(given: Given, call: Call) -> bool:
    shape = given["pad_width"].shape if "pad_width" in given else None
    if not isinstance(shape, tuple) or shape[1:] != (2,) or "array" not in given:
        return False
    # One pair alone stands for all axes.
    return shape[0] != 1 or given["array"].rank == 1


def _is_narrow(given: Given, call: Call) -> bool:
    """TensorFlow mirrors only once."""
    widths = [leaf.value if isinstance(leaf, Const) else None for leaf in leaves(given["pad_width"].fixed)]
    sizes = given["array"].shape
    if not isinstance(sizes, tuple) or len(widths) != 2 * len(sizes):
        return False
    pairs = ((width, sizes[position // 2]) for position, width in enumerate(widths))
    return all(isinstance(w, int) and (w == 0 or (isinstance(size, int) and w < size)) for w, size in pairs)


def _has_one_per_axis(given: Given, call: Call) -> bool:
    return "A" in given and "reps" in given and given["reps"].shape == (given["A"].rank or UNKNOWN,)


def _is_one_value(given: Given, call: Call) -> bool:
    return "constant_values" not in given or shape_of(given["constant_values"].operand.value) == ()


def _are_not_negative(given: Given, call: Call) -> bool:
    axes = given["axes"].constant if "axes" in given else ()
    return isinstance(axes, tuple) and all(axis >= 0 for axis in axes)


def _fits_dtype(given: Given, call: Call) -> bool:
    value = given.get("constant_values")
    return (
        value is None
        or given["array"].element.is_floating
        or (type(value.constant) is int and given["array"].element.dtype in ("int32", "int64"))
    )


def _are_alike(given: Given, call: Call) -> bool:
    shift, axis = (given[name].shape if name in given else None for name in ("shift", "axis"))
    return shift is not None and shift == axis


_PAIRS = When("`pad_width` has a pair for each axis", _has_pair_per_axis)
_ONE_VALUE = When("`constant_values` is one number", _is_one_value)
_FILLED = When(
    "`m` is known not to be empty", lambda given, call: is_filled(shape_of(given["m"].operand.value))
)
_CONSTANT = equals("mode", None, "constant")

ROWS = (
    *(
        Row(f"np.{name}", "shape:shape dtype:dtype", f"{{tf}}.{op}({{shape}}, {{dtype}})")
        for name, op in (("zeros", "zeros"), ("ones", "ones"), ("empty", "zeros"))
    ),
    *(
        Row(f"np.{name}_like", "a:data dtype:dtype", f"{{tf}}.{op}_like({{a}}{{dtype:kw}})")
        for name, op in (("zeros", "zeros"), ("ones", "ones"), ("empty", "zeros"))
    ),
    Row(
        "np.full",
        "shape:shape fill_value:data dtype:dtype",
        "{tf}.fill({shape}, {tf}.cast({fill_value}, {dtype}))",
        (rank("fill_value", 0),),
    ),
    Row(
        "np.full",
        "shape:shape fill_value:data",
        "{tf}.fill({shape}, {fill_value})",
        (rank("fill_value", 0),),
    ),
    Row("np.full_like", "a:data fill_value:any dtype:dtype", "{tnp}.full_like({a}, {fill_value}{dtype:kw})"),
    Row("np.eye", "N:int M:int dtype:dtype", "{tf}.eye({N}{M:kw num_columns}, dtype={dtype})"),
    Row("np.identity", "n:int dtype:dtype", "{tf}.eye({n}, dtype={dtype})"),
    Row(
        "np.arange",
        "start:any dtype:dtype=int64",
        "{tf}.range({tf}.cast({start}, {dtype}))",
        (whole("start"), equals("dtype", None, "np.int32", "np.int64", "np.float32", "np.float64")),
    ),
    Row(
        "np.arange",
        "start:any stop:any step:any dtype:dtype",
        "{_arange}({start}{stop:kw}{step:kw}{dtype:kw})",
    ),
    Row(
        "np.linspace",
        "start:double stop:double num:int",
        "{tf}.linspace({start}, {stop}, {num})",
    ),
    Row(
        "np.linspace",
        "start:double stop:double num:int dtype:dtype",
        "{tf}.cast({tf}.linspace({start}, {stop}, {num}), {dtype})",
        (equals("dtype", "np.float32", "float32", "np.float64", "float64"),),
    ),
    Row("np.reshape", "a:data shape:shape", "{tf}.reshape({a}, {shape})"),
    Row("np.reshape", "a:data newshape:shape", "{tf}.reshape({a}, {newshape})"),
    Row("np.ravel", "a:data", "{tf}.reshape({a}, [-1])"),
    Row("np.broadcast_to", "array:data shape:shape", "{tf}.broadcast_to({array}, {shape})"),
    Row("np.expand_dims", "a:data axis", "{tf}.expand_dims({a}, {axis})", (whole("axis"),)),
    Row("np.squeeze", "a:data axis", "{tf}.squeeze({a}{axis:kw})"),
    *(Row(f"np.atleast_{n}d", "a:data", f"{{tnp}}.atleast_{n}d({{a}})") for n in (1, 2, 3)),
    Row(
        "np.transpose",
        "a:data axes",
        "{tf}.transpose({a}{axes:kw perm})",
        (When("no axis is negative", _are_not_negative),),
    ),
    Row("np.swapaxes", "a:data axis1 axis2", "{tnp}.swapaxes({a}, {axis1}, {axis2})"),
    Row("np.moveaxis", "a:data source destination", "{tnp}.moveaxis({a}, {source}, {destination})"),
    Row(
        "np.stack", "arrays:parts axis", "{tf}.stack({arrays}{axis:kw})", (), "{tnp}.stack({arrays}{axis:kw})"
    ),
    Row(
        "np.concatenate",
        "arrays:parts axis",
        "{tf}.concat({arrays}, axis={axis})",
        (),
        "{tnp}.concatenate({arrays}, axis={axis})",
    ),
    *(
        Row(f"np.{name}", "tup:parts", f"{{tnp}}.{name}({{tup}})", (), f"{{tnp}}.{name}({{tup}})")
        for name in ("vstack", "hstack", "dstack")
    ),
    Row("np.column_stack", "tup:parts", "{_column_stack}({tup})"),
    Row("np.append", "arr:data values:data axis", "{tnp}.append({arr}, {values}{axis:kw})"),
    Row(
        "np.split",
        "ary:data indices_or_sections axis",
        "{tf}.split({ary}, {indices_or_sections}{axis:kw})",
        (whole("indices_or_sections"),),
    ),
    Row(
        "np.meshgrid",
        "x:common y:common indexing",
        "{tf}.meshgrid({x}, {y}{indexing:kw})",
        unsupported_dtypes=frozenset({"bool"}),
    ),
    Row(
        "np.tile",
        "A:data reps:int",
        "{tf}.tile({A}, {reps})",
        (When("`reps` has one number for each axis", _has_one_per_axis),),
        unsupported_dtypes=frozenset({"uint16"}),
    ),
    Row("np.tile", "A:data reps:int", "{tnp}.tile({A}, {reps})", unsupported_dtypes=frozenset({"uint16"})),
    Row(
        "np.repeat",
        "a:data repeats:int axis",
        "{tf}.repeat({a}, {repeats}{axis:kw})",
        unsupported_dtypes=frozenset({"uint16"}),
    ),
    Row("np.take", "a:data indices:index axis", "{_take}({a}, {indices}{axis:kw})"),
    Row(
        "np.take_along_axis",
        "arr:data indices:index axis",
        "{tnp}.take_along_axis({arr}, {indices}, {axis})",
        (ranked("arr"),),
    ),
    Row(
        "np.pad",
        _PAD,
        "{tf}.pad({array}, {pad_width}{constant_values:kw})",
        (_PAIRS, _CONSTANT, _ONE_VALUE, When("it fits the dtype", _fits_dtype)),
    ),
    Row(
        "np.pad",
        _PAD,
        "{_pad_constant}({array}, {pad_width}{constant_values:kw value})",
        (ranked("array"), _CONSTANT, _ONE_VALUE),
    ),
    Row(
        "np.pad",
        "array:data pad_width:int mode",
        "{tf}.pad({array}, {pad_width}, {mode})",
        (_PAIRS, When("each width is less than its axis", _is_narrow)),
        choices={"mode": _MIRRORS},
    ),
    Row(
        "np.pad",
        "array:data pad_width:int mode",
        "{_pad_array}({array}, {pad_width}, {mode})",
        (ranked("array"),),
        choices={"mode": _BORDERS},
    ),
    # At any other rank, and on an empty image, the ops of `tf.image` raise or take other axes.
    Row("np.fliplr", "m:data", "{tf}.image.flip_left_right({m})", (rank("m", 3), _FILLED)),
    Row("np.fliplr", "m:data", "{tf}.reverse({m}, [1])"),
    Row("np.flipud", "m:data", "{tf}.image.flip_up_down({m})", (rank("m", 3), _FILLED)),
    Row("np.flipud", "m:data", "{tf}.reverse({m}, [0])"),
    Row("np.flip", "m:data axis:shape", "{tf}.reverse({m}, {axis})"),
    Row("np.flip", "m:data", "{tnp}.flip({m})"),
    Row(
        "np.rot90",
        "m:data k:int axes",
        "{tf}.image.rot90({m}, {k})",
        (rank("m", 3), _FILLED, equals("axes", None, (0, 1))),
    ),
    Row(
        "np.rot90",
        "m:data k:int axes",
        "{tf}.image.rot90({m}, {k})",
        (rank("m", 4), _FILLED, equals("axes", (1, 2))),
    ),
    Row("np.rot90", "m:data k:int axes", "{_quarter_turns}({m}{k:kw}{axes:kw})", (ranked("m"),)),
    Row(
        "np.roll",
        "a:data shift:int axis",
        "{tf}.roll({a}, {shift}, {axis})",
        (When("`shift` and `axis` are alike in length", _are_alike),),
    ),
    Row("np.roll", "a:data shift:int", "{tnp}.roll({a}, {shift})", (whole("shift"),)),
    Row("np.tril", "m:data", "{tf}.linalg.band_part({m}, -1, 0)", (rank("m", 2, 3, 4),)),
    Row("np.triu", "m:data", "{tf}.linalg.band_part({m}, 0, -1)", (rank("m", 2, 3, 4),)),
    *(
        Row(
            f"np.{name}",
            "m:data k",
            f"{{tnp}}.{name}({{m}}{{k:kw}})",
            (ranked("m"),),
            unsupported_dtypes=frozenset({"bool"}),
        )
        for name in ("tril", "triu")
    ),
    Row("np.diag", "v:data", "{tf}.linalg.diag({v})", (rank("v", 1),)),
    Row("np.diag", "v:data", "{tf}.linalg.diag_part({v})", (rank("v", 2),)),
    Row("np.diag", "v:data k", "{tnp}.diag({v}{k:kw})"),
)
