"""What to type so that a function which was not tried can be."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import shlex

from tf_graphlint.project import Project
from tf_graphlint.report.text import relative_path
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.verify import targets

WITHOUT_A_TRIAL = "read it with `--diff`, and apply it with `--fix` alone"
# The harness's causes that no other arguments would remove.
_HOPELESS = re.compile(r"a trial may write only|which cannot be compared|cannot be put back|took \d+ s")
_ADVICE_FOR_VERIFY = re.compile(r": (?:pass, say, `(--input .*)`|name a caller with .*|write `FILE::.*`)$")


def for_a_fix(project: Project, path: str, function: str, cause: str, ran: str | None) -> str:
    """The cause, with advice that suits `check`. `ran` is the command that `--run` was given."""
    if _HOPELESS.search(cause):
        return f"{cause}; {WITHOUT_A_TRIAL}"
    command = command_reaching(project, path, function, other_than=ran)
    if ran:
        if "never called" not in cause and "no input reached" not in cause:
            return f"{cause}; {WITHOUT_A_TRIAL}"
        return (
            f"{cause}; try {run_flag(command)}" if command else f"{cause}; give `--run` a command that does"
        )
    advice = _ADVICE_FOR_VERIFY.search(cause)
    cause = cause[: advice.start()] if advice else cause
    if command:
        return f"{cause}; to try it on real calls, add {run_flag(command)}"
    text = f"{cause}; to try it, call it in a script and add {run_flag('python SCRIPT.py')}"
    if flag := _called_by(project, path, function) or (advice and advice[1]):
        target = shlex.quote(f"{relative_path(path)}::{function}")
        text += f", or fix it and run `tf-graphlint verify {target} --against UNFIXED.py {flag}`"
    return text


def for_verify(project: Project, path: str, function: str, cause: str) -> str:
    if not all(part.isidentifier() for part in function.split(".")) or _HOPELESS.search(cause):
        return cause
    if command := command_reaching(project, path, function):
        return f"{cause}; to take real calls, add {run_flag(command)}"
    flag = _called_by(project, path, function)
    return f"{cause}; to take a real call, add `{flag}`" if flag else cause


def _called_by(project: Project, path: str, function: str) -> str | None:
    """With a function of the same file that names it, and needs no arguments."""
    for node in project.source(path).tree.body:
        if isinstance(node, ast.FunctionDef) and node.name != function and _names(node, function):
            signature = node.args
            if len(signature.posonlyargs + signature.args) == len(signature.defaults) and all(
                signature.kw_defaults
            ):
                return f"--called-by '{node.name}()'"
    return None


def _names(code: ast.AST, function: str) -> bool:
    """Whether it mentions the function or its class."""
    names = set(function.split(".")) - {"call", "__call__"}
    return any(getattr(node, "id", getattr(node, "attr", None)) in names for node in ast.walk(code))


def run_flag(command: str) -> str:
    # `shlex` writes a quote within quotes as five characters.
    is_plain = "'" in command and not re.search(r'["$`\\!]', command)
    return f'`--run "{command}"`' if is_plain else f"`--run {shlex.quote(command)}`"


def command_reaching(project: Project, path: str, function: str, other_than: str | None = None) -> str | None:
    """The script or test that most likely calls it: one that imports its file, and best one that names it."""
    ranked = []
    for root in {path, *project.roots_reaching([path])}:
        with contextlib.suppress(SourceError):
            source = project.source(root)
            if (command := _command_for(project, source)) and not (other_than and command in other_than):
                is_main = re.search("train|main", os.path.basename(root)) is not None
                ranked.append((not _names(source.tree, function), not is_main, len(command), command))
    return min(ranked)[-1] if ranked else None


def _command_for(project: Project, source: SourceFile) -> str | None:
    path, body = relative_path(source.path), source.tree.body
    if source.is_notebook:
        return None
    if re.fullmatch(r"test_.*\.py|.*_test\.py", os.path.basename(path)):
        return shlex.join(["python", "-m", "pytest", path])
    if not any(map(_does_work, body)):
        return None
    module = targets.target_in(project, source, "").module
    return shlex.join(["python", "-m", module] if "." in module else ["python", path])


def _does_work(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return "__main__" in ast.unparse(statement.test)
    calls = isinstance(statement, ast.Expr | ast.Assign) and isinstance(statement.value, ast.Call)
    is_switch = calls and re.search(
        r"\b(sys|os|logging|warnings|flags|config)\.|getLogger", ast.unparse(statement)
    )
    return isinstance(statement, ast.For | ast.While | ast.With) or (calls and not is_switch)
