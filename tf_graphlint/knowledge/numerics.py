"""How exact the functions of numbers are, by the last part of their names, in any library."""

from __future__ import annotations

from tf_graphlint.knowledge.names import words

# NumPy gives these in float16 for 8-bit integers, and in float32 for 16-bit ones.
TRANSCENDENTAL = words(
    """sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh
    arccosh arctanh arctan2 hypot deg2rad rad2deg radians degrees"""
)
# Exact on integers. On floats, the order of the terms decides the last digits.
ACCUMULATING = words(
    "sum nansum cumsum prod cumprod mean nanmean trace dot matmul inner tensordot einsum cross convolve"
)
# Two libraries need not agree on their last digits.
APPROXIMATE = TRANSCENDENTAL | words(
    """asin acos atan atan2 pow power erf erfc expit gammaln softmax log_softmax logsumexp angle std var
    average percentile quantile interp linspace norm inv pinv det cholesky eigvalsh svd solve fft ifft fft2
    ifft2 rfft irfft resize rotate warp shift zoom map_coordinates affine_transform gaussian gaussian_filter
    uniform_filter blur GaussianBlur rgb2gray img_as_float"""
)
# They jump, so that the last digit of an argument can change the result by a whole unit.
STEPS = words(
    """int floor ceil trunc rint round around sign floor_divide floordiv mod remainder floormod equal
    not_equal less less_equal greater greater_equal array_equal isin unique searchsorted digitize arange
    range"""
)
TO_INTEGER = words("builtins.int builtins.round math.floor math.ceil math.trunc")
# Their results are bounded by a size, whatever the data.
COUNTING = words("len size argmax argmin count_nonzero index")
# NumPy's results share their memory with the argument, or may.
VIEWS = words(
    """asarray asanyarray ascontiguousarray reshape ravel squeeze expand_dims transpose swapaxes moveaxis flip
    fliplr flipud rot90 split atleast_1d atleast_2d atleast_3d broadcast_to diag real imag view frombuffer
    img_to_array img_as_float"""
)
