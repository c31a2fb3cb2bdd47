"""Libraries that compute in Python on real values, and so cannot take a symbolic tensor."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.names import last_part, table, words


@dataclass(frozen=True, slots=True)
class HostLibrary:
    title: str
    returns: HostKind | None = None
    """What its functions give back: `array`, `float` or `str`. None for objects, or where it varies."""
    takes_text: bool = False
    """Whether it needs a real `str`, so that an eager string tensor fails too."""


_LIBRARIES = table(
    {
        "math": HostLibrary("`math`", "float"),
        "cmath": HostLibrary("`cmath`"),
        "statistics": HostLibrary("`statistics`", "float"),
        "os.path": HostLibrary("`os.path`", "str", takes_text=True),
        "re": HostLibrary("`re`", takes_text=True),
        "json": HostLibrary("`json`"),
        "pathlib.Path": HostLibrary("`pathlib`", takes_text=True),
        "pathlib.PurePath": HostLibrary("`pathlib`", takes_text=True),
        "glob": HostLibrary("`glob`", takes_text=True),
        "shutil": HostLibrary("`shutil`", takes_text=True),
        "base64": HostLibrary("`base64`"),
        "hashlib": HostLibrary("`hashlib`"),
        "unicodedata": HostLibrary("`unicodedata`", "str", takes_text=True),
        "gzip": HostLibrary("`gzip`"),
        "wave": HostLibrary("`wave`"),
        "io.BytesIO": HostLibrary("`io`"),
        "datetime.datetime": HostLibrary("`datetime`"),
    },
    dict.fromkeys(
        words("builtins.open io.open os.listdir os.stat os.remove os.makedirs os.fspath os.fsdecode"),
        HostLibrary("Python's file system", takes_text=True),
    ),
    dict.fromkeys(
        words("tf.io.gfile tf.compat.as_str tf.compat.as_text tf.compat.as_bytes"),
        HostLibrary("TensorFlow's Python file and text utilities", takes_text=True),
    ),
    {
        "cv2": HostLibrary("OpenCV", "array"),
        "PIL": HostLibrary("Pillow"),
        "scipy": HostLibrary("SciPy"),
    },
    dict.fromkeys(
        words("ndimage special signal fft fftpack linalg", "scipy."), HostLibrary("SciPy", "array")
    ),
    {
        "skimage": HostLibrary("scikit-image", "array"),
        "sklearn": HostLibrary("scikit-learn"),
        "sklearn.metrics": HostLibrary("scikit-learn", "array"),
        "pandas": HostLibrary("pandas"),
        "librosa": HostLibrary("librosa", "array"),
        "soundfile": HostLibrary("soundfile"),
        "imageio": HostLibrary("imageio", "array"),
        "tifffile": HostLibrary("tifffile", "array"),
        "matplotlib.pyplot": HostLibrary("Matplotlib"),
        "matplotlib.image": HostLibrary("Matplotlib", "array"),
        "albumentations": HostLibrary("Albumentations"),
        "imgaug": HostLibrary("imgaug"),
        "nibabel": HostLibrary("NiBabel"),
        "pydicom": HostLibrary("pydicom"),
        "h5py.File": HostLibrary("h5py"),
        "rasterio": HostLibrary("rasterio"),
        "nltk": HostLibrary("NLTK"),
    },
)

# They only store, count, reorder or multiply what they are given, or print it.
_ACCEPT_ANYTHING = words(
    """math.prod sklearn.utils.shuffle sklearn.model_selection.train_test_split pandas.isna pandas.isnull
    pandas.notna scipy.sparse.issparse matplotlib.pyplot.title matplotlib.pyplot.xlabel
    matplotlib.pyplot.ylabel matplotlib.pyplot.suptitle"""
)
_RETURNS: dict[str, HostKind | None] = table(
    dict.fromkeys(words("floor ceil trunc gcd factorial comb isqrt", "math."), "int"),
    dict.fromkeys(words("isnan isinf isfinite isclose", "math."), "bool"),
    dict.fromkeys(words("exists isfile isdir isabs", "os.path."), "bool"),
    dict.fromkeys(words("split splitext", "os.path."), "list"),
    {
        "os.path.getsize": "int",
        "re.sub": "str",
        "re.compile().sub": "str",
        "re.split": "list",
        "re.findall": "list",
    },
    dict.fromkeys(
        words(
            """cv2.threshold cv2.split cv2.findContours cv2.imencode cv2.imwrite cv2.createCLAHE librosa.load
            librosa.magphase librosa.effects.trim scipy.signal.stft scipy.signal.butter
            scipy.signal.spectrogram scipy.signal.find_peaks scipy.ndimage.label math.modf math.frexp
            skimage.measure.regionprops sklearn.metrics.roc_curve cv2.connectedComponents"""
        )
    ),
)


def _rows(
    shape: str | None, dtype: str | None, names: str, prefix: str
) -> dict[str, tuple[str | None, str | None]]:
    return dict.fromkeys(words(names, prefix), (shape, dtype))


# name: (a rule of `analysis.shapes`, a dtype or a rule of `analysis.models.host.numpy_dtypes`)
RESULTS: dict[str, tuple[str | None, str | None]] = table(
    _rows("same", "sampled", "rotate warp", "skimage.transform."),
    _rows("leading_sizes", "sampled", "resize", "skimage.transform."),
    _rows("same", "intensity", "filters.gaussian img_as_float util.img_as_float", "skimage."),
    _rows("without_channels", "intensity", "rgb2gray", "skimage.color."),
    _rows(
        "same",
        "same",
        "gaussian_filter uniform_filter median_filter shift affine_transform",
        "scipy.ndimage.",
    ),
    _rows("same_rank", "same", "rotate zoom", "scipy.ndimage."),
    _rows(None, "same", "map_coordinates", "scipy.ndimage."),
    _rows("same", "averaged", "expit logit erf erfc gammaln softmax log_softmax", "scipy.special."),
    _rows("reduce", "averaged", "logsumexp", "scipy.special."),
    _rows("opencv_same", "same", "flip GaussianBlur blur medianBlur equalizeHist erode dilate", "cv2."),
    _rows("opencv_resized", "same", "resize", "cv2."),
    _rows("opencv_warped", "same", "warpAffine", "cv2."),
    _rows("opencv_colours", "same", "cvtColor", "cv2."),
    _rows(None, "same", "rotate transpose copyMakeBorder", "cv2."),
    _rows(None, "float64", "getRotationMatrix2D", "cv2."),
    _rows("categorical", "dtype@2=float32", "to_categorical", "keras.utils."),
    _rows("with_channels", "dtype@2=float32", "img_to_array", "keras.utils."),
    _rows("scalar", "int32", "floor ceil trunc", "math."),
    _rows("scalar", "bool", "isnan isinf isfinite isclose", "math."),
    _rows(
        "scalar",
        "quotient",
        """sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh erf fabs radians
        degrees pow atan2 hypot""",
        "math.",
    ),
)
# With one of these, a result has another shape or dtype than the table gives.
RESHAPING_KEYWORDS = words("resize output_shape output fx fy")


@cache
def library_named(name: str) -> HostLibrary | None:
    """The library of a function, of a class, or of a method of what one of them returned."""
    parts = name.replace("()", "").split(".")
    found = (_LIBRARIES.get(".".join(parts[:length])) for length in range(len(parts), 0, -1))
    return next(filter(None, found), None)


def reads_arguments(name: str) -> bool:
    return library_named(name) is not None and name not in _ACCEPT_ANYTHING


def result_of(name: str) -> HostKind | None:
    """`array`, `list`, the name of a Python type, or None for an object."""
    if name in _RETURNS:
        return _RETURNS[name]
    library = library_named(name)
    is_class = last_part(name)[:1].isupper() and not name.startswith("cv2.")
    return None if library is None or is_class or "()" in name else library.returns
