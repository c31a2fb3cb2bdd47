"""The signature and the result of each host function. `f().g` is the member `g` of what `f` returns."""

from __future__ import annotations

from functools import cache, partial

from tf_graphlint.knowledge import host_libraries, numpy_functions
from tf_graphlint.knowledge.host_row import HostFunction, rows
from tf_graphlint.knowledge.names import last_part, table

PICTURE = "PIL.Image.Image"
_INT = HostFunction(kind="int")


def _members(prefix: str, classes: str, names: str) -> str:
    return " ".join(f"{prefix}{owner}().{name}" for owner in classes.split() for name in names.split())


# The dtype of a Python number is that of the tensor which a fix puts in its place.
_math = partial(rows, "math.")
_MATH = table(
    _math("floor ceil trunc", "x", "int32", "scalar", kind="int"),
    _math("gcd factorial comb isqrt", kind="int"),
    _math("isnan isinf isfinite", "x", "bool", "scalar", kind="bool"),
    _math("isclose", "a b", "bool", "scalar", kind="bool"),
    _math(
        """sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh erf fabs radians
        degrees""",
        "x",
        "quotient",
        "scalar",
        kind="float",
    ),
    _math("pow atan2 hypot", "x y", "quotient", "scalar", kind="float"),
    _math("modf frexp", "x", kind="object"),
)

_PATH, _DATE, _HASH = "pathlib.Path", "datetime.datetime", "hashlib.HASH"
_STANDARD_LIBRARY = table(
    rows("os.path.", "exists isfile isdir isabs", kind="bool"),
    rows("os.path.", "split splitext", kind="list"),
    rows("os.path.", "getsize", kind="int"),
    rows(
        "pathlib.", "PurePath Path().with_suffix Path().with_name Path().resolve", kind="object", makes=_PATH
    ),
    rows(f"{_PATH}().", "parent", kind="object", makes=_PATH, is_property=True),
    rows(f"{_PATH}().", "name stem suffix", kind="str", is_property=True),
    rows(f"{_PATH}().", "read_text as_posix", kind="str"),
    rows(f"{_PATH}().", "read_bytes", kind="bytes"),
    rows(f"{_PATH}().", "exists is_file is_dir", kind="bool"),
    rows("re.", "sub compile().sub", kind="str"),
    rows("re.", "split findall compile().split compile().findall", kind="list"),
    rows(
        "re.",
        "search match fullmatch compile().search compile().match compile().fullmatch",
        kind="object",
        makes="re.Match",
    ),
    rows("", "re.Match().group builtins.open().read builtins.open().readline", dtype="string", kind="object"),
    rows("", "json.dumps html.escape html.unescape urllib.parse.quote urllib.parse.unquote", kind="str"),
    rows(
        "base64.", "b64encode b64decode urlsafe_b64encode urlsafe_b64decode b32encode b32decode", kind="bytes"
    ),
    rows("", "zlib.compress zlib.decompress gzip.compress gzip.decompress", kind="bytes"),
    rows("", "zlib.crc32 zlib.adler32 builtins.ord", kind="int"),
    rows("hashlib.", "md5 sha1 sha224 sha256 sha384 sha512 blake2b blake2s new", kind="object", makes=_HASH),
    rows(f"{_HASH}().", "hexdigest", kind="str"),
    rows(f"{_HASH}().", "digest", kind="bytes"),
    rows(f"{_DATE}.", "strptime fromisoformat fromtimestamp utcfromtimestamp", kind="object", makes=_DATE),
    rows(f"{_DATE}().", "date replace astimezone", kind="object", makes=_DATE),
    rows(f"{_DATE}().", "year month day hour minute second", kind="int", is_property=True),
    rows(f"{_DATE}().", "timetuple().tm_yday", kind="int", is_property=True),
    rows(f"{_DATE}().", "weekday isoweekday toordinal", kind="int"),
    rows(f"{_DATE}().", "timestamp", kind="float"),
    rows(f"{_DATE}().", "strftime isoformat", kind="str"),
)

_cv2 = partial(rows, "cv2.")
_KEPT = ("same", "opencv_same")
_OPENCV = table(
    _cv2("imread", "filename flags", "opencv_decoded", "opencv_decoded", usual="uint8"),
    _cv2("imdecode", "buf flags", "opencv_decoded", "opencv_decoded", usual="uint8"),
    _cv2("flip", "src flipCode", *_KEPT),
    _cv2("blur", "src ksize dst anchor borderType", *_KEPT),
    _cv2("GaussianBlur", "src ksize sigmaX dst sigmaY borderType", *_KEPT),
    _cv2(
        """medianBlur stackBlur bilateralFilter erode dilate morphologyEx bitwise_not inpaint
        fastNlMeansDenoising fastNlMeansDenoisingColored""",
        "src",
        *_KEPT,
    ),
    _cv2("add addWeighted subtract absdiff bitwise_and bitwise_or bitwise_xor", "src1", *_KEPT),
    _cv2("rectangle circle line putText fillPoly", "img", "same", "same"),
    _cv2("equalizeHist createCLAHE().apply", "src", "same", "opencv_grey"),
    _cv2("Canny", "image", "uint8", "opencv_grey"),
    _cv2("inRange adaptiveThreshold", "src", "uint8", "opencv_grey"),
    _cv2("convertScaleAbs", "src", "uint8", "opencv_same"),
    _cv2("LUT", "src lut", "second", "opencv_same"),
    _cv2("Sobel Scharr Laplacian filter2D", "src ddepth", "opencv_depth", "opencv_same"),
    _cv2("normalize", "src dst alpha beta norm_type dtype", "same", "opencv_same"),
    _cv2("distanceTransform", "src", shape="opencv_same", usual="float32"),
    _cv2(
        "threshold",
        "src thresh maxval type",
        kind="object",
        parts=(HostFunction(kind="float"), HostFunction("", *_KEPT)),
    ),
    _cv2("resize", "src dsize dst fx fy interpolation", "same", "opencv_resized"),
    _cv2(
        "warpAffine warpPerspective", "src M dsize dst flags borderMode borderValue", "same", "opencv_warped"
    ),
    _cv2("cvtColor", "src code", "same", "opencv_colours"),
    _cv2("rotate", "src rotateCode", "same", "opencv_moved"),
    _cv2("transpose copyMakeBorder remap pyrDown pyrUp", "src", "same", "opencv_moved"),
    _cv2("getRotationMatrix2D", "center angle scale", "float64"),
    _cv2("split", "m", kind="object", parts=(HostFunction("", "same", "opencv_grey"),)),
    _cv2("merge", "mv", "same"),
    _cv2("findContours imencode imwrite createCLAHE connectedComponents", kind="object"),
)

_picture = partial(rows, kind="object", makes=PICTURE)
_ENHANCERS = "Brightness Color Contrast Sharpness"
_PILLOW = table(
    _picture("PIL.Image.", "open new merge", "", usual="uint8"),
    _picture("PIL.Image.", "fromarray", "obj", "pillow_kept", "same", usual="uint8"),
    _picture("PIL.Image.", "blend composite", "", "same", "same"),
    _picture(f"{PICTURE}().", "convert", "self mode", "pillow_mode", "pillow_mode"),
    _picture(f"{PICTURE}().", "filter copy point", "self", "same", "same"),
    _picture(f"{PICTURE}().", "rotate", "self angle resample expand", "same", "pillow_rotated"),
    _picture(f"{PICTURE}().", "resize", "self size", "same", "pillow_resized"),
    _picture(f"{PICTURE}().", "crop transpose transform", "self", "same", "pillow_moved"),
    _picture(
        "PIL.ImageOps.",
        "autocontrast equalize invert flip mirror posterize solarize",
        "image",
        "same",
        "same",
    ),
    rows(f"{PICTURE}().", "thumbnail", "self size", shape="pillow_moved", kind="object"),
    _picture("PIL.ImageOps.", "fit pad", "image size", "same", "pillow_resized"),
    _picture("PIL.ImageOps.", "crop expand contain exif_transpose", "image", "same", "pillow_moved"),
    _picture("PIL.ImageOps.", "grayscale", "image", "uint8", "opencv_grey"),
    rows("PIL.ImageEnhance.", _ENHANCERS, "image", "same", "same", kind="object"),
    _picture("", _members("PIL.ImageEnhance.", _ENHANCERS, "enhance"), "self factor", "same", "same"),
)

_ndimage = partial(rows, "scipy.ndimage.")
_signal = partial(rows, "scipy.signal.")
_SPLINE = "output order mode cval"
_SCIPY = table(
    _ndimage("gaussian_filter", "input sigma order output mode cval truncate", "same", "same"),
    _ndimage("uniform_filter", "input size output mode cval", "same", "same"),
    _ndimage("shift", f"input shift {_SPLINE}", "same", "same"),
    _ndimage("affine_transform", f"input matrix offset output_shape {_SPLINE}", "same", "same"),
    _ndimage("rotate", f"input angle axes reshape {_SPLINE}", "same", "ndimage_rotated"),
    _ndimage("zoom", f"input zoom {_SPLINE}", "same", "same_rank"),
    _ndimage("map_coordinates", f"input coordinates {_SPLINE}", "same"),
    _ndimage(
        """median_filter maximum_filter minimum_filter percentile_filter rank_filter generic_filter
        gaussian_filter1d uniform_filter1d maximum_filter1d minimum_filter1d convolve convolve1d correlate
        correlate1d sobel prewitt laplace gaussian_laplace gaussian_gradient_magnitude grey_closing
        grey_dilation grey_erosion grey_opening""",
        "input",
        "same",
        "same",
    ),
    _ndimage(
        "binary_closing binary_dilation binary_erosion binary_fill_holes binary_opening",
        "input",
        "bool",
        "same",
    ),
    _ndimage("distance_transform_edt", "input", "float64", "same"),
    _ndimage("label", "input", kind="object", parts=(HostFunction("", "int32", "same"), _INT)),
    _signal("filtfilt lfilter", "b a x", shape="same", usual="float64", subject="x"),
    _signal("sosfilt sosfiltfilt", "sos x", shape="same", usual="float64", subject="x"),
    _signal("medfilt medfilt2d", "", "same", "same"),
    _signal("savgol_filter detrend", "", "precise", "same"),
    _signal("wiener", "im", "float64", "same"),
    _signal("resample resample_poly decimate", "x", "precise", "same_rank"),
    _signal("convolve correlate convolve2d correlate2d", "in1 in2", "pair", "same_rank"),
    _signal("fftconvolve", "in1 in2", shape="same_rank", usual="float64"),
    _signal(
        "welch periodogram",
        "x",
        kind="object",
        parts=(HostFunction("", "float64", 1), HostFunction("", "precise", "same_rank")),
    ),
    _signal("stft butter spectrogram find_peaks", kind="object"),
    rows(
        "scipy.special.",
        "expit logit erf erfc erfinv gamma gammaln digamma psi i0 i1 i0e i1e j0 j1 ndtr ndtri entr",
        "x",
        "precise",
        "same",
    ),
    rows(
        "scipy.special.",
        "iv ive jv kv beta betaln xlogy rel_entr kl_div",
        "x y",
        shape="broadcast",
        usual="quotient",
    ),
    rows("scipy.special.", "softmax log_softmax", "x axis", "precise", "same"),
    rows("scipy.special.", "logsumexp", "a axis b keepdims", "precise", "reduce"),
    rows(
        "scipy.", "fft.dct fft.idct fft.dctn fft.idctn fftpack.dct fftpack.idct", "x", "precise", "same_rank"
    ),
    rows("scipy.stats.", "zscore", "a", "precise", "same"),
    rows("scipy.stats.", "rankdata", "a", "float64"),
    rows(
        "scipy.stats.",
        "pearsonr spearmanr kendalltau",
        kind="object",
        parts=(HostFunction(shape="statistic", usual="float64"),) * 2,
    ),
    rows("scipy.stats.", "skew kurtosis entropy iqr gmean hmean trim_mean sem", "", usual="float64"),
    rows(
        "scipy.stats.",
        " ".join(
            f"{law}.{name}"
            for law in ("norm", "beta", "gamma", "t", "chi2")
            for name in ("ppf", "cdf", "pdf")
        ),
        "",
        usual="float64",
    ),
    rows("scipy.spatial.distance.", "cdist", "XA XB", "float64", 2),
    rows("scipy.spatial.distance.", "pdist", "X", "float64", 1),
    rows("scipy.spatial.distance.", "squareform", "X", "same"),
    rows(
        "scipy.spatial.distance.",
        "cosine euclidean cityblock hamming jaccard",
        "u v",
        shape=0,
        usual="float64",
    ),
    rows(
        "scipy.optimize.", "linear_sum_assignment", kind="object", parts=(HostFunction("", "int64", 1),) * 2
    ),
    rows("scipy.linalg.", "inv expm cholesky pinv", "", "precise", "same_rank"),
    # The root of a real matrix may be complex.
    rows("scipy.linalg.", "sqrtm", "", shape="same_rank", usual="precise"),
)

_skimage = partial(rows, "skimage.")
_SCIKIT_IMAGE = table(
    _skimage("io.imread", "fname", usual="uint8"),
    _skimage("transform.rotate", "image angle resize", "sampled", "skimage_rotated"),
    _skimage("transform.warp", "image inverse_map map_args output_shape", "sampled", "same"),
    _skimage("transform.swirl", "image", "sampled", "same"),
    _skimage(
        "transform.resize",
        "image output_shape order mode cval clip preserve_range anti_aliasing",
        "sampled",
        "leading_sizes",
    ),
    _skimage("transform.rescale", "image scale", "sampled", "same_rank"),
    _skimage("transform.downscale_local_mean", "image factors", "averaged", "same_rank"),
    _skimage(
        "filters.gaussian",
        "image sigma * mode cval preserve_range truncate channel_axis",
        "intensity",
        "same",
    ),
    _skimage(
        """img_as_float util.img_as_float filters.sobel filters.scharr filters.prewitt
        filters.laplace filters.unsharp_mask filters.roberts filters.frangi exposure.equalize_hist
        exposure.equalize_adapthist restoration.denoise_bilateral restoration.denoise_tv_chambolle
        restoration.denoise_nl_means""",
        "image",
        "intensity",
        "same",
    ),
    rows(
        "skimage.color.",
        "rgb2hsv rgb2lab rgb2yuv rgb2ycbcr hsv2rgb lab2rgb yuv2rgb ycbcr2rgb",
        "",
        "intensity",
        "same",
    ),
    _skimage("util.random_noise color.rgb2hed color.hed2rgb", shape="same", usual="float64"),
    _skimage("color.rgb2gray", "rgb", "intensity", "without_channels"),
    _skimage("img_as_ubyte util.img_as_ubyte", "image", "uint8", "same"),
    _skimage(
        "filters.median exposure.adjust_gamma exposure.adjust_log exposure.adjust_sigmoid",
        "image",
        "same",
        "same",
    ),
    rows("skimage.morphology.", "dilation erosion opening closing remove_small_objects", "", "same", "same"),
    rows(
        "skimage.morphology.",
        "binary_closing binary_dilation binary_erosion binary_opening skeletonize remove_small_holes",
        "",
        "bool",
        "same",
    ),
    _skimage("feature.canny segmentation.find_boundaries", "", "bool", "same"),
    _skimage("measure.label", "label_image", shape="same", usual="int64"),
    _skimage("measure.regionprops", kind="object"),
    rows("skimage.filters.threshold_", "otsu li yen mean triangle", "image", shape=0, usual="float64"),
    _skimage("feature.hog", "image", "intensity", 1),
    _skimage("feature.local_binary_pattern", "image", "float64", 2),
    rows(
        "skimage.metrics.",
        "structural_similarity peak_signal_noise_ratio mean_squared_error",
        "",
        "float64",
        0,
    ),
)

_SCALERS = "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler Normalizer"
_TRANSFORMS = "transform fit_transform"
_SCIKIT_LEARN = table(
    rows(
        "sklearn.metrics.",
        """accuracy_score balanced_accuracy_score f1_score fbeta_score precision_score recall_score
        jaccard_score cohen_kappa_score roc_auc_score average_precision_score top_k_accuracy_score ndcg_score
        r2_score explained_variance_score adjusted_rand_score normalized_mutual_info_score silhouette_score
        mean_squared_error root_mean_squared_error mean_absolute_error mean_absolute_percentage_error
        median_absolute_error mean_squared_log_error max_error log_loss hamming_loss brier_score_loss
        matthews_corrcoef auc""",
        shape="score",
        kind="float",
        usual="float64",
    ),
    rows("sklearn.metrics.", "confusion_matrix", "y_true y_pred", shape=2, usual="int64"),
    rows("sklearn.metrics.", "roc_curve", kind="object"),
    rows(
        "sklearn.metrics.pairwise.",
        "cosine_similarity cosine_distances euclidean_distances rbf_kernel",
        "X",
        "averaged",
        2,
    ),
    rows("sklearn.preprocessing.", "normalize scale minmax_scale robust_scale", "X", "averaged", "same"),
    rows("", _members("sklearn.preprocessing.", "LabelEncoder", _TRANSFORMS), "y", "int64", 1),
    rows("", _members("sklearn.preprocessing.", _SCALERS, _TRANSFORMS), "X", "averaged", "same"),
    rows(
        "sklearn.",
        _members(
            "",
            """decomposition.PCA decomposition.TruncatedSVD impute.SimpleImputer
            preprocessing.PowerTransformer preprocessing.QuantileTransformer
            preprocessing.PolynomialFeatures""",
            _TRANSFORMS,
        ),
        "X",
        "averaged",
        2,
    ),
    rows(
        "sklearn.",
        _members("", "linear_model.LogisticRegression ensemble.RandomForestClassifier", "predict_proba"),
        "X",
        shape=2,
        usual="float64",
    ),
    rows(
        "sklearn.",
        _members(
            "", "feature_extraction.text.TfidfVectorizer preprocessing.OneHotEncoder", "transform().toarray"
        ),
        "",
        shape=2,
        usual="float64",
    ),
    rows(
        "sklearn.cluster.",
        _members("", "KMeans MiniBatchKMeans", "predict fit_predict"),
        "X",
        shape=1,
        usual="int32",
    ),
)

_TABLE = "pandas.DataFrame"
_DATA_FILES = table(
    rows("imageio.", "imread v2.imread v3.imread", "uri", usual="uint8"),
    rows("pandas.", "read_csv read_table read_parquet read_excel", kind="object", makes=_TABLE),
    rows(f"{_TABLE}().", "dropna fillna drop astype", kind="object", makes=_TABLE),
    rows(f"{_TABLE}().", "to_numpy", "dtype", shape=2, usual="float64"),
    rows(f"{_TABLE}().", "values", "", shape=2, usual="float64", is_property=True),
    rows("nibabel.", "load().get_fdata", "", "float64"),
    rows("nltk.", "word_tokenize sent_tokenize tokenize.word_tokenize tokenize.sent_tokenize", kind="list"),
)

_AUDIO = table(
    rows("librosa.", "load", kind="object", parts=(HostFunction("", "float32", "loaded_sound"), _INT)),
    rows("soundfile.", "read", kind="object", parts=(HostFunction("", usual="float64"), _INT)),
    rows("librosa.feature.", "melspectrogram mfcc", "* y", "averaged", "spectrum", subject="y"),
    rows(
        "librosa.feature.",
        """chroma_stft chroma_cqt rms spectral_centroid spectral_bandwidth spectral_contrast spectral_rolloff
        tonnetz zero_crossing_rate""",
        "* y",
        shape="spectrum",
        subject="y",
        usual="averaged",
    ),
    rows("librosa.", "power_to_db amplitude_to_db", "S", "averaged", "same"),
    rows("librosa.", "effects.preemphasis", "y", "averaged", "same"),
    rows("librosa.", "resample", "y", "averaged", "same_rank"),
    rows("librosa.", "effects.pitch_shift", "y", shape="same", usual="averaged"),
    rows("librosa.", "effects.time_stretch", "y", shape="same_rank", usual="averaged"),
    rows("librosa.", "magphase effects.trim", kind="object"),
)

_KERAS = table(
    rows("keras.utils.", "to_categorical", "y num_classes dtype", "float32", "categorical"),
    rows("keras.utils.", "img_to_array", "img data_format dtype", "float32", "with_channels"),
    rows("keras.utils.", "pad_sequences", "sequences maxlen dtype", "int32", "padded"),
    _picture("keras.utils.", "load_img", "path", "uint8", "loaded_picture"),
    _picture("keras.utils.", "array_to_img", "x", usual="uint8"),
    rows(
        "keras.preprocessing.image.",
        """apply_affine_transform random_rotation random_shear
        random_shift random_zoom ImageDataGenerator().random_transform
        ImageDataGenerator().apply_transform""",
        "x",
        "same",
        "same",
    ),
    rows("keras.preprocessing.image.", "apply_brightness_shift random_brightness", "x"),
    rows("keras.preprocessing.image.", "ImageDataGenerator().flow", "x", kind="object"),
    rows(
        "keras.preprocessing.image.",
        "apply_channel_shift random_channel_shift",
        "x",
        shape="same",
        usual="averaged",
    ),
    rows("keras.preprocessing.text.", "Tokenizer().texts_to_sequences", "texts", "int64", 2, kind="list"),
    rows("keras.preprocessing.text.", "Tokenizer().texts_to_matrix", "texts", "float64", 2),
    # It takes tensors, and has a row only for the rewrite of a call that needs a Python angle.
    rows("tfa.image.", "rotate", 'images angles interpolation fill_mode="constant" name fill_value'),
)

FUNCTIONS = table(
    numpy_functions.FUNCTIONS,
    *(
        _MATH,
        _STANDARD_LIBRARY,
        _OPENCV,
        _PILLOW,
        _SCIPY,
        _SCIKIT_IMAGE,
        _SCIKIT_LEARN,
        _DATA_FILES,
        _AUDIO,
        _KERAS,
    ),
)


@cache
def described(name: str) -> HostFunction:
    """Its row, or else what its library's functions usually give."""
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    if name.startswith("np."):
        return HostFunction()
    if name.startswith("sklearn.") and name.endswith("().fit"):
        return HostFunction(kind="object", makes=name.removesuffix("().fit"))
    library = host_libraries.library_named(name)
    is_class = last_part(name)[:1].isupper() and not name.startswith("cv2.")
    kind = None if library is None or is_class or "()" in name else library.returns
    return HostFunction(kind=kind or "object")
