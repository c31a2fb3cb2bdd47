"""A file's imports, read from its text. Parsing every file of a project would take far longer."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from tf_graphlint.project.search_path import added_folders
from tf_graphlint.source.magics import files_run

BY_PATH = -1
"""The level of an import whose module is the path of a file, as that of `%run` is."""

# A literal first, which the engine finds quickly. What stands before it is matched only at the hits.
_IMPORTED = re.compile(r"import\b(?:[ \t]|\\\n)*(\((?:[^)#]|#.*)*+\)|(?:\\\n|[^\n#;])*)")
_LEAD = re.compile(r"(?:^|[;:])[ \t\f]*(?:lazy[ \t]+)?(?:from\b[ \t]*([. \t]*+)([\w. \t]*))?$")
_OPENS_BLOCK = re.compile(r"\s|(?:if|elif|else|try|except|finally|with|for|while|def|class|async|case)\b")
_BY_CALL = re.compile(r"""import(?:_module|__|orskip)\(\s*["'](\w[\w.]*)["']""")
_ALIAS = re.compile(r"([\w.]+|\*)(\s+as\s+\w+)?")
_LONGEST_LEAD = 400
_LOADERS = (
    *("sys.path", "addsitedir", "import_module", "__import__", "spec_from_", "FileLoader", "load_source"),
    *("runpy", "exec(", "%run", "\nrun ", "%aimport", "get_ipython"),
)

# Apart, each begins with a literal, which the engine finds quickly.
_PATCHES_TENSORS = tuple(
    map(re.compile, (r"setattr\(tf\.Tensor\b", r"for \w+ in [\[(].*tf\.Tensor\b", r"tf\.Tensor\.\w+ *=[^=]"))
)
_DISABLES_EAGER = re.compile(r"^[\w.]+\.disable_(?:eager_execution|v2_behavior)\(", re.MULTILINE)
SETS_SWITCH = re.compile(
    r"enable_numpy_behavior|functions_eagerly|TF_USE_LEGACY_KERAS|KERAS_BACKEND"
    r"|CUDA_VISIBLE_DEVICES|enable_op_determinism|TF_DETERMINISTIC_OPS"
    r"|set_floatx|set_global_policy|set_dtype_policy"
)
"""Finds what may change how TensorFlow works for the whole process."""


class Import(NamedTuple):
    module: str
    level: int
    names: tuple[str, ...]
    """What `from` takes of the module. Each may be a submodule."""
    unconditional: bool
    """Whether the statement lies in no block, and so is not optional."""


class Scan(NamedTuple):
    """All that the index needs of one file."""

    imports: list[Import]
    mentions_tensorflow: bool
    may_set_switch: bool
    may_load_any: bool
    """Whether it may load a file that its import statements do not lead to."""
    added_folders: list[str]
    """Those that it puts on `sys.path`, relative to its own."""


def scan(text: str) -> Scan:
    marks = mentions_tensorflow(text), may_set_switch(text), may_load_any(text)
    return Scan(scan_imports(text), *marks, added_folders(text))


def scan_imports(text: str) -> list[Import]:
    """An import that is quoted in a docstring counts too, which costs at most a needless unit."""
    imports = [Import(path, BY_PATH, (), True) for path in files_run(text)]
    imports += [Import(module, 0, (), False) for module in _BY_CALL.findall(text)]
    for match in _IMPORTED.finditer(text):
        before = text[max(match.start() - _LONGEST_LEAD, 0) : match.start()]
        line = before.replace("\\\n", " ").rpartition("\n")[2]
        lead = _LEAD.search(line)
        if lead is None:
            continue
        aliases = _ALIAS.findall(re.sub(r"#.*|\\\n", " ", match[1]))
        unconditional = not _OPENS_BLOCK.match(line) and "#" not in line
        if lead[1] is not None:
            names = tuple(name for name, _ in aliases)
            imports.append(Import("".join(lead[2].split()), lead[1].count("."), names, unconditional))
            continue
        for name, alias in aliases:
            # `import a.b` binds `a`, and so reaches all that `a` holds.
            parts = name.split(".")
            reached = [name] if alias else [".".join(parts[: count + 1]) for count in range(len(parts))]
            imports += [Import(module, 0, (), unconditional) for module in reached]
    return imports


def mentions_tensorflow(text: str) -> bool:
    return "tensorflow" in text or "keras" in text


def may_load_any(text: str) -> bool:
    return any(loader in text for loader in _LOADERS)


def may_set_switch(text: str) -> bool:
    # Looking for plain text first is many times quicker.
    parts = ("_behavior", "_eagerly", "KERAS", "CUDA_", "_determinism", "_DETERMINISTIC")
    sets_switch = any(part in text for part in parts) and bool(SETS_SWITCH.search(text))
    return sets_switch or patches_tensors(text) or disables_eager(text)


def disables_eager(text: str) -> bool:
    """Whether importing a module does so, under no condition."""
    return ".disable_" in text and bool(_DISABLES_EAGER.search(text))


@lru_cache(maxsize=64)
def patches_tensors(text: str) -> bool:
    """Whether it gives the class of tensors more methods. Every unit that loads the file asks."""
    return "tf.Tensor" in text and any(pattern.search(text) for pattern in _PATCHES_TENSORS)
