"""The methods and attributes that people expect of a tensor because arrays and strings have them."""

from __future__ import annotations

from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.names import table, words

# Only eager tensors have a value to hand over.
FETCHING = words("numpy eval to_list")

OF_ARRAYS_ONLY = words("astype item tolist ravel flatten reshape tobytes swapaxes")
OF_ARRAYS = OF_ARRAYS_ONLY | words(
    """T all any argmax argmin argsort clip conj copy cumprod cumsum dot max mean min nonzero prod repeat
    round size squeeze std sum take trace transpose var real imag"""
)
PROPERTIES = words("T size real imag")
OF_STRINGS = words(
    """capitalize decode encode endswith find format isalpha isdigit lower lstrip partition replace rfind
    rpartition rsplit rstrip split splitlines startswith strip title translate upper zfill"""
)
OF_PYTORCH = words("detach cpu view permute unsqueeze dim")
OF_KERAS3_TENSORS = words("reshape squeeze")

# What to write in their place.
EQUIVALENTS = table(
    {name: f"tf.reduce_{name}" for name in words("all any max mean min prod sum")},
    {
        name: f"tf.{name}"
        for name in words("argmax argmin argsort cumsum repeat reshape round size squeeze transpose")
    },
    {name: f"tf.strings.{name}" for name in words("format lower split strip upper")},
    dict.fromkeys(words("flatten ravel view"), "tf.reshape"),
    dict.fromkeys(words("T permute swapaxes"), "tf.transpose"),
    dict.fromkeys(words("startswith endswith"), "tf.strings.regex_full_match"),
    {
        "astype": "tf.cast",
        "clip": "tf.clip_by_value",
        "copy": "tf.identity",
        "detach": "tf.stop_gradient",
        "dot": "tf.tensordot",
        "nonzero": "tf.where",
        "replace": "tf.strings.regex_replace",
        "std": "tf.math.reduce_std",
        "take": "tf.gather",
        "unsqueeze": "tf.expand_dims",
        "var": "tf.math.reduce_variance",
    },
)

# What `experimental_enable_numpy_behavior()` adds. It adds `tolist` too, which still fails while tracing.
WITH_NUMPY_BEHAVIOUR = words("T astype clip flatten max mean min ravel reshape size transpose")

REAL = words("shape dtype ndim name op graph device get_shape set_shape ref")

STRING_RESULTS: dict[str, HostKind] = table(
    dict.fromkeys(words("split rsplit splitlines partition rpartition"), "list"),
    dict.fromkeys(words("startswith endswith isalpha isdigit"), "bool"),
    dict.fromkeys(words("find rfind index count"), "int"),
    {"encode": "bytes"},
)
