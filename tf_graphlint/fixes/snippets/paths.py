"""os.path for string tensors that hold POSIX paths in UTF-8, element by element."""

import tensorflow as tf


def _path_basename(path: "tf.Tensor | str") -> tf.Tensor:
    """os.path.basename with "/" as the separator."""
    return tf.strings.regex_replace(path, r"(?s)^.*/", "")


def _path_dirname(path: "tf.Tensor | str") -> tf.Tensor:
    """os.path.dirname with "/" as the separator."""
    head = tf.strings.regex_replace(path, r"[^/]+$", "")
    return tf.strings.regex_replace(head, r"([^/])/+$", r"\1")


def _path_splitext(path: "tf.Tensor | str") -> "tuple[tf.Tensor, tf.Tensor]":
    """os.path.splitext with "/" as the separator. A leading dot starts no extension."""
    pattern = r"(?s)^(?:((?:.*/)?\.*[^/.][^/]*)(\.[^/.]*)|(.*))$"
    root = tf.strings.regex_replace(path, pattern, r"\1\3", replace_global=False)
    return root, tf.strings.regex_replace(path, pattern, r"\2", replace_global=False)


def _path_join(first: "tf.Tensor | str", *others: "tf.Tensor | str") -> tf.Tensor:
    """os.path.join with "/" as the separator. An absolute part starts afresh."""
    path = tf.convert_to_tensor(first)
    for part in others:
        folder = tf.strings.regex_replace(path, r"([^/])$", r"\1/")
        absolute = tf.strings.regex_full_match(part, r"(?s)/.*")
        path = tf.where(absolute, part, folder + tf.convert_to_tensor(part))
    return path


def _path_split(path: "tf.Tensor | str") -> "tuple[tf.Tensor, tf.Tensor]":
    """os.path.split with "/" as the separator."""
    return _path_dirname(path), _path_basename(path)
