"""Reading the files in which a folder pins its dependencies. One that is broken pins nothing."""

from __future__ import annotations

import ast
import configparser
import contextlib
import fnmatch
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tf_graphlint.project.evidence.requirements import (
    Pin,
    from_commands,
    from_conda,
    from_pip,
    may_pin,
    pin_of,
    specifiers_of,
)
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.encoding import decode_settings
from tf_graphlint.source.file import read_bytes
from tf_graphlint.source.lines import normalise

# What lies in these describes the folder above them.
_SETUP_FOLDERS = re.compile(
    r"requirements|reqs|docker(?:files?)?|containers?|\.devcontainer|\.?conda|envs?|environments?|\.?binder",
    re.I,
)
_INCLUDE = re.compile(r"(?:-[rc]\s*|--(?:requirement|constraint)[=\s]\s*)(.+)")
_IMAGE = re.compile(r"(?:^|/)tensorflow/tensorflow:(\d+\.\d+)|nvidia/tensorflow:[\d.]+-(tf1)")
_LEGACY_KERAS = re.compile(r"""\bTF_USE_LEGACY_KERAS[=\s]\s*["']?(?:1|[tT]rue)\b""")


class PinFile(NamedTuple):
    name: str
    """Relative to the folder."""
    pins: tuple[Pin, ...]
    sets_legacy_keras: bool = False


class _File(NamedTuple):
    path: str
    text: str
    including: frozenset[str] = frozenset()

    def included(self, name: str) -> Iterator[Pin]:
        path = os.path.normpath(
            os.path.join(os.path.dirname(self.path), name.strip("\"' ").replace("\\", "/"))
        )
        if path not in self.including:
            yield from _requirements(_File(path, _text_of(path), self.including | {path}))


def pin_files_in(folder: str) -> tuple[PinFile, ...]:
    found = []
    for name, reader in sorted(_candidates(folder, ""), key=lambda candidate: candidate[0]):
        file = _File(path := os.path.join(folder, name), _text_of(path))
        pins: tuple[Pin, ...] = ()
        # A file of another shape than its name promises fails in one of these ways.
        with contextlib.suppress(ValueError, TypeError, AttributeError, LookupError, RecursionError):
            pins = tuple(reader(file))
        is_legacy = reader is _dockerfile and bool(_LEGACY_KERAS.search(_without_comments(file.text)))
        if pins or is_legacy:
            found.append(PinFile(name, pins, is_legacy))
    return tuple(found)


def _candidates(folder: str, inner: str) -> Iterator[tuple[str, _Reader]]:
    try:
        with os.scandir(os.path.join(folder, inner)) as listing:
            entries = {entry.name: entry.is_dir() for entry in listing}
    except (OSError, ValueError):
        return
    if inner and not entries.keys().isdisjoint(("pyvenv.cfg", "conda-meta", "__init__.py")):
        return
    for name, is_folder in entries.items():
        if not is_folder:
            is_list = inner.startswith("req") and name.endswith((".txt", ".in"))
            if reader := _requirements if is_list else _reader_for(name):
                yield inner + name, reader
        elif inner.count("/") == 1 or (not inner and _SETUP_FOLDERS.fullmatch(name)):
            yield from _candidates(folder, f"{inner}{name}/")


def _reader_for(name: str) -> _Reader | None:
    if not _IS_PIN_FILE(name) or (name.endswith((".py", ".md", ".ipynb")) and name != "setup.py"):
        return None
    return next(reader for glob, reader in _READERS.items() if fnmatch.fnmatch(name.lower(), glob.lower()))


def _text_of(path: str) -> str:
    try:
        return normalise(decode_settings(read_bytes(path)))
    except (SourceError, ValueError):
        return ""


def _without_comments(text: str) -> str:
    return re.sub(r"(?m)(?:^|[ \t])#.*", "", text)


def _requirements(file: _File) -> Iterator[Pin]:
    return _requirement_lines(file, _without_comments(file.text).replace("\\\n", " ").splitlines())


def _requirement_lines(file: _File, lines: Iterable[str], extra: str = "") -> Iterator[Pin]:
    for line in map(str.strip, lines):
        if include := _INCLUDE.fullmatch(line):
            yield from file.included(include[1])
        else:
            yield from from_pip(re.sub(r"\s--\w.*|#.*", "", line).strip(), extra)


def _pyproject(file: _File) -> Iterator[Pin]:
    document = tomllib.loads(file.text)
    project, tools = document.get("project", {}), document.get("tool", {})
    uv, poetry = tools.get("uv", {}), tools.get("poetry", {})
    lists = [
        ("", project.get("dependencies", ())),
        ("", uv.get("constraint-dependencies", ())),
        ("dev", uv.get("dev-dependencies", ())),
        *project.get("optional-dependencies", {}).items(),
        *document.get("dependency-groups", {}).items(),
        *tools.get("pdm", {}).get("dev-dependencies", {}).items(),
    ]
    for extra, requirements in lists:
        yield from _requirement_lines(file, (each for each in requirements if isinstance(each, str)), extra)
    listed = tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", [])
    for name in [listed] if isinstance(listed, str) else listed:
        yield from file.included(name)
    yield from _by_name(poetry.get("dependencies", {}))
    yield from _by_name(poetry.get("dev-dependencies", {}), "dev")
    for extra, group in poetry.get("group", {}).items():
        yield from _by_name(group.get("dependencies", {}), extra)
    yield from _tables_of_packages(tools.get("pixi", {}))


def _by_name(table: dict[str, Any], extra: str = "") -> Iterator[Pin]:
    """As Poetry, Pipenv and Pixi list packages: each with a constraint, a table, or a list of tables."""
    for name, value in table.items():
        options = [
            each if isinstance(each, dict) else {"version": each}
            for each in (value if isinstance(value, list) else [value])
        ]
        if not may_pin(name):
            continue
        constraints = [str(option.get("version", "")) for option in options]
        first = options[0] if len(options) == 1 else {}
        if address := first.get("url") or first.get("file") or first.get("path"):
            yield from from_pip(address, extra)
            continue
        platform = f"sys_platform == '{first['platform']}'" if "platform" in first else ""
        by_key = [f"{key} {first[key]}" for key in ("sys_platform", "platform_machine") if key in first]
        marker = " and ".join(filter(None, (platform, *by_key))) or first.get("markers", "")
        group = extra or (name if first.get("optional") else "")
        yield from pin_of(name, specifiers_of("|".join(constraints)), marker, group)


def _tables_of_packages(document: dict[str, Any]) -> Iterator[Pin]:
    for key in ("packages", "default", "dependencies", "pypi-dependencies"):
        yield from _by_name(document.get(key, {}))
    for key in ("dev-packages", "develop"):
        yield from _by_name(document.get(key, {}), "dev")


def _lock(file: _File) -> Iterator[Pin]:
    """A package that is locked twice is so for different platforms. Parsing all of a lock file is slow."""
    versions: list[tuple[str, str]] = []
    for block in re.split(r"(?m)^\[\[packages?\]\].*", file.text)[1:]:
        head = block.partition("\n[")[0]
        fields = "\n".join(re.findall(r"(?m)^[ \t]*(?:name|version)[ \t]*=.*", head))
        if may_pin(fields) and "version" in (package := tomllib.loads(fields)):
            versions.append((package["name"], package["version"]))
    pins = [pin for name, version in versions for pin in pin_of(name, specifiers_of(version))]
    for library in dict.fromkeys(pin.library for pin in pins):
        yield Pin(library, frozenset(each for pin in pins if pin.library is library for each in pin.releases))


def _setup_cfg(file: _File) -> Iterator[Pin]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(file.text)
    lists = {"": parser.get("options", "install_requires", fallback="")}
    if parser.has_section("options.extras_require"):
        lists |= parser["options.extras_require"]
    for extra, text in lists.items():
        lines = [re.sub(r"^file:", "-r ", line) for line in text.splitlines()]
        yield from _requirement_lines(file, lines, extra)


def _setup_py(file: _File) -> Iterator[Pin]:
    """It cannot be run. So each string that is a requirement counts, and only `install_requires` is sure."""
    try:
        tree = SourceFile.from_text(file.path, file.text).tree
    except SourceError:
        return
    lists = {
        target.id: statement.value
        for statement in tree.body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }
    required: set[ast.AST] = set()
    prose: set[ast.AST] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            value = lists.get(node.value.id) if isinstance(node.value, ast.Name) else node.value
            required.update(value.elts if isinstance(value, ast.List | ast.Tuple) else ())
        elif isinstance(node, ast.keyword) and "require" not in (node.arg or "require"):
            prose.update(ast.walk(node.value))
        elif isinstance(node, ast.Expr):
            prose.add(node.value)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in prose:
            extra = "" if node in required else f"{node.lineno}:{node.col_offset}"
            pins = (pin for line in node.value.splitlines() for pin in from_pip(line.strip(), extra))
            # A bare name may be a keyword or the key of an extra.
            yield from pins if node in required or re.search(r"[<>=]", node.value) else ()


def _conda(file: _File) -> Iterator[Pin]:
    """Any YAML file with `dependencies` at its top. The items there are plain strings, one to a line."""
    block = re.search(r"(?m)^dependencies[ \t]*:(.*(?:\n(?:[ \t-].*)?)*)", _without_comments(file.text))
    if block is None:
        return
    items = re.findall(r"(?m)^[ \t]*-[ \t]+(.*)", block[1])
    for flow in re.findall(r"(?:^|pip:)\s*\[([^\]]*)", block[1]):
        items += re.split(r",(?!\s*[<>=!])", flow)
    for item in map(str.strip, items):
        text = item[1:-1] if item[:1] == item[-1:] in ("'", '"') else item
        yield from _requirement_lines(file, [text])


def _dockerfile(file: _File) -> Iterator[Pin]:
    """What is installed replaces what the image came with. Its stages are alternatives."""
    variables: dict[str, str] = {}
    stages: list[list[Pin]] = []
    for line in re.sub(r"\\[ \t]*\n+", " ", _without_comments(file.text)).splitlines():
        instruction, rest = (*_expanded(line, variables).split(None, 1), "", "")[:2]
        if instruction.upper() in ("ARG", "ENV"):
            pairs = re.findall(r"(\w+)=(\S+)", rest) or re.findall(r"^(\w+)\s+(\S+)", rest)
            variables |= {name: value.strip("\"'") for name, value in pairs}
        elif instruction.upper() == "FROM":
            images = filter(None, map(_IMAGE.search, rest.split()))
            stages.append([pin for image in images for pin in from_conda(f"tensorflow={image[1] or 1.15}")])
        elif instruction.upper() == "RUN" and stages:
            installed = [pin for pin in from_commands(rest) if pin.is_telling]
            replaced = {pin.library for pin in installed}
            stages[-1] = [pin for pin in stages[-1] if pin.library not in replaced] + installed
    pinning = [pins for pins in stages if pins]
    for number, pins in enumerate(pinning):
        for pin in pins:
            yield Pin(pin.library, pin.releases, pin.marker, f"stage {number}" if len(pinning) > 1 else "")


def _expanded(line: str, variables: dict[str, str]) -> str:
    return re.sub(r"\$\{(\w+)[^}]*\}|\$(\w+)", lambda use: variables.get(use[1] or use[2], "?"), line)


_Reader = Callable[[_File], Iterable[Pin]]
_READERS: dict[str, _Reader] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "Pipfile": lambda file: _tables_of_packages(tomllib.loads(file.text)),
    "pixi.toml": lambda file: _tables_of_packages(tomllib.loads(file.text)),
    "Pipfile.lock": lambda file: _tables_of_packages(json.loads(file.text)),
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml"), _lock),
    **dict.fromkeys(
        ("*requirement*.txt", "*requirements*.in", "requirements*.lock", "*constraints*.txt", "reqs*.txt"),
        _requirements,
    ),
    **dict.fromkeys(("*.yml", "*.yaml"), _conda),
    **dict.fromkeys(("Dockerfile*", "*.Dockerfile", "Containerfile*"), _dockerfile),
}
PIN_FILES = tuple(_READERS)
_IS_PIN_FILE = re.compile("|".join(map(fnmatch.translate, PIN_FILES)), re.IGNORECASE).match
