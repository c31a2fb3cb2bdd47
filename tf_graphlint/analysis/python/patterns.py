"""The `match` statement."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import STATEMENTS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.facts import Condition
from tf_graphlint.analysis.python import branches
from tf_graphlint.analysis.python.type_tests import truth
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Value
from tf_graphlint.knowledge.premises import Basis

_ON_TYPES = (ast.MatchClass, ast.MatchSequence, ast.MatchMapping)


@STATEMENTS.on(ast.Match)
def _match(frame: Frame, node: ast.Match) -> bool:
    subject, context = frame.operand(node.subject), frame.context
    if branches.condition_tensor(frame, subject.value) and _compares(node.cases[0].pattern):
        frame.record(Condition(frame.at(frame.site(node.subject)), subject, "match"))
    possible = []
    is_exhaustive = False
    for case in node.cases:
        matches = _matches(frame, case.pattern, subject.value)
        possible += [case] * (matches is not False)
        if is_exhaustive := matches is True and case.guard is None:
            break

    def case_path(case: ast.match_case) -> Callable[[], bool]:
        def run() -> bool:
            is_certain = case is possible[0] and _matches(frame, case.pattern, subject.value)
            if context.traced and not is_certain and not branches.condition_tensor(frame, subject.value):
                outcome = f"`case {ast.unparse(case.pattern)}` is taken"
                frame.context = context.assuming(Basis.CONDITION, frame.site(node.subject), outcome)
            goes_on = _run_case(frame, case, subject)
            frame.context, frame.statement = context, node
            return goes_on

        return run

    paths = [case_path(case) for case in possible]
    if not is_exhaustive:
        paths.append(lambda: True)
    return paths[0]() if len(paths) == 1 else branches.any_of(frame, paths)


def _run_case(frame: Frame, case: ast.match_case, subject: Operand) -> bool:
    assert subject.site
    captured = map(_captured_by, ast.walk(case.pattern))
    # The pattern may be a test of the subject's type.
    tests_type = any(isinstance(part, _ON_TYPES) for part in ast.walk(case.pattern))
    tested = syntax.names_read(subject.site.node) if tests_type else ()
    frame.scope.names.update(dict.fromkeys([*filter(None, captured), *tested], UNKNOWN))
    if case.guard and truth(branches.test(frame, case.guard, "match").value) is False:
        return False
    return frame.run(case.body)


def _captured_by(pattern: ast.AST) -> str | None:
    if isinstance(pattern, (ast.MatchAs, ast.MatchStar)):
        return pattern.name
    return pattern.rest if isinstance(pattern, ast.MatchMapping) else None


def _compares(pattern: ast.pattern) -> bool:
    """Whether it begins with `==`."""
    return isinstance(pattern.patterns[0] if isinstance(pattern, ast.MatchOr) else pattern, ast.MatchValue)


def _matches(frame: Frame, pattern: ast.pattern, subject: Value) -> bool | None:
    match pattern:
        case ast.MatchAs(pattern=inner):
            return _matches(frame, inner, subject) if inner else True
        case ast.MatchOr(patterns=alternatives):
            answers = {_matches(frame, each, subject) for each in alternatives}
            return True if True in answers else None if None in answers else False
        case ast.MatchSingleton(value=value) if isinstance(subject, Const):
            return subject.value is value
        case ast.MatchValue(value=node) if isinstance(subject, Const):
            wanted = frame.evaluate(node)
            return bool(wanted.value == subject.value) if isinstance(wanted, Const) else None
    return None
