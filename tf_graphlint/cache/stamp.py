"""What tells this build of the tool from any other, also where the version number is the same."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import sys
from functools import cache

import tf_graphlint


@cache
def tool_stamp() -> str:
    # Python's parser, and LibCST's for newer syntax, decide what a file means.
    stamp = hashlib.sha256(ascii((tf_graphlint.__version__, sys.version)).encode())
    libcst = importlib.util.find_spec("libcst")
    files = [os.path.join(os.path.dirname(libcst.origin), "_version.py")] if libcst and libcst.origin else []
    for folder, subfolders, names in os.walk(os.path.dirname(tf_graphlint.__file__)):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        files += [os.path.join(folder, name) for name in sorted(names)]
    for path in files:
        try:
            with open(path, "rb") as file:
                stamp.update(os.fsencode(os.path.basename(path)) + b"\0" + file.read() + b"\0")
        except OSError:
            continue
    return stamp.hexdigest()
