"""A call of each host function. `F` is the function, or the dotted chain of its row.

`x` and `y` are matrices, `v` a vector, `s` a square matrix and `rgb` an image, all of the dtype under test.
A function that is not listed is called as `F(x)`.
"""

from tf_graphlint.knowledge.host_functions import FUNCTIONS

CALLS: dict[str, list[str]] = {}


def _add(prefix: str, names: str, *calls: str) -> None:
    for name in names.split():
        assert prefix + name in FUNCTIONS, prefix + name
        CALLS.setdefault(prefix + name, []).extend(calls)


def _under(prefix: str, *calls: str) -> None:
    """For the rows under a prefix that have no call yet. `M` is the last part of the name."""
    for name in FUNCTIONS:
        if name.startswith(prefix) and name not in CALLS:
            CALLS[name] = list(calls)


_add("np.", "array asarray zeros_like", "F(x)", "F(x, np.int16)", "F(dtype=float, a=x)", "F([v, v])")
_add("np.", "astype", "F(x, np.int16)")
_add("np.", "frombuffer", "F(RAW)", "F(RAW, np.uint8)")
_add("np.", "fromstring", "F('1 2', sep=' ')")
_add("np.", "fromfile", "F(NUMBERS, np.uint8)")
_add("np.", "loadtxt genfromtxt", "F(NUMBERS)", "F(NUMBERS, int)")
_add(
    "np.",
    """add subtract multiply maximum minimum power mod remainder floor_divide divide true_divide arctan2 hypot
    equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor isclose""",
    "F(x, y)",
    "F(2, x)",
    "F(x, 0.5)",
)
_add("np.", "isin allclose array_equal append setdiff1d intersect1d union1d kron", "F(x, y)")
_add("np.", "clip", "F(x, 1, 2)", "F(x, 0.5, None)")
_add("np.", "where", "F(x > 2, x, y)", "F(x > 2, 1, 0.5)", "F(x > 2)")
_add("np.", "digitize", "F(x, [1, 2])")
_add("np.", "interp", "F(x, [1, 2], [3, 4])")
_add("np.", "polyval searchsorted", "F([0.5, 2], x)")
_add(
    "np.",
    "max min sum prod mean std var median average all any argmax count_nonzero nanstd nanargmin",
    "F(x)",
    "F(x, 0)",
    "F(axis=1, a=x, keepdims=True)",
)
_add("np.", "sum mean cumsum", "F(x, 0, np.float16)")
_add("np.", "percentile quantile nanpercentile nanquantile", "F(x, 0.5)", "F(x, [0.1, 0.5], axis=0)")
_add("np.", "histogram", "F(x)", "F(x, bins=3)", "F(x, 3, None, True)", "F(x, density=True)")
_add("np.", "bincount", "F(IDS)", "F(IDS, IDS)", "F(IDS, minlength=9)")
_add("np.", "polyfit", "F(v, v, 1)")
_add("np.", "unique", "F(x)", "F(x, return_counts=True)", "F(x, axis=0)", "F(x, False, False, False, 0)")
_add("np.", "partition argpartition roll repeat tile take delete resize expand_dims pad", "F(x, 1)")
_add("np.", "zeros ones empty", "F((2, 3))", "F(2, np.int16)")
_add("np.", "full", "F((2, 3), 1)", "F(2, 0.5, np.float32)")
_add("np.", "full_like", "F(x, 1)")
_add("np.", "eye identity arange hanning hamming", "F(3)")
_add("np.", "linspace", "F(0, 1, 4)", "F(0, 1)")
_add("np.", "reshape", "F(x, (-1, 2))")
_add("np.", "broadcast_to", "F(v, (2, 32))")
_add("np.", "swapaxes moveaxis", "F(x, 0, 1)")
_add("np.", "trim_zeros", "F(v)")
_add("np.", "stack concatenate vstack hstack dstack column_stack", "F([x, y])")
_add("np.", "take_along_axis", "F(v, IDS, 0)")
_add("np.", "split array_split hsplit vsplit divmod", "F(x, 2)")
_add("np.", "unravel_index", "F(IDS, (4, 4))")
_add("np.", "indices", "F((2, 2))")
_add("np.", "meshgrid outer inner convolve", "F(v, v)")
_add("np.", "dot matmul tensordot linalg.solve linalg.lstsq", "F(s, s)")
_add("np.", "cross", "F(v[:3], v[:3])")
_add("np.", "einsum", "F('ij,jk', s, s)")
_add("np.", "linalg.norm", "F(x)", "F(x, axis=0)")
_under("np.linalg.", "F(s)")

_add("math.", "pow atan2 hypot isclose gcd comb", "F(4, 2)")
_add("math.", "factorial isqrt", "F(4)")
_under("math.", "F(0.5)")
_under("os.path.", "F(NUMBERS)")
_add("pathlib.Path().", "with_suffix with_name", "pathlib.Path(NUMBERS).M('.a')")
_add("pathlib.Path().", "parent name stem suffix", "pathlib.Path(NUMBERS).M")
_under("pathlib.Path().", "pathlib.Path(NUMBERS).M()")
_add("pathlib.", "PurePath", "F(NUMBERS).stem")
_add("re.", "sub", "F('a', 'b', 'a')")
_add("re.", "compile().sub", "re.compile('a').sub('b', 'a')")
_add("re.", "Match().group", "re.match('a', 'a').group()", "re.match(b'a', b'a').group()")
_under("re.compile().", "re.compile('a').M('a')")
_under("re.", "F('a', 'a')")
_under("builtins.open().", "open(NUMBERS, 'r').M()", "open(NUMBERS, 'rb').M()")
_add("", "json.dumps html.escape html.unescape urllib.parse.quote urllib.parse.unquote", "F('a')")
_add("builtins.", "ord", "ord('a')")
_add("", "zlib.decompress", "F(zlib.compress(RAW))")
_add("", "gzip.decompress", "F(gzip.compress(RAW))")
_add("hashlib.", "new", "F('md5').hexdigest()")
_under("hashlib.HASH().", "hashlib.md5(RAW).M()")
_under("hashlib.", "F(RAW).hexdigest()")
for _module in ("base64.", "zlib.", "gzip."):
    _under(_module, "F(RAW)")
_DAY = "datetime.datetime.fromisoformat('2020-02-03')"
_add("datetime.datetime.", "strptime", "F('2020', '%Y').year")
_add("datetime.datetime.", "fromisoformat", "F('2020-02-03').year")
_add("datetime.datetime().", "year month day hour minute second", f"{_DAY}.M")
_add("datetime.datetime().", "timetuple().tm_yday", f"{_DAY}.timetuple().M")
_add("datetime.datetime().", "strftime", f"{_DAY}.M('%Y')")
_under("datetime.datetime().", f"{_DAY}.M()")
_under("datetime.datetime.", "F(9).year")


def _on_images(names: str, arguments: str = "") -> None:
    _add("cv2.", names, *(f"F({image}{arguments.replace('IMAGE', image)})" for image in ("x", "rgb", "lone")))


_add("cv2.", "imread", "F(PICTURE)", "F(PICTURE, 0)", "F(PICTURE, cv2.IMREAD_UNCHANGED)")
_add("cv2.", "imdecode", "F(np.fromfile(PICTURE, np.uint8), cv2.IMREAD_COLOR)")
_on_images(
    """bitwise_not fastNlMeansDenoising fastNlMeansDenoisingColored equalizeHist convertScaleAbs transpose
    pyrDown pyrUp"""
)
_on_images("flip rotate", ", 0")
_on_images("medianBlur", ", 3")
_on_images("blur stackBlur", ", (3, 3)")
_on_images("GaussianBlur", ", (3, 3), 1")
_on_images("bilateralFilter", ", 3, 9, 9")
_on_images("erode dilate", ", None")
_on_images("morphologyEx", ", cv2.MORPH_OPEN, None")
_on_images("inpaint", ", np.zeros((16, 20), np.uint8), 2, cv2.INPAINT_NS")
_on_images("add subtract absdiff bitwise_and bitwise_or bitwise_xor", ", IMAGE")
_on_images("addWeighted", ", 0.5, IMAGE, 0.5, 0")
_on_images("rectangle line", ", (0, 0), (2, 2), 1")
_on_images("circle", ", (2, 2), 2, 1")
_on_images("putText", ", 'a', (2, 2), 0, 1, 1")
_on_images("fillPoly", ", [np.int32([[0, 0], [3, 0], [0, 3]])], 1")
_on_images("Canny inRange", ", 1, 3")
_on_images("adaptiveThreshold", ", 9, 0, 0, 3, 0")
_on_images("LUT", ", np.ones(256, np.float32)")
_on_images("Sobel Scharr", ", cv2.CV_64F, 1, 0")
_on_images("Laplacian", ", -1")
_on_images("filter2D", ", -1, np.ones((3, 3))")
_on_images("normalize", ", None, 0, 1, cv2.NORM_MINMAX")
_on_images("normalize", ", None, 0, 1, cv2.NORM_MINMAX, cv2.CV_32F")
_on_images("distanceTransform", ", cv2.DIST_L2, 3")
_on_images("threshold", ", 2, 9, cv2.THRESH_BINARY")
_on_images("resize", ", (5, 7)")
_on_images("resize", ", None, fx=2, fy=2")
_on_images("warpAffine", ", np.eye(2, 3), (5, 7)")
_on_images("warpPerspective", ", np.eye(3), (5, 7)")
_on_images("copyMakeBorder", ", 1, 1, 1, 1, 0")
_on_images("remap", ", np.ones((3, 4), np.float32), np.ones((3, 4), np.float32), 0")
for _code in ("RGB2GRAY", "BGR2RGBA", "RGB2Lab", "RGB2YUV", "RGB2YUV_I420", "GRAY2RGB"):
    _on_images("cvtColor", f", cv2.COLOR_{_code}")
_add("cv2.", "createCLAHE().apply", "cv2.createCLAHE().apply(x)", "cv2.createCLAHE().apply(lone)")
_add("cv2.", "split", "F(rgb)")
_add("cv2.", "merge", "F((x, y, x))")
_add("cv2.", "getRotationMatrix2D", "F((1, 1), 9, 1)")

_OF_ARRAY = "PIL.Image.fromarray(rgb)"
_add("PIL.Image.", "open", "F(PICTURE)")
_add("PIL.Image.", "new", "F('RGB', (2, 3))")
_add("PIL.Image.", "merge", "F('L', [PIL.Image.fromarray(x)])")
_add("PIL.Image.", "blend", f"F({_OF_ARRAY}, {_OF_ARRAY}, 0.5)")
_add("PIL.Image.", "composite", f"F({_OF_ARRAY}, {_OF_ARRAY}, PIL.Image.fromarray(x))")
for _name, _calls in {
    "convert": ("'L'", "'RGBA'", "'F'", "'1'"),
    "filter": ("PIL.ImageFilter.BLUR",),
    "copy": ("",),
    "point": ("abs",),
    "rotate": ("30", "30, expand=True"),
    "resize": ("(5, 7)",),
    "crop": ("(0, 0, 3, 4)",),
    "transpose": ("2",),
    "transform": ("(5, 7), 0, (1, 0, 0, 0, 1, 0)",),
}.items():
    _add("PIL.Image.Image().", _name, *(f"{_OF_ARRAY}.M({arguments})" for arguments in _calls))
_add("PIL.ImageOps.", "fit pad contain", f"F({_OF_ARRAY}, (5, 7))")
_add("PIL.ImageOps.", "posterize crop expand", f"F({_OF_ARRAY}, 2)")
for _name in ("Brightness", "Color", "Contrast", "Sharpness"):
    _add(
        "PIL.ImageEnhance.", f"{_name} {_name}().enhance", f"PIL.ImageEnhance.{_name}({_OF_ARRAY}).enhance(2)"
    )
_under("PIL.ImageOps.", f"F({_OF_ARRAY})")

_add(
    "scipy.ndimage.",
    """gaussian_filter uniform_filter shift zoom median_filter maximum_filter minimum_filter gaussian_filter1d
    uniform_filter1d maximum_filter1d minimum_filter1d gaussian_laplace gaussian_gradient_magnitude
    grey_closing grey_dilation grey_erosion grey_opening""",
    "F(x, 2)",
    "F(x, 2, output=np.int16)",
)
_add("scipy.ndimage.", "rotate", "F(x, 30)", "F(x, 30, reshape=False)")
_add("scipy.ndimage.", "affine_transform", "F(x, np.eye(2))", "F(x, np.eye(2), 0, (3, 4))")
_add("scipy.ndimage.", "map_coordinates convolve correlate", "F(x, [[1, 2], [3, 4]])")
_add("scipy.ndimage.", "convolve1d correlate1d", "F(x, [1, 2])")
_add("scipy.ndimage.", "percentile_filter rank_filter", "F(x, 2, 3)")
_add("scipy.ndimage.", "generic_filter", "F(x, max, 2)")
_add("scipy.signal.", "filtfilt lfilter", "F([0.5, 0.5], [1.0], v)")
_add("scipy.signal.", "sosfilt sosfiltfilt", "F([[0.5, 0.5, 0, 1, 0, 0]], v)")
_add("scipy.signal.", "savgol_filter resample_poly", "F(v, 3, 2)")
_add("scipy.signal.", "resample decimate", "F(v, 2)")
_add("scipy.signal.", "convolve correlate convolve2d correlate2d fftconvolve", "F(x, y)")
_add("scipy.special.", "iv ive jv kv beta betaln xlogy rel_entr kl_div", "F(x, y)", "F(1, x)")
_add("scipy.special.", "logsumexp", "F(x)", "F(x, 0)")
_add("scipy.stats.", "pearsonr spearmanr kendalltau", "F(v, v)")
_add("scipy.stats.", "trim_mean", "F(v, 0.1)")
for _law, _parameters in {"beta": ", 2, 2", "gamma": ", 2", "t": ", 2", "chi2": ", 2"}.items():
    _under(f"scipy.stats.{_law}.", f"F(x{_parameters})")
_add("scipy.spatial.distance.", "cdist", "F(x, y)")
_add("scipy.spatial.distance.", "squareform", "F(v[:3])")
_add("scipy.spatial.distance.", "cosine euclidean cityblock hamming jaccard", "F(v, v)")
_under("scipy.linalg.", "F(s)")

_add("", "skimage.io.imread imageio.imread imageio.v2.imread imageio.v3.imread", "F(PICTURE)")
_add("skimage.transform.", "rotate", "F(x, 30)", "F(rgb, 30, True)", "F(x, 30, order=0)")
_add("skimage.transform.", "warp", "F(x, np.eye(3))", "F(x, np.eye(3), output_shape=(3, 4))")
_add("skimage.transform.", "resize", "F(rgb, (5, 7))", "F(x, output_shape=(5, 7), order=0)")
_add("skimage.transform.", "rescale downscale_local_mean", "F(x, 2)")
_add("skimage.", "exposure.equalize_adapthist img_as_ubyte util.img_as_ubyte", "F(x)", "F(x / 8)")
_add("skimage.feature.", "hog", "F(x, cells_per_block=(1, 1))")
_add("skimage.feature.", "local_binary_pattern", "F(x, 4, 1)")
_add("skimage.metrics.", "structural_similarity peak_signal_noise_ratio", "F(x, y, data_range=9)")
_add("skimage.metrics.", "mean_squared_error", "F(x, y)")
_add("skimage.morphology.", "remove_small_objects remove_small_holes", "F(x > 2)")
_under("skimage.color.", "F(rgb)")

_add("sklearn.metrics.", "f1_score recall_score", "F(IDS, IDS)", "F(IDS, IDS, average=None)")
_add("sklearn.metrics.", "fbeta_score", "F(IDS, IDS, beta=2)")
_add("sklearn.metrics.", "mean_squared_error r2_score", "F(x, y)", "F(x, y, multioutput='raw_values')")
_add("sklearn.metrics.", "ndcg_score", "F(x, y)")
_add("sklearn.metrics.", "silhouette_score", "F(x[:4], IDS)")
_add("sklearn.metrics.", "auc", "F([0, 1], [1, 2])")
_under("sklearn.metrics.pairwise.", "F(x)")
_under("sklearn.metrics.", "F(IDS, IDS)")
for _name in FUNCTIONS:
    _estimator, _, _method = _name.partition("().")
    if _name.startswith("sklearn.") and _method:
        _data = "v" if "Label" in _name else "['ab cd']" if "Tfidf" in _name else "x"
        _labels = ", np.arange(16) % 2" if "proba" in _name else ""
        _call = _method.replace("()", f"({_data})") + ("()" if "()" in _method else f"({_data})")
        CALLS[_name] = [f"{_estimator}().fit({_data}{_labels}).{_call}"]

_TABLE = "pandas.read_csv(NUMBERS, sep=' ')"
_add("pandas.DataFrame().", "values", f"{_TABLE}.values")
_add("pandas.DataFrame().", "to_numpy", f"{_TABLE}.to_numpy()", f"{_TABLE}.to_numpy('int16')")
_add("pandas.DataFrame().", "dropna", f"{_TABLE}.dropna().values")
_add("pandas.DataFrame().", "fillna", f"{_TABLE}.fillna(0).values")
_add("pandas.DataFrame().", "drop", f"{_TABLE}.drop(0).values")
_add("pandas.DataFrame().", "astype", f"{_TABLE}.astype('float32').values")

_add("keras.utils.", "to_categorical", "F(IDS, 3)")
_add("keras.utils.", "img_to_array", "F(x)", "F(rgb, dtype='uint8')", f"F({_OF_ARRAY})")
_add("keras.utils.", "pad_sequences", "F([[1], [2]], 3)", "F(x, dtype='float32')")
_add(
    "keras.utils.",
    "load_img",
    "F(PICTURE)",
    "F(PICTURE, target_size=(5, 7))",
    "F(PICTURE, color_mode='rgba')",
)
_add("keras.utils.", "array_to_img", "F(rgb)")
_add("keras.preprocessing.image.", "apply_affine_transform", "F(rgb, 9, 0, 0, 0, 1, 1, 0, 1, 2)")
_add("keras.preprocessing.image.", "random_shift", "F(rgb, 0.1, 0.1)")
_add("keras.preprocessing.image.", "random_zoom", "F(rgb, (1, 2))")
_GENERATOR = "keras.preprocessing.image.ImageDataGenerator()"
_add(f"{_GENERATOR}.", "random_transform", "F(rgb)")
_add(f"{_GENERATOR}.", "apply_transform", "F(rgb, {'theta': 9})")
_add("keras.preprocessing.image.", "random_brightness", "F(rgb, (1, 2))")
_add(f"{_GENERATOR}.", "flow", "F(rgb[None])[0]")
_under("keras.preprocessing.image.", "F(rgb, 1)")
_under("keras.preprocessing.text.", "keras.preprocessing.text.Tokenizer(4).M(['a b'])")
