"""A file's imports, read from its text. Parsing every file of a project would take far longer."""

from __future__ import annotations

import re
from typing import NamedTuple

# A literal first, which the engine finds quickly. What stands before it is matched only at the hits.
_IMPORTED = re.compile(r"import\b(?:[ \t]|\\\n)*(\((?:[^)#]|#.*)*+\)|(?:\\\n|[^\n#;])*)")
_LEAD = re.compile(r"(?:^|[;:])[ \t\f]*(?:lazy[ \t]+)?(?:from\b[ \t]*(\.*)[ \t]*([\w.]*)[ \t]*)?$")
_ALIAS = re.compile(r"([\w.]+|\*)(\s+as\s+\w+)?")
_LONGEST_LEAD = 400
_LOADERS = (
    *("sys.path", "addsitedir", "import_module", "__import__", "spec_from_", "FileLoader", "load_source"),
    *("runpy", "exec(", "%run", "\nrun ", "%aimport", "get_ipython"),
)

SETS_SWITCH = re.compile(r"enable_numpy_behavior|functions_eagerly|TF_USE_LEGACY_KERAS|KERAS_BACKEND")
"""Finds what may change how TensorFlow works for the whole process."""


class Import(NamedTuple):
    module: str
    level: int
    names: tuple[str, ...]
    """What `from` takes of the module. Each may be a submodule."""
    unconditional: bool
    """Whether the statement is unindented, and so not optional."""


class Scan(NamedTuple):
    """All that the index needs of one file."""

    imports: list[Import]
    mentions_tensorflow: bool
    may_set_switch: bool
    may_load_any: bool
    """Whether it may load a file that its import statements do not lead to."""


def scan(text: str) -> Scan:
    return Scan(scan_imports(text), mentions_tensorflow(text), may_set_switch(text), may_load_any(text))


def scan_imports(text: str) -> list[Import]:
    """An import that is quoted in a docstring counts too, which costs at most a needless unit."""
    imports = []
    for match in _IMPORTED.finditer(text):
        before = text[max(match.start() - _LONGEST_LEAD, 0) : match.start()]
        line = before.replace("\\\n", " ").rpartition("\n")[2]
        lead = _LEAD.search(line)
        if lead is None:
            continue
        aliases = _ALIAS.findall(re.sub(r"#.*|\\\n", " ", match[1]))
        unconditional = lead.start() == 0 and not line[:1].isspace()
        if lead[1] is not None:
            imports.append(Import(lead[2], len(lead[1]), tuple(name for name, _ in aliases), unconditional))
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
    return ("_behavior" in text or "_eagerly" in text or "KERAS" in text) and bool(SETS_SWITCH.search(text))
