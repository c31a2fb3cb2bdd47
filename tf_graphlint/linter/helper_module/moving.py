"""Replacing the helpers that fixes have put into a file by an import of them."""

from __future__ import annotations

import ast
import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.text import helper_source
from tf_graphlint.fixes.text.style import style_of
from tf_graphlint.knowledge import helper_module
from tf_graphlint.linter.helper_module import contents
from tf_graphlint.linter.helper_module.placement import Placement, Spelling, placement_of
from tf_graphlint.project import Project, Workspace
from tf_graphlint.report.text import relative_path
from tf_graphlint.source import SourceFile
from tf_graphlint.source.errors import describe
from tf_graphlint.source.writing import WriteError

LONGEST_INLINE = 30
"""In lines, with the helpers that it calls."""


class Move(NamedTuple):
    module: str
    """Its path."""
    helpers: Sequence[str]
    edits: Sequence[Edit]
    """Of the fixed file."""


class Mover:
    """Chooses one module for each folder."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._modules: dict[str, str] = {}

    def move_for(self, before: SourceFile, after: SourceFile) -> Move | None:
        """None where the helpers stay inline. A file that needs the module takes its short helpers along."""
        inserted = [
            node
            for node in after.tree.body
            if isinstance(node, ast.FunctionDef)
            and node.name in helper_source.FILES
            and node.name not in bound_in(before.tree)
        ]
        # The module imports TensorFlow at once, which a file that puts that off must not do.
        if not inserted or any(map(_imports_tensorflow, inserted)):
            return None
        others = [node for node in after.tree.body if node not in inserted]
        called = sorted({node.name for node in inserted} & set().union(*map(syntax.names_read, others)))
        imports = helper_source.imports_in(after.tree)
        if not imports and all(helper_source.length_of(name) <= LONGEST_INLINE for name in called):
            return None
        placement = placement_of(self._workspace, before)
        if placement is None or (imports and imports[0].lineno > inserted[0].lineno):
            return None
        path = _imported_module(self._workspace, after) if imports else self._module_for(after, placement)
        try:
            if path is None or not _can_extend(path, called):
                return None
        except contents.Unusable:
            return None
        removals = [_removal(after, node) for node in inserted]
        if imports:
            edits = [_with_more_names(after, statement, called) for statement in imports]
        else:
            module = os.path.basename(path).removesuffix(".py")
            edits = [self._new_import(after, inserted[0], _statement(after, placement, module, called))]
        return Move(path, called, [*edits, *removals, *_former_gap(before, after, removals)])

    def _module_for(self, source: SourceFile, placement: Placement) -> str:
        folder = placement.folder
        if folder not in self._modules:
            project = self._workspace.project_of(source.path)
            name = helper_module.NAME
            # Two folders of scripts may both be on `sys.path`, where one module would hide the other.
            if placement.spelling is not Spelling.QUALIFIED and not _is_top(project, folder):
                while project.outer:
                    project = project.outer
                place = os.path.basename(folder) if project.loose else os.path.relpath(folder, project.root)
                name += "_" + re.sub(r"\W+", "_", place, flags=re.ASCII).strip("_").lower()
            self._modules[folder] = contents.existing_in(folder) or os.path.join(folder, f"{name}.py")
        return self._modules[folder]

    def _new_import(self, source: SourceFile, first_helper: ast.stmt, statement: str) -> Edit:
        """After the other imports, so that whatever has to be set before TensorFlow's import still is."""
        previous = source.tree.body[source.tree.body.index(first_helper) - 1]
        project = self._workspace.project_of(source.path)
        joins = (
            statement.startswith("from")
            and isinstance(previous, ast.ImportFrom)
            and bool(previous.level) == statement.startswith("from .")
            and project.resolve_import(source.path, previous.module or "", previous.level)
        )
        place = source.line_span(source.span(previous).end).end + 1
        return Edit(Span(source.path, place, place), "\n" * (not joins) + statement)


def modules_after(moves: Iterable[Move]) -> list[tuple[SourceFile | None, SourceFile]]:
    """Each module that changes, as it is on the disk now and as it has to be. Raises `WriteError`."""
    wanted: dict[str, list[str]] = {}
    for move in moves:
        wanted.setdefault(move.module, []).extend(move.helpers)
    changed = []
    for path, helpers in sorted(wanted.items()):
        try:
            before = contents.read(path)
            after = contents.extended(path, before, helpers)
        except contents.Unusable as error:
            raise WriteError(path, f"it changed during the run, and now {error}") from None
        if after is not before:
            changed.append((before, after))
    return changed


@contextlib.contextmanager
def locking(moves: Iterable[Move]) -> Iterator[None]:
    """In one order for all runs, so that none waits for ever."""
    with contextlib.ExitStack() as stack:
        for folder in sorted({os.path.dirname(os.path.realpath(move.module)) for move in moves}):
            try:
                stack.enter_context(contents.locked(folder))
            except OSError as error:
                raise WriteError(folder, describe(error)) from None
        yield


def obstacle(workspace: Workspace, source: SourceFile, edits: Iterable[Edit]) -> str:
    """Why new code must not call a helper that the file imports, or nothing."""
    imported = helper_source.imported_by(source.tree)
    words = {word for edit in edits for word in re.findall(r"\w+", edit.content)}
    if not (called := sorted(imported & words & helper_source.FILES.keys())):
        return ""
    if (path := _imported_module(workspace, source)) is None:
        return f"the module that `{called[0]}` is imported from was not found"
    try:
        module = contents.read(path)
        if contents.extended(path, module, called) is not module:
            raise contents.Unusable(f"it lacks `{called[0]}`, or a helper which that calls")
    except contents.Unusable as error:
        return f"the fix needs {relative_path(path)}, but {error}"
    return ""


def _is_top(project: Project, folder: str) -> bool:
    return folder == (os.getcwd() if project.loose else str(project.root)) and not project.outer


def _imports_tensorflow(helper: ast.FunctionDef) -> bool:
    return any(isinstance(statement, ast.Import) for statement in helper.body)


def _imported_module(workspace: Workspace, source: SourceFile) -> str | None:
    statement = helper_source.imports_in(source.tree)[0]
    return workspace.project_of(source.path).resolve_import(
        source.path, statement.module or "", statement.level
    )


def _can_extend(path: str, helpers: Sequence[str]) -> bool:
    module = contents.read(path)
    if contents.extended(path, module, helpers) is module:
        return True
    is_read_only = module is not None and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK))
    return os.access(os.path.dirname(path), os.W_OK) and not is_read_only


def _statement(source: SourceFile, placement: Placement, module: str, names: Sequence[str]) -> str:
    if placement.spelling is not Spelling.EITHER:
        return _from_import(source, placement.package + module, names, "") + "\n"
    indent = style_of(source).indent
    relative, bare = (_from_import(source, dot + module, names, indent) for dot in (".", ""))
    return f"if __package__:\n{indent}{relative}\nelse:\n{indent}{bare}\n"


def _from_import(source: SourceFile, module: str, names: Sequence[str], margin: str) -> str:
    style, lead = style_of(source), f"from {module} import "
    if len(margin + (line := lead + ", ".join(names))) <= style.width:
        return line
    return lead + "(\n" + "".join(f"{margin}{style.indent}{name},\n" for name in names) + f"{margin})"


def _with_more_names(source: SourceFile, statement: ast.ImportFrom, names: Sequence[str]) -> Edit:
    span = source.span(statement)
    if "#" in source.segment(statement):
        first = source.span(statement.names[0])
        return Edit(first._replace(end=first.start), "".join(f"{name}, " for name in names))
    module = "." * statement.level + (statement.module or "")
    margin = re.sub(r"\S", " ", source.text[source.line_span(span.start).start : span.start])
    return Edit(
        span, _from_import(source, module, sorted([*map(ast.unparse, statement.names), *names]), margin)
    )


def _removal(source: SourceFile, helper: ast.stmt) -> Edit:
    """With the blank lines after it."""
    path, start, end = source.span(helper)
    return Edit(Span(path, start, len(source.text) - len(source.text[end:].lstrip("\n"))), "")


def _former_gap(before: SourceFile, after: SourceFile, removals: Sequence[Edit]) -> list[Edit]:
    """Takes back the second blank line that set the helpers apart, where the file had only one."""
    path, start, _ = removals[0].span
    _, line_start, line_end = after.line_span(removals[-1].span.end)
    line = after.text[line_start:line_end]
    had_one = f"\n\n{line}\n" in before.text and f"\n\n\n{line}\n" not in before.text
    return (
        [Edit(Span(path, start - 1, start), "")] if had_one and after.text[:start].endswith("\n\n\n") else []
    )
