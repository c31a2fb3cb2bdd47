"""What host libraries take and give, as far as a Python bridge has to declare it."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from tf_graphlint.knowledge import host_libraries, tensor_methods


class Result(NamedTuple):
    dtype: str | None
    """A dtype or a Python type. `same` is that of the first argument, and `floating` the float that suits
    it. A leading `~` marks what is usual but not certain. `image` is a picture of Pillow."""
    shape: str | int | None = None
    """A rank, or a rule: `same`, `same_rank`, `resized`, `colour`, `converted`, `reduced` or `score`."""
    second: Result | None = None
    """The second of a pair of results."""


_FLOAT, _INT = Result("float", 0), Result("int", 0)
_TEXT, _FLAG = Result("str", 0), Result("bool", 0)
_PICTURE = r"(PIL\..*|keras\.utils\.(load_img|array_to_img))\(\)\."
_MATCH = r"re\.(compile\(\)\.)?(search|match|fullmatch)\(\)\."
_PATH = r"pathlib\.\w+\(\)\.(.*\.)?"

# The first pattern that matches a canonical name counts. `f().g` is the member `g` of what `f` returns.
_RESULTS = {
    r"cv2\.(imread|imdecode)": Result("~uint8", "colour"),
    r"cv2\.(resize)": Result("same", "resized"),
    r"cv2\.(warpAffine|warpPerspective|remap|copyMakeBorder|rotate|transpose|pyrDown|pyrUp)": Result(
        "same", "same_rank"
    ),
    r"cv2\.cvtColor": Result("same", "converted"),
    r"cv2\.(Canny|inRange|adaptiveThreshold)": Result("uint8", 2),
    r"cv2\.(equalizeHist|createCLAHE\(\)\.apply)": Result("same", 2),
    r"cv2\.(convertScaleAbs|LUT)": Result("uint8", "same_rank"),
    r"cv2\.(\w*[bB]lur|bilateralFilter|erode|dilate|morphologyEx|flip|add(Weighted)?|subtract|absdiff"
    r"|bitwise_\w+|fastNlMeans\w+|inpaint|rectangle|circle|line|putText|fillPoly)": Result("same", "same"),
    r"cv2\.(Sobel|Scharr|Laplacian|filter2D|normalize|distanceTransform)": Result("~float32", "same"),
    r"cv2\.threshold": Result("float", 0, Result("same", "same")),
    r"PIL\.Image\.(open|fromarray|new|merge|blend|composite)|PIL\.Image(Ops|Enhance)\.\w+": Result("image"),
    r"keras\.utils\.(load_img|array_to_img)": Result("image"),
    _PICTURE + r"(convert|rotate|resize|crop|filter|transpose|transform|copy|enhance|point)": Result("image"),
    r"keras\.utils\.img_to_array": Result("float32", 3),
    r"keras\.utils\.to_categorical": Result("~float32"),
    r"keras\.utils\.pad_sequences": Result("int32", 2),
    r"keras\..*\.(apply_affine_transform|random_(rotation|shift|shear|zoom|channel_shift|transform))": Result(
        "same", "same"
    ),
    r"keras\..*\.texts_to_sequences": Result("int", 2),
    r"keras\..*\.texts_to_matrix": Result("float64", 2),
    r"(imageio(\.v[23])?|skimage\.io)\.imread": Result("~uint8"),
    r"(tifffile|matplotlib\.\w+)\.imread|np\.load": Result(None),
    r"np\.(loadtxt|genfromtxt)": Result("float64"),
    r"scipy\.ndimage\.(\w+_filter(1d)?|shift|convolve(1d)?|correlate(1d)?|sobel|prewitt|laplace|grey_\w+"
    r"|gaussian_\w+|affine_transform)": Result("same", "same"),
    r"scipy\.ndimage\.(rotate|zoom)": Result("same", "same_rank"),
    r"scipy\.ndimage\.map_coordinates": Result("same"),
    r"scipy\.ndimage\.binary_\w+|skimage\.(morphology\.(binary_\w+|skeletonize)|feature\.canny)": Result(
        "bool", "same"
    ),
    r"skimage\.segmentation\.find_boundaries": Result("bool", "same"),
    r"scipy\.ndimage\.distance_transform_edt": Result("float64", "same"),
    r"scipy\.ndimage\.label": Result("int32", "same", _INT),
    r"skimage\.measure\.label": Result("~int64", "same"),
    r"scipy\.signal\.(filtfilt|lfilter|sosfilt(filt)?)": Result("~float64", "last"),
    r"scipy\.signal\.(medfilt(2d)?)": Result("same", "same"),
    r"scipy\.signal\.(savgol_filter|detrend|wiener)|scipy\.stats\.zscore": Result("floating", "same"),
    r"scipy\.special\.(logsumexp)": Result("floating", "reduced"),
    r"scipy\.special\.\w+|scipy\.fft(pack)?\.i?d[cs]tn?": Result("floating", "unary"),
    r"scipy\.signal\.(resample(_poly)?|decimate|(fft)?convolve(2d)?|correlate(2d)?)": Result(
        "floating", "same_rank"
    ),
    r"scipy\.signal\.(welch|periodogram)": Result("float64", 1, Result("floating", "same_rank")),
    r"scipy\.stats\.rankdata": Result("float64"),
    r"scipy\.stats\.(pearsonr|spearmanr|kendalltau)": Result("float64", 0, Result("float64", 0)),
    r"scipy\.stats\.(skew|kurtosis|entropy|iqr|gmean|hmean|trim_mean|sem|\w+\.(ppf|cdf|pdf))": Result(
        "~float64"
    ),
    r"scipy\.spatial\.distance\.(cdist|squareform)": Result("float64", 2),
    r"scipy\.spatial\.distance\.(cosine|euclidean|cityblock|hamming|jaccard)": Result("~float64", 0),
    r"scipy\.optimize\.linear_sum_assignment": Result("int64", 1, Result("int64", 1)),
    r"scipy\.linalg\.(inv|sqrtm|expm|cholesky|pinv)": Result("floating", "same_rank"),
    r"skimage\.filters\.threshold_(otsu|li|yen|mean|triangle)": Result("~float64", 0),
    r"skimage\.(filters\.median|morphology\.(dilation|erosion|opening|closing|remove_small_\w+)"
    r"|exposure\.adjust_(gamma|log|sigmoid))": Result("same", "same"),
    r"skimage\.(filters\.(gaussian|sobel|scharr|prewitt|laplace|unsharp_mask|roberts|frangi)"
    r"|exposure\.equalize_\w+|restoration\.denoise_\w+|util\.random_noise|transform\.swirl"
    r"|color\.(rgb2(hsv|lab|yuv|ycbcr|hed)|(hsv|lab|yuv|ycbcr|hed)2rgb))": Result("floating", "same"),
    r"skimage\.transform\.(resize|rescale|rotate|warp|downscale_local_mean)": Result("floating", "same_rank"),
    r"skimage\.feature\.hog": Result("floating", 1),
    r"skimage\.feature\.local_binary_pattern": Result("float64", 2),
    r"skimage\.metrics\.(structural_similarity|peak_signal_noise_ratio|mean_squared_error)": Result(
        "float64", 0
    ),
    r"skimage\.(util\.)?img_as_ubyte": Result("uint8", "same"),
    r"skimage\.color\.rgb2gray": Result("floating"),
    r"sklearn\.metrics\.confusion_matrix": Result("int64", 2),
    r"sklearn\.metrics\.(\w+_(score|error|loss|corrcoef)|auc)": Result("float", "score"),
    r"sklearn\.metrics\.pairwise\.\w+": Result("floating", 2),
    r"sklearn\..*Label(Encoder)\(\).*transform": Result("int64", 1),
    r"sklearn\..*(Scaler|Normalizer)\(\).*transform": Result("floating", "same"),
    r"sklearn\.preprocessing\.(normalize|scale|minmax_scale|robust_scale)": Result("floating", "same"),
    r"sklearn\.(decomposition|impute|preprocessing\.(Quantile|Power|Poly)).*\(\).*transform": Result(
        "floating", 2
    ),
    r"sklearn\..*\.(predict_proba|toarray)": Result("~float64", 2),
    r"sklearn\.cluster\..*predict": Result("~int32", 1),
    r"librosa\.load": Result("float32", 1, _INT),
    r"soundfile\.read": Result("~float64", None, _INT),
    r"librosa\.feature\.\w+": Result("floating", "spectrum"),
    r"librosa\.((power|amplitude)_to_db|effects\.(pitch_shift|preemphasis))": Result("floating", "same"),
    r"librosa\.(resample|effects\.time_stretch)": Result("floating", "same_rank"),
    r"nibabel\..*get_fdata": Result("float64"),
    r"pandas\.read_\w+(\(\)\.(dropna|fillna|drop))*\(\)\.(to_numpy|values)": Result("~float64", 2),
    r"np\.(nan)?(percentile|quantile)": Result("~floating", "quantile"),
    r"np\.(nan)?(mean|median|std|var|average)|np\.linalg\.norm": Result("floating", "reduced"),
    r"np\.(nan)?(a?min|a?max|ptp)": Result("same", "reduced"),
    r"np\.(nan)?(sum|prod)": Result("~same", "reduced"),
    r"np\.(nan)?(argmax|argmin)|np\.count_nonzero": Result("int64", "reduced"),
    r"np\.(array|asarray|ascontiguousarray|copy|roll|flip(lr|ud)?|sort|abs|round|partition)": Result(
        "same", "same"
    ),
    r"np\.(clip|cumsum|maximum|minimum|random\.permutation)": Result("~same", "same_rank"),
    r"np\.(sqrt|exp|log(1p|2|10)?|sin|cos|tanh?|unwrap|sinc|i0)": Result("floating", "same"),
    r"np\.(transpose|rot90|pad|swapaxes|moveaxis|diff|trim_zeros)": Result("same", "same_rank"),
    r"np\.(ravel|unique|setdiff1d|intersect1d|union1d)": Result("same", 1),
    r"np\.expand_dims": Result("same", "expanded"),
    r"np\.reshape": Result("same", "reshaped"),
    r"np\.(squeeze|tile|repeat|delete|take|resize)": Result("same"),
    r"np\.(polyfit|interp|corrcoef|cov|polyval|trapz|trapezoid|gradient)": Result("~float64"),
    r"np\.(bincount|flatnonzero|lexsort)": Result("int64", 1),
    r"np\.histogram": Result("~int64", 1, Result("floating", 1)),
    r"np\.random\.(dirichlet|multivariate_normal)": Result("float64"),
    _MATCH + "group": _TEXT,
    _PATH + r"(name|stem|suffix|read_text|as_posix)|hashlib\..*\.hexdigest|json\.dumps": _TEXT,
    r"unicodedata\.normalize|html\.(un)?escape|urllib\.parse\.(un)?quote|.*\.strftime|builtins\.str": _TEXT,
    r"base64\.\w+|(zlib|gzip)\.(de)?compress|builtins\.open\(\)\.read|hashlib\..*\.digest": _TEXT,
    r"datetime\..*\.(year|month|day|hour|minute|second|weekday|isoweekday|toordinal|days|tm_yday)": _INT,
    r"datetime\..*\.(timestamp|total_seconds)|builtins\.float|(math|statistics)\.\w+": _FLOAT,
    r"builtins\.(int|len|ord)|zlib\.(crc32|adler32)": _INT,
    r"builtins\.(bool|any|all|isinstance)": _FLAG,
    r"nltk\.(tokenize\.)?\w*tokenize|re\.(compile\(\)\.)?(findall|split)": Result("str", 1),
}
_PATTERNS = [(re.compile(pattern), result) for pattern, result in _RESULTS.items()]

_TAKE_BYTES = re.compile(
    r"tensor\.decode|io\.BytesIO|np\.from(buffer|string)|(hashlib|base64|zlib|struct)\..*|pickle\.loads"
    r"|gzip\.(de)?compress"
)
_TAKE_PATHS = re.compile(r".*\.(imread|load\w*|open|read\w*|File|dcmread|texts_to_\w+|str?ptime)")


@cache
def result_of(name: str) -> Result | None:
    kind = host_libraries.result_of(name)
    if kind in ("int", "bool", "str"):
        return Result(kind, 0)
    return next((result for pattern, result in _PATTERNS if pattern.fullmatch(name)), None)


def takes_bytes(name: str) -> bool:
    return bool(_TAKE_BYTES.fullmatch(name))


def takes_text(name: str) -> bool:
    library = host_libraries.library_named(name)
    is_method = name.removeprefix("tensor.") in tensor_methods.OF_STRINGS
    return is_method or bool(library and library.takes_text) or bool(_TAKE_PATHS.fullmatch(name))
