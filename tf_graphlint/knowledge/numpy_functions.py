"""Which NumPy functions read a tensor's values, and the dtype and shape that they return."""

from __future__ import annotations

from tf_graphlint.knowledge.names import table, words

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


# name: (a rule of `analysis.shapes`, a dtype or a rule of `analysis.models.host.numpy_dtypes`)
RESULTS: dict[str, tuple[str | None, str | None]] = table(
    _rows("same", "dtype@1=same", "array asarray asanyarray ascontiguousarray astype"),
    _rows("same", "dtype@1=same", "zeros_like ones_like empty_like"),
    _rows("same", "dtype@2=same", "full_like"),
    _rows(
        "same",
        "same",
        """copy flip fliplr flipud roll negative square sign round around nan_to_num conj conjugate invert
        tril triu fft.fftshift fft.ifftshift""",
    ),
    _rows("same", "real", "abs absolute real imag"),
    _rows("same", "magnitude", "angle"),
    _rows(
        "same",
        "floating",
        """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh
        arcsinh arccosh arctanh deg2rad rad2deg radians degrees rint fabs""",
    ),
    _rows("same", "rounded", "floor ceil trunc"),
    _rows("same", "bool", "isnan isinf isfinite logical_not isin"),
    _rows("broadcast", "promoted", "add subtract multiply maximum minimum power mod remainder floor_divide"),
    _rows("clipped", "promoted", "clip"),
    _rows("broadcast", "quotient", "divide true_divide arctan2 hypot"),
    _rows(
        "broadcast",
        "bool",
        "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor isclose",
    ),
    _rows("reduce", "same", "max min amax amin ptp nanmax nanmin"),
    _rows("reduce", "widened", "sum prod nansum"),
    _rows("reduce", "averaged", "mean std var median nanmean nanstd"),
    _rows("reduce", "weighted", "average"),
    _rows("norm", "magnitude", "linalg.norm"),
    _rows("quantile", "quantile", "percentile quantile"),
    _rows("reduce", "bool", "all any"),
    _rows("reduce", "int64", "argmax argmin count_nonzero"),
    _rows("scalar", "bool", "allclose array_equal"),
    _rows("given", "dtype@1=float64", "zeros ones empty"),
    _rows("given", "dtype@2=second", "full"),
    _rows("range", "dtype@3=counted", "arange"),
    _rows("linspace", "dtype@5=float64", "linspace"),
    _rows("reshape", "same", "reshape broadcast_to"),
    _rows("flat", "same", "ravel"),
    _rows("expand_dims", "same", "expand_dims"),
    _rows("squeeze", "same", "squeeze"),
    _rows("transpose", "same", "transpose"),
    _rows("same_rank", "same", "rot90 swapaxes moveaxis pad diff take_along_axis"),
    _rows("stack", "same", "stack"),
    _rows("concat", "same", "concatenate"),
    _rows("where", "chosen", "where"),
    _rows("selection", "same", "unique"),
    _rows("selection", "int64", "flatnonzero"),
    _rows("positions", "int64", "argwhere"),
    _rows("along", "same", "sort"),
    _rows("along", "int64", "argsort"),
    _rows("running", "long", "cumsum cumprod"),
    _rows(
        None,
        "same",
        """vstack hstack dstack column_stack tile repeat take delete diag split atleast_1d atleast_2d
        atleast_3d""",
    ),
    _rows("product", "pair", "dot matmul"),
    _rows(None, "pair", "outer append inner cross kron tensordot convolve meshgrid"),
    _rows(None, "chosen", "einsum"),
    _rows(None, "widened", "trace"),
    _rows("same", "averaged", "linalg.inv linalg.cholesky"),
    _rows(None, "averaged", "linalg.det linalg.pinv"),
    _rows(None, "magnitude", "linalg.eigvalsh linalg.svd fft.irfft"),
    _rows(None, "quotient", "linalg.solve"),
    _rows("same_rank", "complex", "fft.fft fft.ifft fft.fft2 fft.ifft2 fft.rfft"),
    _rows("same", "int64", "digitize"),
    _rows(None, "int64", "searchsorted bincount"),
    _rows("bytes", "dtype@1=float64", "frombuffer"),
    _rows(None, "dtype@1=float64", "fromstring identity"),
    _rows(None, "dtype@3=float64", "eye"),
    _rows("same", "float64", "interp"),
    _rows(None, "float64", "hanning hamming"),
)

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
