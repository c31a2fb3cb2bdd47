"""Imports. A module of the project is run only when one of its names is first used."""

from __future__ import annotations

import ast
import builtins
import os
import re
from functools import cache

from tf_graphlint.analysis.clock import tick
from tf_graphlint.analysis.context import Context
from tf_graphlint.analysis.frame import ATTRIBUTES, FUNCTIONS, STATEMENTS, Frame
from tf_graphlint.analysis.objects import Imported, Module
from tf_graphlint.analysis.python import state
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.unit import ROOT_BUDGET, Unit
from tf_graphlint.analysis.values import FLOAT, NONE, TEXT, UNKNOWN, Const, External, Value
from tf_graphlint.knowledge import keras_api, names, numpy_functions
from tf_graphlint.source import SourceError, SourceFile

_LONGEST_NAME = 8
_BUILTINS = frozenset(dir(builtins))
_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(names.words("np.newaxis tf.newaxis"), NONE),
    **dict.fromkeys(names.words("np.pi np.e np.inf np.nan math.pi math.e math.inf math.tau"), FLOAT),
    **dict.fromkeys(names.words("os.sep os.path.sep os.linesep"), TEXT),
}
_SETS_SWITCH = re.compile(r"enable_numpy_behavior|functions_eagerly|TF_USE_LEGACY_KERAS|KERAS_BACKEND")


def module_at(unit: Unit, path: str) -> Module:
    if path not in unit.modules:
        unit.modules[path] = Module(path=path, born=0)
    return unit.modules[path]


def _source_of(unit: Unit, module: Module) -> SourceFile | None:
    if module.source is None and not os.path.isdir(module.path):
        unit.files_read.add(module.path)
        try:
            module.source = unit.project.source(module.path)
        except SourceError:
            module.loaded = True
    return module.source


def load(unit: Unit, module: Module) -> None:
    if module.loaded:
        return
    module.loaded = True
    source = _source_of(unit, module)
    try:
        body = source.tree.body if source else None
    except SourceError:
        return
    if source is None or body is None:
        return
    module.names["__name__"] = Const("__main__" if module.path == unit.root else "imported")
    # Loading must not depend on the state of the code that happened to need the module first.
    saved = unit.region, unit.doubt, unit.steps, unit.limit, unit.stack, unit.oldest_changed, unit.root_born
    start = unit.region = unit.doubt = unit.root_born = tick()
    unit.limit, unit.stack = unit.steps + ROOT_BUDGET, []
    Frame(unit, source, module, Context()).run(body)
    unit.region, unit.doubt, unit.steps, unit.limit, unit.stack, unit.oldest_changed, unit.root_born = saved
    unit.loads.append((start, tick()))


def member_of_library(unit: Unit, parent: External, name: str) -> Value:
    spelled = f"{parent.name}.{name}" if parent.name else name
    full = names.canonical(spelled)
    if full in _CONSTANTS or full.count(".") > _LONGEST_NAME:
        return _CONSTANTS.get(full, UNKNOWN)
    keras = names.KERAS_GENERATION.get(spelled, parent.keras)
    if keras is None and full.startswith("keras") and not parent.name.startswith("keras"):
        keras = unit.platform.keras_generation(under_tensorflow=parent.name == "tf")
    return External(full, 2 if full == "tfa" else keras)


def _library(unit: Unit, dotted: str) -> Value:
    value: Value = External("")
    for part in dotted.split("."):
        value = member_of_library(unit, value, part) if isinstance(value, External) else UNKNOWN
    return value


def _find(frame: Frame, dotted: str, level: int = 0) -> Value:
    unit, top = frame.unit, dotted.partition(".")[0]
    # A folder of examples called `keras` or `tensorflow` does not hide the library.
    is_library = not level and (top == "keras" or top in names.ALIASES)
    path = None if is_library else unit.project.resolve_import(frame.source.path, dotted, level)
    if path is None:
        return UNKNOWN if level else _library(unit, dotted)
    module = module_at(unit, path)
    _apply_switches(unit, module)
    return module


def _apply_switches(unit: Unit, module: Module) -> None:
    """A module that changes how TensorFlow works is run at once, since nobody may use its names."""
    if not module.loaded and (source := _source_of(unit, module)) and _sets_switch(source):
        load(unit, module)


def _sets_switch(source: SourceFile) -> bool:
    text = source.text
    return ("_behavior" in text or "_eagerly" in text or "KERAS" in text) and bool(_SETS_SWITCH.search(text))


@STATEMENTS.on(ast.Import)
def _import(frame: Frame, node: ast.Import) -> bool:
    for alias in node.names:
        found, top = _find(frame, alias.name), alias.name.partition(".")[0]
        frame.scope.names[alias.asname or top] = (
            found if alias.asname or top == alias.name else _find(frame, top)
        )
    return True


@STATEMENTS.on(ast.ImportFrom)
def _import_from(frame: Frame, node: ast.ImportFrom) -> bool:
    unit, origin = frame.unit, _find(frame, node.module or "", node.level)
    for alias in node.names:
        value: Value = UNKNOWN
        if alias.name == "*":
            if isinstance(frame.scope, Module):
                frame.scope.stars.append(origin)
            continue
        if isinstance(origin, External):
            value = member_of_library(unit, origin, alias.name)
        elif isinstance(origin, Module):
            value = Imported(origin, alias.name)
            if path := unit.project.submodule(origin.path, alias.name):
                _apply_switches(unit, module_at(unit, path))
        frame.scope.names[alias.asname or alias.name] = value
    return True


def resolved(unit: Unit, value: Value, trail: tuple[Imported, ...] = ()) -> Value:
    if not isinstance(value, Imported):
        return value
    return _member(unit, value.module, value.name, (*trail, value)) or UNKNOWN


def _member(unit: Unit, module: Module, name: str, trail: tuple[Imported, ...] = ()) -> Value | None:
    path = unit.project.submodule(module.path, name)
    # Loading a package for the sake of a submodule is needless unless its text can rebind that name.
    if not path or ((source := _source_of(unit, module)) and name in source.text):
        load(unit, module)
    value = module.names.get(name)
    if value is not None and value not in trail:
        return resolved(unit, value, trail)
    return module_at(unit, path) if path else starred(unit, module, name)


def starred(unit: Unit, module: Module, name: str) -> Value | None:
    """A name that only a `from … import *` can have bound."""
    stars, module.stars = module.stars, []  # Emptied, since modules may star each other.
    try:
        libraries = []
        for star in reversed(stars if not name.startswith("_") else []):
            if isinstance(star, External):
                libraries.append(member_of_library(unit, star, name))
            elif isinstance(star, Module):
                load(unit, star)
                if name in star.names:
                    return resolved(unit, star.names[name])
                libraries += filter(None, [starred(unit, star, name)])
    finally:
        module.stars = stars
    known = [value for value in libraries if not isinstance(value, External) or _is_known(value.name)]
    if known or name in _BUILTINS:
        return known[0] if known else None
    return libraries[0] if len(libraries) == len(stars) == 1 else None


@cache
def _is_known(name: str) -> bool:
    if name.startswith("keras.") and name.count(".") == 1 and name.islower():
        return True
    return name in FUNCTIONS or name in numpy_functions.RESULTS or name in keras_api.KEEP_BATCH


def builtin(name: str) -> Value:
    return External(f"builtins.{name}") if name in _BUILTINS else UNKNOWN


@ATTRIBUTES.on(Module)
def _module_attribute(frame: Frame, module: Module, name: str, site: Site) -> Value:
    value = _member(frame.unit, module, name) or UNKNOWN
    state.read(frame, module, name, value, site)
    return value


@ATTRIBUTES.on(External)
def _library_attribute(frame: Frame, parent: External, name: str, site: Site) -> Value:
    return member_of_library(frame.unit, parent, name)
