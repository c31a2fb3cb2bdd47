"""Reading and validating `tf-graphlint.toml` and the table in `pyproject.toml`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from tf_graphlint.project.globs import Globs
from tf_graphlint.project.settings import Device, RuleChoice, Settings, SettingsError, suggestion
from tf_graphlint.project.versions import Version, parse_target
from tf_graphlint.source import SourceError
from tf_graphlint.source.encoding import decode_settings
from tf_graphlint.source.file import read_bytes
from tf_graphlint.source.lines import normalise

SETTINGS_VERSION = 1
OWN_FILES = (".tf-graphlint.toml", "tf-graphlint.toml")
PYPROJECT = "pyproject.toml"


def settings_in(folder: str) -> Settings | None:
    for name in (*OWN_FILES, PYPROJECT):
        path = os.path.join(folder, name)
        if os.path.isfile(path) and (settings := read_settings(path)):
            return settings
    return None


def read_settings(path: str, base: str | None = None) -> Settings | None:
    """None for a `pyproject.toml` without our table. Paths are relative to `base`, or to the file."""
    try:
        table = _our_table(path)
        if table is None:
            return None
        return _validated(table, path, base or os.path.dirname(path))
    except (SourceError, ValueError) as error:
        raise SettingsError(f"{path}: {error}") from None


def _our_table(path: str) -> dict[str, Any] | None:
    import tomllib

    text = normalise(decode_settings(read_bytes(path)))
    is_pyproject = os.path.basename(path) == PYPROJECT
    # A broken pyproject.toml that is not meant for us, such as a template, must not stop the run.
    if is_pyproject and not re.search(r"graph[-_]?lint", text, re.IGNORECASE):
        return None
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"not valid TOML: {error}") from None
    tools = document.get("tool")
    tools = tools if isinstance(tools, dict) else {}
    for name in tools:
        if name != "tf-graphlint" and re.sub(r"[-_]", "", name.lower()) in ("tfgraphlint", "graphlint"):
            raise ValueError(f"unknown table `[tool.{name}]`; did you mean `[tool.tf-graphlint]`?")
    if is_pyproject and "tf-graphlint" in document:
        raise ValueError("unknown table `[tf-graphlint]`; did you mean `[tool.tf-graphlint]`?")
    # People copy the table, header and all, into a file of its own.
    is_wrapped = is_pyproject or (len(document) == 1 and "tf-graphlint" in tools)
    table = tools.get("tf-graphlint") if is_wrapped else document
    if table is not None and not isinstance(table, dict):
        raise ValueError("`tool.tf-graphlint` must be a table")
    if "\N{REPLACEMENT CHARACTER}" in str(table):
        raise ValueError("a setting is not valid UTF-8; save the file as UTF-8")
    return table


def _validated(table: dict[str, Any], path: str, base: str) -> Settings:
    readers: dict[str, Callable[[Any], object]] = {
        "select": _strings,
        "extend-select": _strings,
        "ignore": _strings,
        "warn": _strings,
        "error-on-warning": _boolean,
        "show-unsure": _boolean,
        "per-file-ignores": lambda value: _per_file_ignores(value, base),
        "exclude": lambda value: _globs(value, base),
        "extend-exclude": lambda value: (_globs(value, base),),
        "force-exclude": _boolean,
        "respect-gitignore": _boolean,
        "src": lambda value: _folders(value, base),
        "target-tensorflow": _tensorflow_versions,
        "target-keras": _keras_generation,
        "target-device": _device,
        "unsafe-fixes": _boolean,
        "unfixable": _strings,
        "baseline": lambda value: _path(value, base),
        "traced-entry-points": _dotted_names,
        "eager-entry-points": _dotted_names,
        "assume-traced": _boolean,
        "assume-dynamic": _boolean,
    }
    if (version := table.pop("settings-version", SETTINGS_VERSION)) != SETTINGS_VERSION:
        raise ValueError(f"`settings-version` is {version!r}, and this release reads only {SETTINGS_VERSION}")
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key == "lint":
            raise ValueError("unknown key `lint`; unlike ruff's, its keys go beside the other settings")
        if key not in readers:
            raise ValueError(f"unknown key `{key}`{suggestion(key, [*readers, 'settings-version'])}")
        try:
            values[key.replace("-", "_")] = readers[key](value)
        except ValueError as error:
            raise ValueError(f"`{key}`: {error}") from None
    choice = RuleChoice(values.pop("select", None), values.pop("extend_select", ()), values.pop("ignore", ()))
    return Settings(
        file=path, rule_choices=(choice,), target_reason=f"set in {os.path.basename(path)}", **values
    )


def _strings(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        example = f', such as ["{value}"]' if isinstance(value, str) else ""
        raise ValueError(f"expected a list of strings{example}")
    return tuple(item.strip() for item in value)


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes")
    return value


def _globs(value: object, base: str) -> Globs:
    return Globs.from_user(base, _strings(value))


def _per_file_ignores(value: object, base: str) -> tuple[tuple[Globs, tuple[str, ...]], ...]:
    if not isinstance(value, dict) or any(isinstance(rules, dict) for rules in value.values()):
        raise ValueError('expected quoted patterns with lists of rules, such as "tests/*.py" = ["TFG101"]')
    # As in ruff, `!pattern` means every file that does not match.
    return tuple(
        (_globs(["*", pattern] if pattern.startswith("!") else [pattern], base), _strings(rules))
        for pattern, rules in value.items()
    )


def _path(value: object, base: str) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("expected a path in quotes")
    return os.path.normpath(os.path.join(base, value.replace("\\", "/")))


def _folders(value: object, base: str) -> tuple[str, ...]:
    from glob import escape, glob

    folders = []
    for name in _strings(value):
        matches = sorted(filter(os.path.isdir, glob(_path(name or ".", escape(base)))))
        # The default names `src`, whether or not there is one.
        if not matches and name != "src":
            raise ValueError(f"there is no folder `{name}`")
        folders += matches
    return tuple(folders)


def _tensorflow_versions(value: object) -> tuple[Version, ...]:
    if not isinstance(value, str):
        raise ValueError('expected a version in quotes, such as "2.15", since TOML reads 2.10 as 2.1')
    return parse_target(value)


def _keras_generation(value: object) -> int:
    if value not in (2, 3, "2", "3"):
        raise ValueError("expected 2 or 3")
    return 2 if value in (2, "2") else 3


def _device(value: object) -> Device:
    if value not in [device.value for device in Device]:
        raise ValueError('expected "gpu" or "cpu"')
    return Device(value)


def _dotted_names(value: object) -> tuple[str, ...]:
    names = _strings(value)
    for name in names:
        if not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f"`{name}` is not a dotted name, such as `mylib.graphs.compiled`")
    return names
