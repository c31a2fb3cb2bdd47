"""Which NumPy functions read a tensor's values, and the dtype and shape that they return."""

from __future__ import annotations

from tf_graphlint.knowledge.names import words

# Measured by calling every function of NumPy on a symbolic tensor: all others raise.
ACCEPT_SYMBOLIC = words(
    """flip shape ndim isscalar iterable bmat str_ unicode_ diag_indices_from tril_indices_from
    triu_indices_from printoptions result_type dtype issubdtype finfo iinfo can_cast issctype obj2sctype
    iscomplexobj isrealobj""",
    "np.",
)
ANSWER_FALSE = words("array_equal array_equiv", "np.")
ACCEPT_WITH_NUMPY_BEHAVIOUR = words(
    "amax amin diff max mean min moveaxis permute_dims reshape rollaxis transpose", "np."
)

# Their arguments are sizes, which a tensor known while tracing can supply from TensorFlow 2.16 on.
TAKE_SIZES = words("zeros ones empty full eye identity tri random.rand random.randn", "np.")
FAIL_ON_NONE = TAKE_SIZES | words("prod product arange linspace sqrt ceil floor log log2", "np.")


def _rows(shape: str | None, dtype: str | None, names: str) -> dict[str, tuple[str | None, str | None]]:
    return dict.fromkeys(words(names, "np."), (shape, dtype))


# name: (a rule of `analysis.shape_rules`, a dtype or a rule of `analysis.models.arrays`)
RESULTS: dict[str, tuple[str | None, str | None]] = {
    **_rows("same", "dtype@1=same", "array asarray asanyarray ascontiguousarray zeros_like ones_like"),
    **_rows("same", "same", "copy flip fliplr flipud roll negative square sign round around nan_to_num conj"),
    **_rows("same", "real", "abs absolute angle real imag"),
    **_rows(
        "same",
        "floating",
        """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh
        arcsinh arccosh arctanh deg2rad rad2deg radians degrees rint fabs""",
    ),
    **_rows("same", "rounded", "floor ceil trunc"),
    **_rows("same", "bool", "isnan isinf isfinite logical_not isin"),
    **_rows("broadcast", "promoted", "add subtract multiply maximum minimum power mod remainder clip"),
    **_rows("broadcast", "quotient", "divide true_divide arctan2 hypot"),
    **_rows(
        "broadcast",
        "bool",
        "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor isclose",
    ),
    **_rows("reduce", "same", "max min amax amin ptp nanmax nanmin"),
    **_rows("reduce", "widened", "sum prod nansum"),
    **_rows("reduce", "averaged", "mean std var median average nanmean nanstd linalg.norm"),
    **_rows("reduce", "bool", "all any"),
    **_rows("reduce", "int64", "argmax argmin count_nonzero"),
    **_rows("scalar", "bool", "allclose array_equal"),
    **_rows("given", "dtype@1=float64", "zeros ones empty"),
    **_rows("given", None, "full"),
    **_rows("range", "dtype@3=promoted", "arange"),
    **_rows("linspace", "dtype@5=float64", "linspace"),
    **_rows("reshape", "same", "reshape broadcast_to"),
    **_rows("flat", "same", "ravel"),
    **_rows("expand_dims", "same", "expand_dims"),
    **_rows("squeeze", "same", "squeeze"),
    **_rows("transpose", "same", "transpose"),
    **_rows("same_rank", "same", "rot90 swapaxes moveaxis pad diff"),
    **_rows("stack", "joined", "stack"),
    **_rows("concat", "joined", "concatenate"),
    **_rows(None, "joined", "vstack hstack dstack column_stack"),
    **_rows("where", "chosen", "where"),
    **_rows(None, "same", "tile repeat take sort unique delete tril triu diag take_along_axis"),
    **_rows(None, "promoted", "dot matmul outer append inner cross"),
    **_rows(None, "widened", "cumsum cumprod"),
    **_rows(None, "int64", "argsort searchsorted argwhere digitize bincount flatnonzero"),
    **_rows(None, "dtype@1=float64", "frombuffer fromstring"),
    **_rows(None, "dtype@3=float64", "eye"),
    **_rows(None, "float64", "hanning hamming interp"),
    **_rows(None, "averaged", "percentile quantile"),
}

RETURN_SEVERAL = words(
    "split array_split hsplit vsplit meshgrid nonzero histogram unravel_index linalg.svd linalg.eig "
    "linalg.eigh linalg.qr linalg.slogdet linalg.lstsq gradient indices divmod modf",
    "np.",
)
RETURN_NO_ARRAY = words(
    "load save savez savetxt vectorize frompyfunc errstate nditer ndindex ndenumerate array2string poly1d "
    "seterr set_printoptions size",
    "np.",
)
