"""The methods and attributes that people expect of a tensor because arrays and strings have them."""

from __future__ import annotations

from tf_graphlint.knowledge.names import words

# Only eager tensors have a value to hand over.
FETCHING = words("numpy eval to_list")

OF_ARRAYS_ONLY = words("astype item tolist ravel flatten reshape tobytes swapaxes")
OF_ARRAYS = OF_ARRAYS_ONLY | words(
    """T all any argmax argmin argsort clip conj copy cumprod cumsum dot max mean min nonzero prod repeat
    round size squeeze std sum take trace transpose var real imag"""
)
OF_STRINGS = words(
    """capitalize decode encode endswith find format isalpha isdigit lower lstrip partition replace rfind
    rpartition rsplit rstrip split splitlines startswith strip title translate upper zfill"""
)
OF_PYTORCH = words("detach cpu view permute unsqueeze dim")

# What `experimental_enable_numpy_behavior()` adds. It adds `tolist` too, which still fails while tracing.
WITH_NUMPY_BEHAVIOUR = words("T astype clip flatten max mean min ravel reshape size transpose")

REAL = words("shape dtype ndim name op graph device get_shape set_shape ref")

STRING_RESULTS = {
    **dict.fromkeys(words("split rsplit splitlines partition rpartition"), "list"),
    **dict.fromkeys(words("startswith endswith isalpha isdigit"), "bool"),
    **dict.fromkeys(words("find rfind index count"), "int"),
    "encode": "bytes",
}
