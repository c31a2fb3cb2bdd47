"""The remaining statements: `try`, `with`, `raise`, `return`, `yield` and bare expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import EXPRESSIONS, STATEMENTS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.facts import Call, Handled, UnderTensorCondition
from tf_graphlint.analysis.python import branches, conversion
from tf_graphlint.analysis.python.iteration import iterate
from tf_graphlint.analysis.python.variables import assign
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.context import MUTED, Context, Mirroring
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, External, Union, Value
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.queries import pending_of


@STATEMENTS.on(ast.Expr)
def _expression(frame: Frame, node: ast.Expr) -> bool:
    frame.evaluate(node.value)
    return True


@STATEMENTS.on(ast.Return)
def _return(frame: Frame, node: ast.Return) -> bool:
    frame.returns.append(frame.evaluate(node.value) if node.value else NONE)
    frame.note_return(frame.returns[-1])
    frame.note_loop_exit(node)
    return False


@EXPRESSIONS.on(ast.Yield, ast.YieldFrom)
def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    operand = frame.operand(node.value) if node.value else Operand(NONE)
    value = (
        element_of(iterate(frame, operand, "unpacking")) if isinstance(node, ast.YieldFrom) else operand.value
    )
    frame.yields.append(value or UNKNOWN)
    return UNKNOWN


@STATEMENTS.on(ast.Raise)
def _raise(frame: Frame, node: ast.Raise) -> bool:
    if frame.tensor_branch and frame.tensor_branch[1] == frame.unit.timeline.python_branch_start:
        frame.record(UnderTensorCondition(frame.at(frame.site(node)), "raise", frame.tensor_branch[0]))
    return False


def _exception_names(node: ast.expr | None) -> set[str]:
    if node is None:
        return {"Exception"}
    found = {(syntax.dotted(part) or "Exception").rpartition(".")[2] for part in syntax.flattened(node)}
    return {"Exception" if name == "BaseException" else name for name in found}


def _recovers(handler: ast.ExceptHandler) -> bool:
    return not isinstance(handler.body[-1], ast.Raise)


def _only_reports(handler: ast.ExceptHandler) -> bool:
    """It prints the error or hands it on, and has nothing to put in the place of the result."""
    results = (each.value for each in handler.body if isinstance(each, ast.Return) and each.value)
    return all(isinstance(each, (ast.Expr, ast.Return)) for each in handler.body) and all(
        ast.unparse(result) in (handler.name, "None") for result in results
    )


@STATEMENTS.on(ast.Try, ast.TryStar)
def _try(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    outer, before = frame.context, dict(frame.scope.names)
    caught = {name for handler in filter(_recovers, node.handlers) for name in _exception_names(handler.type)}
    if not outer.traced and not any(isinstance(h.body[-1], (ast.Return, ast.Assign)) for h in node.handlers):
        # A catch-all around a whole program only reports the failure.
        caught.discard("Exception")
    frame.context = outer.but(caught=outer.caught | caught) if caught else outer
    facts = frame.unit.log.facts
    start = len(facts)
    goes_on = frame.run(node.body)
    frame.context = outer
    if outer.trace and caught:
        calls = [fact for fact in facts[start:] if type(fact) is Call and fact.context.trace is outer.trace]
        awaited = caught - {"Exception"} if all(map(_only_reports, node.handlers)) else caught
        frame.record(Handled(frame.at(frame.site(node)), awaited, calls))
    goes_on = goes_on and frame.run(node.orelse)

    def handling(handler: ast.ExceptHandler) -> Callable[[], bool]:
        def run() -> bool:
            frame.scope.names = branches.join_names(before, frame.scope.names) | {handler.name or "": UNKNOWN}
            frame.context = outer.but(caught=outer.caught | {MUTED}) if outer.traced else outer
            recovered = frame.run(handler.body)
            frame.context = outer
            return recovered

        return run

    # Of two ways to import something, the first is the one that the code prefers.
    if node.handlers and not any(isinstance(part, (ast.Import, ast.ImportFrom)) for part in node.body):
        succeeded = goes_on
        goes_on = branches.any_of(frame, [lambda: succeeded, *map(handling, node.handlers)])
    return frame.run(node.finalbody) and goes_on


def _inside(frame: Frame, context: Context, manager: Value, node: ast.expr) -> Context:
    name = manager.name if isinstance(manager, External) else ""
    if name in ("tf.init_scope()", "tf.eager_mode()"):
        return context.eager()
    if name == "tf.Graph().as_default()":
        return context.in_graph_mode("ops go into this graph", frame.site(node), frame.unit.platform)
    if name == "tf.distribute.MirroredStrategy().scope()":
        return context.but(mirroring=Mirroring.SCOPE)
    if name in ("tf.GradientTape()", "tf.autodiff.ForwardAccumulator()"):
        return context.but(differentiated=True)
    if isinstance(node, ast.Call):
        function = (syntax.dotted(node.func) or "").rpartition(".")[2]
        if function.lower().replace("_", "").startswith(("raises", "assertraises")):
            return context.but(caught=context.caught | {MUTED})
        if function == "suppress":
            return context.but(caught=context.caught.union(*map(_exception_names, node.args)))
    return context


def _is_pending(value: Value) -> bool:
    return not isinstance(value, Union) and pending_of(value) is not None


@STATEMENTS.on(ast.With, ast.AsyncWith)
def _with(frame: Frame, node: ast.With | ast.AsyncWith) -> bool:
    outer, was_eager = frame.context, frame.unit.platform.functions_run_eagerly
    for item in node.items:
        context, frame.context = frame.context, conversion.in_with_item(frame.context, item.context_expr)
        manager = frame.evaluate(item.context_expr)
        frame.context = _inside(frame, context, manager, item.context_expr)
        if item.optional_vars:
            is_its_own = isinstance(manager, External) or _is_pending(manager)
            assign(frame, item.optional_vars, Operand(manager if is_its_own else UNKNOWN))
    swallows = frame.context.caught != outer.caught
    switches = frame.unit.platform.functions_run_eagerly != was_eager
    goes_on = frame.run(node.body)
    if switches:
        frame.unit.switch(functions_run_eagerly=was_eager)
    frame.context = outer
    return goes_on or swallows
